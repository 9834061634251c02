"""Tuples as keys, and members of a set, are apart."""
seen = set()  # in
cells = {}  # in
seen.add((0, 1))  # in
seen.add((1, 0))  # out
cells[0, 1] = "a"  # in
cells[1, 0] = "b"  # out
result = cells[0, 1] if (0, 1) in seen else None  # in
