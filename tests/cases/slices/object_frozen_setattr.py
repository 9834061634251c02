"""Attributes are stored by object.__setattr__ and copied through vars()."""
class Point:
    def __setattr__(self, name, value):
        object.__setattr__(self, name, value * 2)  # in
point = Point()  # in
point.x = 3  # in
point.y = 4
other = Point()  # in
vars(other).update(vars(point))  # in
result = other.x  # in
