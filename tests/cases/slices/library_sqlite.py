"""A query depends on what changed the database, and not on other queries."""
import sqlite3
db = sqlite3.connect(":memory:")  # in
spare = sqlite3.connect(":memory:")  # out
db.execute("create table t (n)")  # in
spare.execute("create table t (n)")  # out
rows = [(1,)]  # in
rows.append((2,))  # in
cursor = db.cursor()  # in
cursor.executemany("insert into t values (?)", rows)  # in
count = db.execute("select count(*) from t").fetchone()  # out
result = db.execute("select sum(n) from t").fetchone()[0]  # in
db.close()
spare.close()  # out
