"""One attribute of one row of a report."""
from types import SimpleNamespace

title = "sales".title()  # out
first = 3 * len(title)  # out
second = 40 + len("ab")  # in
report = {"title": title, "rows": [SimpleNamespace(cents=first), SimpleNamespace(cents=second)]}  # in
