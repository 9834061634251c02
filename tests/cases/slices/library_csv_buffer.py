"""Rows pass through a writer, a buffer and a reader."""
import csv
import io
buffer = io.StringIO()  # in
writer = csv.DictWriter(buffer, ["a", "b"])  # in
writer.writeheader()  # in
row = {"a": 1}  # in
row["b"] = 2  # in
writer.writerow(row)  # in
row["b"] = 3  # out
csv.writer(io.StringIO()).writerow([9])  # out
buffer.seek(0)  # in
result = [each["b"] for each in csv.DictReader(buffer)]  # in
