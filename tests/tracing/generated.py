"""Random programs with numbered constants, for checking soundness without labels.

Keys, indices and lengths never depend on a numbered constant, since changing those is not a matter of what a value
depended on in this run.
"""

from hypothesis import strategies as st

PRELUDE = """\
class Box:
    shared = #
    def __init__(self, value):
        self.p = value
        self.q = #
    def __add__(self, other):
        return self.p + other
    def bump(self, by):
        self.q += by
        return self.q
    @property
    def both(self):
        return self.p - self.shared
def pick(x, y, z=#):
    if x % 2:
        return y
    return z
def check(x):
    if x % 3 == 0:
        raise KeyError(x + #)
def pairs(x):
    for i in range(2):
        sent = yield x + i
        x += sent or #
def forward(*args, **kwargs):
    return pick(*args, **kwargs)
g = #
"""
START = """\
a = #
b = #
c = #
xs = [#, a, #]
ys = xs
d = {'k': #, 'm': b}
box = Box(#)
other = box
grid = [xs, [#, #, #]]
def inner(x):
    return x + c
"""
ATOMS = (
    *("#", "#", "a", "b", "c", "g", "xs[0]", "xs[-1]", "ys[1]", "d['k']", "d.get('m', #)", "box.p", "other.q"),
    *("box.both", "Box.shared", "grid[1][0]", "grid[0][2]", "sum(xs)", "sum(d.values())", "len(repr(grid))"),
    *("getattr(box, 'q')", "vars(other)['p']", "sum(map(inner, ys))", "sorted(xs)[1]", "max(map(sum, grid))"),
    *("sum(v * i for i, v in enumerate(xs))", "[v + b for v in ys][1]", "dict(d)['k']", "sum(xs[1:3])"),
)
OPERATIONS = (
    *("(@ + @)", "(@ - @)", "(@ * 3 % 1009)", "(@ if @ % 2 else @)", "(@ and @)", "pick(@, @)", "pick(@, @, z=@)"),
    *("forward(@, y=@)", "inner(@)", "box.bump(@)", "(box + @)", "sum(pairs(@))", "(@, @)[1]", "int(str(@))"),
    *("{'k': @, 'm': @}['m']", "(lambda v: v + a)(@)", "Box(@).both"),
)
SIMPLE = (
    *("a = @", "b = @", "c = @", "g = @", "a += @", "a, b = b, @", "a, *ys = @, @, @, @", "xs[0] = @", "ys[-1] += @"),
    *("xs.append(@)", "ys.insert(1, @)", "xs.insert(0, @); b = xs.pop(2)", "ys.append(@); del ys[0]", "xs.reverse()"),
    *("xs.sort()", "ys += [@]", "xs.extend(pairs(@))", "ys = xs[:]", "ys = xs", "xs[:2] = @, @", "xs = grid[1]"),
    *("d['k'] = @", "d['m'] = d.pop('k'); d['k'] = #", "d.update(m=@)", "d.setdefault('n', @)", "d = {**d, 'm': @}"),
    *("box.p = @", "other.q = @", "other = Box(@)", "box = other", "Box.shared = @", "box.shared = @"),
    *("setattr(box, 'p', @)", "box.__dict__['q'] = @", "grid[1][0] = @", "grid[0] = ys", "globals()['g'] = @"),
    "it = pairs(@); next(it); c = it.send(@)",
)
COMPOUND = (
    "if @ % 2:\n$",
    "if @ % 2:\n$\nelif @ > @:\n$\nelse:\n$",
    "for a in xs[:2]:\n$",
    "for _ in range(3):\n$\n    if @ % 2:\n        break\nelse:\n$",
    "try:\n$\n    check(@)\n$\nexcept KeyError as error:\n    b = error.args[0]\n$",
    "try:\n$\nfinally:\n$",
    "match (@, @):\n    case (a, v) if v % 2:\n        c = v\n    case (_, b):\n        pass",
)
RESULTS = ("a", "b", "c", "g", "xs", "ys[1]", "d", "d['k']", "box.p", "box.both", "vars(other)", "grid", "(a, xs[0])")


def indented(text):
    return "\n".join(f"    {line}" for line in text.split("\n"))


def fill(text, hole, make):
    first, *rest = text.split(hole)
    return first + "".join(make() + part for part in rest)


@st.composite
def programs(draw):
    """Return source in which each `#` stands for a constant."""

    def expression(depth):
        nested = depth and draw(st.booleans())
        return fill(draw(st.sampled_from(OPERATIONS if nested else ATOMS)), "@", lambda: expression(depth - 1))

    def block(depth, most):
        lines = []
        for _ in range(draw(st.integers(1, most))):
            text = draw(st.sampled_from(COMPOUND if depth and draw(st.integers(0, 3)) == 0 else SIMPLE))
            lines.append(fill(fill(text, "@", lambda: expression(2)), "$", lambda: indented(block(depth - 1, 2))))
        return "\n".join(lines)

    body = START + block(2, 4) + "\n" + block(2, 6)
    result = draw(st.sampled_from(RESULTS))
    if draw(st.booleans()):
        return f"{PRELUDE}{body}\nresult = {result}\n"
    return f"{PRELUDE}def main():\n    global g\n{indented(body)}\n    return {result}\nresult = main()\n"
