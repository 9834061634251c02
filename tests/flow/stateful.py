"""Random libraries whose methods leave state for each other, and random series of calls of them."""

import random

_PRELUDE = """\
import functools
total = 0
log = []
class Tag:
    def __init__(self, n):
        self.n = n
    def __eq__(self, other):
        return isinstance(other, Tag) and self.n % 2 == other.n % 2
    def __hash__(self):
        return 0
    def __str__(self):
        return "t" * (self.n % 3)
    def bump(self, by):
        self.n += by
        return self.n
    def twice(self):
        return self.n * 2
class Stack(list):
    def push(self, item):
        self.append(item)
@functools.cache
def _bucket(n):
    return []
def _size(thing):
    if isinstance(thing, int):
        return thing
    if not isinstance(thing, Tag):
        return len(thing)
    return thing.n
class Store:
    def __init__(self, given):
        self.a = 0
        self.b = 1
        self.xs = given
        self.ys = [2]
        self.any = 0
        self.tag = Tag(1)
        self.stack = Stack()
        self.table = {"k": [], Tag(2): [3]}
"""
_METHODS = ["first", "second", "third"]


def library(seed):
    """Return a module in which each public method of `Store` ends by returning a number."""
    chance = random.Random(seed)
    helpers = []

    def items():
        plain = ["self.xs", "self.ys", "log", "box", "self.stack", "_bucket(0)"]
        return chance.choice([*plain, 'self.table["k"]', "self.table[Tag(0)]"])

    def number():
        plain = ["self.a", "self.b", "total", "p", "1", "_size(self.any)", "self.tag.twice()", 'len("%s" % self.tag)']
        return chance.choice([*plain, f"len({items()})", f"sum({items()})", "self.tag.bump(1)", *helpers])

    def statement(depth):
        name, value = chance.choice(["self.a", "self.b", "total", "p"]), number()
        if depth and chance.random() < 0.4:
            head = chance.choice([f"if {value} % 2:", f"for _ in range({value} % 3):", "try:"])
            block = ["    " + line for _ in range(2) for line in statement(depth - 1)]
            return [head, *block, *["except ValueError:", f"    {name} = 5"] * (head == "try:")]
        options = [f"{name} = {value}", f"{name} += {value}", f"{items()}.append({value})", f"self.stack.push({value})"]
        options += [f"{chance.choice(['self.xs', 'self.ys', 'box'])} = {items()}", f'self.table["k"] = {items()}']
        options += [f"self.any = {chance.choice([value, items(), 'self.tag'])}", f"self.tag = Tag({value})"]
        options += [f"if {value} % 3 == 0: raise ValueError(self.b)", "if isinstance(self.any, list): box = self.any"]
        return [chance.choice(options)]

    lines = []
    for name in ["_inner", "_outer", *_METHODS]:
        body = ["global total", *(line for _ in range(2) for line in statement(1)), f"return {number()}"]
        lines += [f"    def {name}(self, p, box):", *("        " + line for line in body)]
        helpers.append(f"self.{name}(p, box)")
    return _PRELUDE + "\n".join(lines)


def calls(seed):
    chance = random.Random(seed)
    return [(chance.choice(_METHODS), chance.randrange(4)) for _ in range(chance.randrange(8))]
