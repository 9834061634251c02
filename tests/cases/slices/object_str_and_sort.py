"""Formatting and sorting call the user's special methods."""
class Item:
    def __init__(self, n, note):
        self.n = n  # in
        self.note = note  # out
    def __lt__(self, other):
        return self.n < other.n  # in
    def __repr__(self):
        return f"<{self.n}>"  # in
items = [Item(3, "a"), Item(1, "b")]  # in
items.sort()  # in
result = f"{items}"  # in
