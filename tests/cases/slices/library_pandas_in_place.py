"""A frame is changed by assignment, by indexers and by `inplace`, and not by queries."""
import pandas as pd
frame = pd.DataFrame({"a": [3, 1, 2], "b": [4.0, None, 6.0]})  # in
other = pd.DataFrame({"a": [0]})  # out
frame["c"] = frame["a"] * 2  # in
frame.loc[0, "a"] = 10  # in
other["a"] += 1  # out
frame.describe()  # out
frame.dropna()  # out
frame.fillna(9, inplace=True)  # in
frame.at[2, "b"] = 1.0  # in
result = frame.sum().tolist()  # in
