"""Random programs in which every operation prints, variables change behind the scenes, and one operation raises."""

import ast
import difflib
import re
import textwrap
import warnings

from clew.anf import transform
from clew.anf._interpreter import COMPREHENSIONS_ITERATE_TWICE
from tests.anf.running import output_of, random_config, random_rules

PRELUDE = """
import random, re, types

chance = random.Random({seed})
failure, events, made, alive, hooks = {failure}, [0], [0], set(), []

def event(*words):
    print(*[describe(word) for word in words])
    events[0] += 1
    if events[0] == failure:
        raise KeyError
    if chance.random() < 0.2:
        for hook in hooks:
            hook()

def describe(value):
    if isinstance(value, V):
        return value.label
    if isinstance(value, types.FunctionType | types.GeneratorType | types.AsyncGeneratorType):
        return value.__name__ + " " + value.__qualname__
    if isinstance(value, list | tuple | set):
        return type(value).__name__ + str([describe(item) for item in value])
    if isinstance(value, dict):
        return describe(list(value.items()))
    if isinstance(value, slice):
        return describe((value.start, value.stop, value.step))
    if hasattr(value, "interpolations"):
        fields = [(i.value, i.expression, i.conversion, i.format_spec) for i in value.interpolations]
        return describe([value.strings, fields])
    return re.sub("0x[0-9a-f]+", "", str(value)) if isinstance(value, str | int | None) else type(value).__name__

class Items:
    def __init__(self): self.left = chance.randrange(3)
    def __iter__(self): event("iter again"); return self
    def __aiter__(self): event("aiter again"); return self
    def __next__(self):
        event("next")
        self.left -= 1
        if self.left < 0:
            raise StopIteration
        return V()
    async def __anext__(self):
        for item in self:
            return item
        raise StopAsyncIteration

class V:
    def __init__(self):
        made[0] += 1
        vars(self).update(label=f"v{{made[0]}}", number=made[0])
        alive.add(self.label)
    def __del__(self): alive.discard(self.label)
    def __bool__(self): event("bool", self); return chance.random() < 0.5
    def __hash__(self): event("hash", self); return self.number
    def __iter__(self): event("iter", self); return Items()
    def __aiter__(self): event("aiter", self); return Items()
    def __repr__(self): event("repr", self); return self.label
    def __format__(self, spec): event("format", self, spec); return self.label
    def __await__(self): return (yield self.label)
    def __exit__(self, *error): event("exit", self); return chance.random() < 0.5
    async def __aenter__(self): return self.__enter__()
    async def __aexit__(self, *error): return self.__exit__()
    def keys(self): event("keys", self); return [chance.choice("pqrstuvwxyzk")]
    def __getattr__(self, name):
        if name != "m":
            raise AttributeError(name)
        event("getattr", self)
        return V()
    def __call__(self, *arguments, **keywords):
        event("call", self, arguments, keywords)
        for argument in arguments:
            if isinstance(argument, types.FunctionType):
                argument = argument()
                event("returned", argument)
            if isinstance(argument, types.GeneratorType):
                event("generated", list(argument))
        return V()

def operation(name):
    def method(self, *operands):
        event(name, self, *operands)
        return V()
    setattr(V, f"__{{name}}__", method)
for name in "add radd iadd neg lt gt contains getitem setitem delitem setattr delattr enter".split():
    operation(name)

def change():
    global g
    g = V()
hooks.append(change)
n, g = V, V()

def checkpoint(*names):
    print("alive", sorted(alive), [name for name in names if name.startswith("tmp_")])

def drive(coroutine):
    try:
        print("paused", describe(coroutine.send(None)))
        while True:
            print("paused", describe(coroutine.send(V())))
    except StopIteration as stop:
        print("stopped", describe(stop.value))
"""

_FUNCTION = """
{prefix}def main():
    a, b, c = V(), V(), V()
    def change():
        nonlocal c
        c = V()
    hooks.append(change)
    if chance.random() < 0.9:
        u = V()
{body}
{run}
"""
_SHELLS = {
    "module": "a, b, c, u = V(), V(), V(), V()\nif True:\n{body}",
    "class": "a, b, c, u = V(), V(), V(), V()\nclass Main:\n    a = V()\n{body}\nprint(*vars(Main))",
    "function": _FUNCTION.format(prefix="", body="{body}", run="main()"),
    "generator": _FUNCTION.format(prefix="", body="{body}\n    yield", run="drive(main())"),
    "coroutine": _FUNCTION.format(prefix="async ", body="{body}", run="drive(main())"),
}

