"""Generated methods read fields, and an inherited initialiser writes them."""
import dataclasses
@dataclasses.dataclass(order=True)
class Point:
    x: int
    y: int
class Doubled(Point):
    def __init__(self, n):
        twice = n * 2  # in
        super().__init__(twice, 0)  # in
first = Doubled(1)  # in
second = dataclasses.replace(Point(0, 0), y=4)  # in
second.x = 9  # in
dataclasses.asdict(first)  # out
result = repr(first), dataclasses.astuple(second)  # in
