"""Code under test. A labelled line must get that verdict, and no other line may be unchecked."""
