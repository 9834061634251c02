import cachetools
state = {"rate": 2}  # in
@cachetools.cached(cachetools.LRUCache(2))
def price(n):
    return n * state["rate"]  # in
price(3)  # in
state["rate"] = 5  # out
result = price(3)  # in
