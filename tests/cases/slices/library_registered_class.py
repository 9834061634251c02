"""A virtual subclass is one because of the call that registered it."""
import abc
class Shape(abc.ABC):
    sides = 0  # out
class Blob:
    pass
Shape.register(Blob)  # in
result = isinstance(Blob(), Shape)  # in
