from sortedcontainers import SortedDict
table = SortedDict()
table["b"] = 2 * 2  # in
table["a"] = 1  # in
del table["a"]  # in
result = table.peekitem(0)  # in
