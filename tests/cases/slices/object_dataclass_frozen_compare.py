"""Frozen dataclasses are compared, replaced and used as keys."""
from dataclasses import dataclass, replace
@dataclass(frozen=True, order=True, slots=True)
class Point:
    x: int
    y: int = 5  # in
x = 1  # in
a = Point(x)  # in
b = replace(a, x=3)  # in
spare = Point(8, 8)  # out
seen = {a: "a"}  # in
result = (a < b, seen[Point(1, 5)], b.y)  # in
