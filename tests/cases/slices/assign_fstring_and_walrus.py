"""A nested format reads its value, its conversion and its width."""
width = 6  # in
name = "ab"  # in
spare = 3  # out
if (size := len(name)) > 1:  # in
    result = f"{name!r:>{width}}{size}"  # in
