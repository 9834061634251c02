"""A view shows its dict as it is when the view is used."""
d = {"a": 1}  # in
v = d.values()  # in
i = d.items()  # in
d["b"] = 2  # in
s = sum(v)  # in
d["c"] = 3  # in
n = len(i), ("c", 3) in i, d.keys() & {"c"}  # in
d["d"] = 1  # out
result = s, n  # in
