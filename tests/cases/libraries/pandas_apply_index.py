import pandas as pd
RATE = {"a": 2}  # in
frame = pd.DataFrame({"k": ["a"], "n": [3]})  # in
frame.index = ["first"]  # in
frame.index.name = "row"  # in
frame["total"] = frame.apply(lambda row: RATE[row["k"]] * row["n"], axis=1)  # in
result = frame["total"].to_csv()  # in
