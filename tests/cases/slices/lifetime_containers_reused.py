"""New lists, dicts and tuples inherit nothing from dead ones."""
for i in range(20):  # out
    old = [i, {"k": i}, (i, i)]  # out
    old[1]["k"] = i + 1  # out
    old.append(i)  # out
    del old
fresh = list((1, 2, 3, 4))  # in
table = dict(k=5)  # in
result = fresh[3] + table["k"] + tuple(fresh[:2])[0]  # in
