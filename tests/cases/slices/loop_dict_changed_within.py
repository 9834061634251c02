"""A loop over values sees one that is replaced ahead of it. A loop over keys reads no value."""
stock = {"a": 1, "b": 2}  # in
for count in stock.values():  # in
    stock["b"] = 7  # in
names = {}  # in
names["x"] = 0  # in
names["x"] = 1  # out
for name in names:  # in
    pass
spare = 4  # in
unused = 5  # out
result = count, name, stock.get("c", spare), stock.get("b", unused)  # in
