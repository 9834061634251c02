"""Going through a dict's keys does not read its values."""
prices = {}  # in
prices["b"] = 1
prices["a"] = 2  # in
prices["b"] = 5  # out
keys = prices.keys()  # in
prices["c"] = 3  # in
result = sorted(prices), ",".join(prices), list(keys), max(prices)  # in
