"""hasattr depends on a deletion, and isinstance on the class."""
class Box:
    pass
box = Box()  # in
box.lid = 1
box.size = 2  # out
del box.lid  # in
result = hasattr(box, "lid"), isinstance(box, Box)  # in
