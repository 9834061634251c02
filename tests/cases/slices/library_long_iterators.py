"""Long lazy iterators over fixed items need no assumption."""
import itertools
import operator
rows = [(n % 5, n) for n in range(3000)]  # in
rows[7] = (0, -1)  # in
total = 0  # in
for key, group in itertools.groupby(sorted(rows, key=operator.itemgetter(0)), operator.itemgetter(0)):
    total += sum(map(operator.itemgetter(1), group))  # in
for text in itertools.chain(map(str, rows), ["end"]):
    total += len(text)  # in
result = total  # in
