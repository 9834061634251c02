"""A column depends on the columns that it was made from."""
import pandas as pd
frame = pd.DataFrame({"n": [1, 2], "s": ["a", "b"]})  # in
frame["twice"] = frame.n * 2  # in
frame["upper"] = frame["s"].str.upper()  # out
floor = 2  # in
column = frame["twice"]  # out
column.iloc[0] = 9  # out
result = len(frame[["n", "twice"]].query("twice > @floor"))  # in
