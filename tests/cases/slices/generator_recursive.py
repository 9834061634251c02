"""A recursive generator flattens nested lists."""
def flat(items):
    for item in items:  # in
        if isinstance(item, list):  # in
            yield from flat(item)  # in
        else:
            yield item  # in
inner = [2]  # in
tree = [1, inner]  # in
inner.append(3)  # in
result = list(flat(tree))  # in
inner.append(4)  # out
