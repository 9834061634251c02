"""A nested pattern binds one item, and the others do not matter."""
a = 1  # out
b = 2  # in
match ("point", (a, b)):  # in
    case ("point", (_, y)):  # in
        result = y  # in
