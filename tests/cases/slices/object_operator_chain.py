"""Special methods that run on intermediate results get both of their operands."""
class Vector:
    def __init__(self, x):
        self.x = x  # in
    def __mul__(self, by):
        return Vector(self.x * by)  # in
    def __add__(self, other):
        return Vector(self.x + other.x)  # in
a = Vector(1)  # in
b = Vector(2)  # in
spare = Vector(3)  # out
left = 4  # in
right = 5  # in
total = (a * left + b * right) * 2  # in
result = total.x  # in
