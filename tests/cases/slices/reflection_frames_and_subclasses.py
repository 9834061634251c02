"""A caller's variables, and the classes that derive from one."""
import sys
class Shape:
    pass
class Square(Shape):  # in
    pass
made = type("Circle", (Shape,), {})  # in
def peek(name):
    return sys._getframe(1).f_locals[name]  # in
def caller():
    shared = 2 * 3  # in
    lambda: shared
    return peek("shared")  # in
result = caller(), len(Shape.__subclasses__())  # in
