"""Whether a deletion raises depends on what removed the name or the key before."""
class Box:
    pass
box = Box()  # in
box.lid = 1
table = {"a": 1}  # in
del box.lid  # in
table.pop("a")  # in
failed = []  # in
try:
    del box.lid  # in
except AttributeError:
    failed.append("lid")  # in
try:
    del table["a"]  # in
except KeyError:
    failed.append("a")  # in
result = failed  # in
