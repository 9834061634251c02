"""Stateful iterators call back with what earlier calls returned."""
import itertools
import operator
rows = [("a", 1), ("a", 2), ("b", 3)]  # in
rows.append(("b", 4))  # in
weight = 2  # in
def step(total, n):
    return total * weight + n  # in
totals = {}  # in
for key, group in itertools.groupby(rows, key=operator.itemgetter(0)):  # in
    totals[key] = list(itertools.accumulate((n for _, n in group), step))  # in
rows.append(("c", 5))  # out
result = totals["b"]  # in
