"""A user's container is read by key, by length and by membership."""
class Bag:
    def __init__(self):
        self.data = {}  # in
        self.writes = 0  # out
    def __setitem__(self, key, value):
        self.writes += 1  # out
        self.data[key] = value  # in
    def __getitem__(self, key):
        return self.data[key]  # in
    def __contains__(self, key):
        return key in self.data  # in
bag = Bag()  # in
bag["a"] = 1  # in
bag["b"] = 2  # out
result = bag["a"] if "a" in bag else 0  # in
