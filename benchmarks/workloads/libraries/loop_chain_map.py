import collections

table, result = collections.ChainMap({}), 0
for i in range(400_000):
    table[i] = [i]
    result += table[i][0]
