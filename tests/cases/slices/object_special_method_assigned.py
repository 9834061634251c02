"""A builtin finds special methods that were assigned, in the body or later."""
def show(self):
    return "shelf"  # in
def size(self):
    return 3  # in
class Shelf:
    __len__ = size  # in
    label = "s"  # out
setattr(Shelf, "__str__", show)  # in
result = str(Shelf()), len(Shelf())  # in
