"""The loop is not alone in advancing an enumerate that has a name, or the iterator within one."""
def last_of(values):  # in
    pairs = enumerate(values)  # in
    for _, value in pairs:  # in
        next(pairs, None)  # in
    return value  # in


def last_within(values):  # in
    items = iter(values)  # in
    for _, value in enumerate(items):  # in
        next(items, None)  # in
    return value  # in


one = [0, 0, 0]  # in
one[2] = 3  # in
other = [0, 0, 0]  # in
other[2] = 4  # in
result = last_of(one) + last_within(other)  # in
