"""Follow a value back through a Python program."""
