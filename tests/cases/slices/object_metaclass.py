"""A metaclass adds an attribute from the body's namespace, and a subclass registers itself."""
registry = {}  # in
class Meta(type):
    def __new__(meta, name, bases, space):
        space["double"] = space.get("size", 0) * 2  # in
        return super().__new__(meta, name, bases, space)  # in
class Base(metaclass=Meta):
    def __init_subclass__(cls):
        registry[cls.tag] = cls  # in
class Box(Base):
    size = 4  # in
    tag = "box"  # in
result = registry["box"].double  # in
