"""Random programs that always end, in which aliases, calls, generators and exceptions all bear on the globals."""

import random

_PRELUDE = """\
class Quiet:
    def __enter__(self):
        return xs
    def __exit__(self, kind, error, trace):
        box.n += kind is None
        return True
box = Quiet()
box.n = 1
a = 0
b = 1
c = 2
xs = [1]
ys = [0, 2]
table = {"k": ys}
stream = iter(range(99))
"""


def program(seed):
    chance = random.Random(seed)
    callable_now = []

    def number(local):
        plain = ["a", "b", "c", "0", "1", "len(xs)", "sum(ys)", "box.n", "next(stream, 0)", 'len(table["k"])']
        return chance.choice(plain + local + [call.format(chance.choice("abc")) for call in callable_now])

    def statement(depth, local, jumps, guarded):
        def block(jumps=jumps, guarded=guarded):
            lines = [line for _ in range(chance.randint(1, 2)) for line in statement(depth - 1, local, jumps, guarded)]
            return ["    " + line for line in lines]

        name, items, value = chance.choice(["a", "b", "c", *local]), chance.choice(["xs", "ys"]), number(local)
        if depth == 0 or chance.random() < 0.55:
            options = [f"{name} = {value}", f"{name} += {value}", f"box.n = {value}", f"{items}.append({value})", value]
            options += [f"{items} = {chance.choice(['xs', 'ys', '[]', 'xs[:]'])}", f'table["k"] = {items}']
            options += [f'table["k"].append({value})', *(f"if {value} % 2: {jump}" for jump in jumps)]
            options += [f"1 // ({value} % 2)", f"{items}.pop()", f"if {value} % 2: raise KeyError"] * guarded
            return [chance.choice(options).replace("@", number(local))]
        match chance.choice(["if", "for", "except", "finally", "with"]):
            case "if":
                return [f"if {value} % 2:", *block(), "else:", *block()]
            case "for":
                return [f"for _ in range({value} % 3):", *block([*jumps, "break", "continue"]), "else:", *block()]
            case "except":
                return ["try:", *block(guarded=True), "except LookupError:", *block(), "except Exception:", *block()]
            case "finally":
                return ["try:", *block(), "finally:", *block([])]
        return ["with box:", *block(guarded=True)]

    lines = []
    for name, jumps, call in [
        ("f", ["return @"], "f({})"),
        ("g", ["yield @"], "sum(g({}))"),
        ("h", ["return @"], "h({})"),
    ]:
        body = [line for _ in range(2) for line in statement(1, ["p"], jumps, guarded=True)]
        ending = jumps[0].replace("@", number(["p"]))
        lines += [f"def {name}(p):", "    global a, b, c, xs, ys", *("    " + line for line in [*body, ending])]
        callable_now.append(call)
    lines += ["stream = g(b)"] * (seed % 3 == 0)
    for _ in range(3):
        lines += [
            "try:",
            *("    " + line for line in statement(2, [], [], guarded=True)),
            "except Exception:",
            "    pass",
        ]
    return _PRELUDE + "\n".join([*lines, "n = box.n", ""])
