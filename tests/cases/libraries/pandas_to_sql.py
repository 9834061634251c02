import sqlite3
import pandas as pd
connection = sqlite3.connect(":memory:")
frame = pd.DataFrame({"n": [1, 2]})  # in
frame.to_sql("t", connection)  # in
connection.execute("update t set n = n + 1")  # in
result = pd.read_sql("select n from t", connection)["n"].tolist()  # in
