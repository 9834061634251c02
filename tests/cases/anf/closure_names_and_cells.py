"""Lambdas and generators keep their names, and each run of a comprehension gets fresh cells."""


def work(rows):
    readers = []
    for row in rows:
        readers += [lambda: abs(x) + 0 for x in row]
    print([read() for read in readers], readers[0].__qualname__)
    curried = lambda a: lambda b=abs(a): (abs(c) for c in (a, b))
    print(curried.__name__, curried(1).__qualname__, curried(1)().__qualname__, list(curried(-1)()))
    try:
        curried(abs(1), abs(2))
    except TypeError as error:
        print(error)
    found = any((hit := abs(x)) > 2 for row in rows for x in row)
    print(found, hit, [[(last := abs(x)) for x in row] for row in rows], last)
    generator = (lambda: abs((yield abs(-5))))()
    print(next(generator), generator.__name__)


class Base:
    def size(self):
        return 1


class Child(Base):
    def size(self):
        try:
            return [super().size() + abs(x) for x in range(2)], (lambda me: super().size() + 1)(self)
        except TypeError:
            return "no super in a comprehension"


work([[1, -2], [3]])
print(Child().size(), [(top := abs(x)) for x in (1, -2)], top)
