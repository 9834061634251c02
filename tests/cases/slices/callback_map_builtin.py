"""A built-in function that is mapped reads each item when its turn comes."""
rows = [[1], [2]]  # in
rows[0].append(3)  # in
t = 0  # in
for n in map(len, rows):
    t += n  # in
    rows[1].append(5)  # in
result = t  # in
