"""A built-in method used as a key reads its own container."""
scores = {"a": [1], "b": [2]}  # in
scores["a"].insert(0, 9)  # in
unused = {"a": 0}  # out
names = ["a", "b"]  # in
result = max(names, key=scores.get)  # in
scores["b"] = [99]  # out
