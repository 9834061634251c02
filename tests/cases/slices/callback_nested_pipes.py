"""Each stage of a pipeline of built-in functions looks one level further in."""
import itertools
import operator
tags = ["a"]  # in
rows = [("x", tags)]  # in
sizes = map(len, map(operator.itemgetter(1), itertools.chain(rows, rows)))  # in
tags.append("b")  # in
result = list(sizes)  # in
