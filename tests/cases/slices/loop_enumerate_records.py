"""Only the field that is read matters, through enumerate and items."""
rows = [{}, {}]  # in
for row in rows:  # in
    row["n"] = 2  # in
    row["note"] = "x"  # out
total = 0  # in
for i, row in enumerate(rows):  # in
    total += i * row["n"]  # in
result = total  # in
