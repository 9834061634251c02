"""A cached property keeps the value that it first worked out."""
from functools import cached_property
class Circle:
    radius = 2  # in
    @cached_property
    def area(self):
        return 3 * self.radius**2  # in
circle = Circle()  # in
circle.area  # in
circle.radius = 9  # out
result = circle.area  # in
