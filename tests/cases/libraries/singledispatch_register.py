import functools
@functools.singledispatch
def size(value):
    return 0
@size.register(list)  # in
def _(value):
    return len(value) * 10  # in
items = [1]
items.append(2)  # in
result = size(items)  # in
