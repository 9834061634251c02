"""A key is read to the bottom of its tuples."""
from collections import namedtuple  # in

Point = namedtuple("Point", "x y")  # in
depth = 2  # in
other = 3  # out
inner = (1, depth)  # in
key = ("a", Point(0, inner))  # in
spare = ("b", other)  # out
table = {}  # in
table["a", (0, (1, 2))] = 10  # in
table[spare] = 20  # out
result = table[key]  # in