# E is an expression, O one that gives a V, T a target, S a statement and N a name.
_OBJECTS = [
    *("(O + E)", "(-O)", "O.m", "O[E]", "O[E:E]", "O[E:, E]", "O[*O, E]", "(O < E)", "(O < O < E)", "(O < O > O < O)"),
    *("(O and O)", "(O or O)", "(O and O and O)", "(O or O and O)", "(O and\n O or O)", "(O if E else O)"),
    *("O(E)", "O(E, E)", "O.m(E, k=E)", "O(*O, E)", "O(*O, k=E)", "O(k=E, *O)", "O(E, *O, **O)", "O(**O, k=E)"),
    *("O(j=E, **O, k=E)", "O(**O, **O, k=E)", "(a := O)", "(w := O)", "O(lambda: E)", "O(lambda p=E, *, q=E: (p, E))"),
    *("O(E for x in O)", "O(E for x in O if E for a in O)"),
]
_VALUES = [
    *("1", "'s'", "None", "(not E)", "(E in O)", "(O is O)", "(E and E)", "(E or E)", "(E if E else E)"),
    *("(E, E)", "[E, *O, E]", "{O, O}", "{O, *O, O}", "{O: E, O: E}", "{'k': E, **O, O: E}", "{**O, **O}"),
    *("[E for x in O]", "[E for a in O if E if E]", "{O for x in O for T in O}", "{O: E for x in O}"),
    *("f'''{O}{O}'''", "f'''<{O!r:>{n().label[1:]}}{O:{O}x{O}}>'''", "('%s-%3r' % (O, O))", "('%s %.1a' % (N, N))"),
    *("t'''{O!r:{O}}-{O}'''", "[*O for x in O]", "{**O for x in O}", "{*O for x in O}", "n()(*O for x in O)"),
    "{" + "N, " * 29 + "O, O, O}",
    "{" + "N: 0, " * 14 + "O: E, " * 4 + "}",
]
_SUSPENSIONS = {
    "generator": ["(yield E)", "(yield from [E])"],
    "coroutine": ["(await O)", "n()([E async for x in O])", "n()([await O for x in O])"],
}
_TARGETS = ["b", "O.m", "O[E]", "O[E:E]", "(b, *O.m)", "[*rest, T]"]
_STATEMENTS = [
    *("E", "b = O", "T = O", "T = T = O", "T, T = O, O", "T = b = T = b", "a += E", "c += E", "O.m += E", "O[E] += E"),
    *("O[E:, *O] += E", "O[E]: int = E", "O.m: int", "del O[E], (O.m, O[E])", "del u", "assert E", "assert E, E"),
    *("raise KeyError(E) from (E and None or None)", "if E:\n S", "if E:\n S\nelif E:\n S\nelse:\n S"),
    *("if E:\n S\n" + "elif O:\n checkpoint()\n" * 10, "while O:\n S", "while O:\n if E:\n  break\n S\nelse:\n S"),
    *("for T in O:\n S\n if E:\n  continue\n break\nelse:\n S", "with O as T, O:\n S", "with O, O as b:\n S"),
    *("try:\n S\nfinally:\n checkpoint()\n S", "try:\n S\nexcept (E, KeyError)[1]:\n checkpoint()\n S\nelse:\n S"),
    *("match [O, O]:\n case [b, 1] if E:\n  S\n case [a, _] if E:\n  S\n case b if E:\n  S",),
    *("match b:\n case b if E:\n  S\n case V() if E:\n  S\n case _:\n  S",),
    *(
        "@O\n@O\ndef f(p=E, *, q=E): pass",
        "@O\nclass K(*[object for x in O][:1], metaclass=(E, type)[1]):\n z = E and 0 or 0",
    ),
]
_SPECIAL_STATEMENTS = {
    "function": ["if O:\n return E"],
    "generator": ["if O:\n return E"],
    "coroutine": ["async for T in O:\n S", "async with O as T, O:\n S"],
}


def compiles(source):
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "", "exec")
    except SyntaxError:
        return False
    return True


_VALUES = list(filter(compiles, _VALUES))

# Where a relay stands in an inlined comprehension, its frame in a traceback holds one more item.
_HANDLER = (
    " error.__traceback__ = None\n" * COMPREHENSIONS_ITERATE_TWICE + " checkpoint()\n print(type(error).__name__)\n"
)


def program(choice):
    """Return a program made by the random generator `choice`. Some do not compile, such as `yield` in a class."""
    shell = choice.choice(list(_SHELLS))
    objects = _OBJECTS + _SUSPENSIONS.get(shell, [])
    statements = _STATEMENTS + _SPECIAL_STATEMENTS.get(shell, [])

    def expand(kind, depth):
        if kind == "T":
            template = choice.choice(_TARGETS if depth > 0 else ["b"])
        elif kind == "S":
            template = choice.choice(statements if depth > 1 else ["E"])
        elif kind == "N" or depth <= 0 or choice.random() < 0.25:
            return choice.choice(["a", "b", "c", "g"] + ([] if kind == "N" else ["u", "n()", "n()", "n()"]))
        else:
            template = choice.choice(objects + _VALUES if kind == "E" else objects)

        def fill(hole):
            indent, kind = hole[1] or "", hole[2] or hole[3]
            return textwrap.indent(expand(kind, depth - 1), indent)

        return re.sub(r"^( +)(S)$|\b([EOTN])\b", fill, template, flags=re.MULTILINE)

    body = "".join(
        f"try:\n{textwrap.indent(expand('S', choice.randint(2, 4)), ' ')}\n"
        f"except Exception as error:\n{_HANDLER}"
        f"checkpoint({'*locals()' if shell != 'module' else ''})\n"
        for _ in range(3)
    )
    prelude = PRELUDE.format(seed=choice.randrange(1000), failure=choice.randrange(60))
    return prelude, _SHELLS[shell].replace("{body}", textwrap.indent(body, "    "))


def difference(prelude, source, seed):
    """Describe what changes when the program is converted by default, at random, or a second time."""
    expected = output_of(prelude + source)
    tree = ast.parse(prelude + source)
    at_random = random_config(seed)
    for config in (None, random_rules(seed), at_random):
        converted = transform(tree, config)
        before, after = expected, output_of(converted)
        if before == after and config is not at_random:
            before, after = ast.unparse(converted), ast.unparse(transform(converted, config))
        if before != after:
            return source + "\n".join(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))
    return None
