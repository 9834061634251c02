"""A namespace from `__prepare__` sees the same reads and writes, at module level and in a recursive function."""


class Watched(dict):
    def __getitem__(self, key):
        print("get", key)
        return super().__getitem__(key)

    def __setitem__(self, key, value):
        print("set", key)
        super().__setitem__(key, value)

    def __delitem__(self, key):
        print("del", key)
        super().__delitem__(key)


class Meta(type):
    @classmethod
    def __prepare__(cls, name, bases):
        return Watched()


class Top(metaclass=Meta):
    size = max(len("ab"), abs(-1)) + 1
    squares = [abs(i) * i for i in range(size)]
    pick = staticmethod(lambda: abs(-2) + 1)
    if size > 2 and len(squares):
        note: str = f"{size + 1}{len(squares)}"

    @staticmethod(lambda f: f)
    def method(self, default=abs(size) + 1):
        return default


def build(depth):
    class Outer(metaclass=Meta):
        class Inner:
            total = abs(depth * 10) + (build(depth - 1).Inner.total if depth else 0)

    print(sorted(locals()))
    return Outer


print(Top.squares, Top.note, Top.pick.__qualname__, Top.__annotations__, build(2).Inner.total)
