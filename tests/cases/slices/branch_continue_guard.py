"""A statement after a continue guard depends on it, and one after the loop does not."""
skip = 2  # in
total = 0  # in
laps = 0  # out
for n in range(4):  # in
    laps += 1  # out
    if n == skip:  # in
        continue
    total += n  # in
result = total  # in
