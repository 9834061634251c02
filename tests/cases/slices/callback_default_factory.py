"""A default factory with state of its own numbers each new key."""
import collections
import itertools
counter = itertools.count()  # in
ids = collections.defaultdict(counter.__next__)  # in
next(counter)  # in
ids["x"]  # in
result = ids["y"]  # in
