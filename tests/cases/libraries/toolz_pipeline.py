from toolz import curried, pipe
rows = [{"k": "a", "v": 1}]  # in
rows.append({"k": "a", "v": 4})  # in
total = curried.valmap(lambda group: sum(row["v"] for row in group))  # in
result = pipe(rows, curried.groupby("k"), total)  # in
