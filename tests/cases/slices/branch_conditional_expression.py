"""A conditional expression reads its test and one arm."""
flag = 0  # in
a = 1  # out
b = 2  # in
result = a if flag else b  # in
