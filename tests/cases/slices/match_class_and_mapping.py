"""Class and mapping patterns read only the parts that they name."""
class Point:
    __match_args__ = ("x",)
    def __init__(self, x):
        self.x = x  # in
point = Point(3)  # in
point.label = "p"  # out
event = {}  # in
event["at"] = point  # in
event["note"] = "n"
match event:  # in
    case {"at": Point(x)}:  # in
        result = x  # in
