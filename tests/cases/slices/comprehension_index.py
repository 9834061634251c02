"""An item of a comprehension comes from the matching item of its source."""
a = 1  # in
b = 2  # out
squares = [n * n for n in [a, b]]  # in
result = squares[0]  # in
