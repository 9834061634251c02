"""Enum members and named tuples carry the values that they were given."""
from enum import Enum
from typing import NamedTuple
base = 2  # in
class Size(Enum):
    SMALL = base  # in
class Pair(NamedTuple):
    left: int
    right: int = 7  # in
left = 3  # in
pair = Pair(left)  # in
other = Pair(9, 9)  # out
result = Size(2).value + Size.SMALL.value * pair.left + pair.right  # in
