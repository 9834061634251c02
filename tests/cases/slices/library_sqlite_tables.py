"""A query depends on the tables that it names."""
import sqlite3
db = sqlite3.connect(":memory:")  # in
cursor = db.cursor()
cursor.execute("CREATE TABLE prices (n)")  # in
cursor.execute("CREATE TABLE notes (text)")  # out
cursor.execute("CREATE TABLE sums (n)")  # in
cursor.execute('INSERT INTO "prices" VALUES (4)')  # in
cursor.execute("INSERT INTO notes VALUES ('a')")  # out
cursor.execute("INSERT INTO sums SELECT sum(n) FROM prices")  # in
cursor.execute("UPDATE prices SET n = 0")  # out
db.commit()
result = cursor.execute("SELECT n FROM sums").fetchone()  # in
db.close()
