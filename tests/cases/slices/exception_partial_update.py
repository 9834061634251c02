"""Stores made before an exception stay."""
state = {"n": 0}  # in
def fill(values):
    for value in values:  # in
        state["n"] += 10 // value  # in
try:
    fill([5, 2, 0, 1])  # in
except ZeroDivisionError:
    note = "stopped"  # out
result = state["n"]  # in
