import more_itertools
items = more_itertools.peekable(n * n for n in range(5))  # in
items.prepend(9)  # in
size = 2  # in
result = list(more_itertools.chunked(items, size))  # in
