"""Random Python source, written to run on spies."""

import re

BINARY = ["+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^"]
COMPARISONS = ["<", "<=", "==", "!=", ">", ">=", "in", "not in", "is", "is not"]


class Sources:
    """Writes functions of `a`, `b` and `c`. `random` is a `random.Random`, or one that hypothesis controls."""

    def __init__(self, random):
        self.random = random
        self.names = ["a", "b", "c", "f", "g"]
        self.suspensions = []
        self.can_assign = True
        # Some programs are mostly logic on constants, which is where the optimiser does the most.
        self.logic_weight, self.constant_weight = self.pick((5, 1), (5, 1), (30, 1), (15, 4))

    def pick(self, *options):
        return options[self.random.randrange(len(options))]

    def some(self, make, least=0, most=3):
        return [make() for _ in range(self.random.randint(least, most))]

    def inside(self, make, names=(), **changes):
        saved = dict(vars(self))
        vars(self).update(changes, names=[*self.names, *names])
        try:
            return make()
        finally:
            vars(self).update(saved)

    def lambda_(self, depth=4):
        self.suspensions = self.pick([], [], [], ["yield", "yield from"])
        gaps = self.pick(" ", " \n")  # The optimiser treats a jump differently if it goes to another line.
        body = re.sub(" (?=and |or |if |else )", lambda _: self.pick(*gaps), self.expression(depth))
        return f"lambda a, b, c: {body}"

    def function(self, depth=3):
        prefix, self.suspensions = self.pick(
            ("", []), ("", []), ("", ["yield", "yield from"]), ("async ", ["await"]), ("async ", ["await", "yield"])
        )
        body = ["x = y = a", *self.inside(lambda: self.block(depth, in_loop=False), "xy")]
        return "\n".join([f"{prefix}def main(a, b, c):", *indent(body)])

    # Expressions

    def expression(self, depth):
        if depth <= 0 or not self.random.randrange(8):
            return self.pick(*self.names, *self.names, *["0", "1", "None"] * self.constant_weight)
        kinds = [self.logic] * self.logic_weight + [
            self.comparison,
            self.operation,
            self.operation,
            self.call,
            self.display,
            self.scoped,
        ]
        return f"({self.pick(*kinds)(lambda: self.expression(depth - 1))})"

    def logic(self, e):
        return self.pick(
            lambda: " and ".join(self.some(e, 2)),
            lambda: " or ".join(self.some(e, 2)),
            lambda: f"{e()} if {e()} else {e()}",
            lambda: f"not {e()}",
        )()

    def comparison(self, e):
        def link():
            operator = self.pick(*COMPARISONS)
            # The identity of two equal constants is the compiler's choice.
            return f" {operator} {self.pick('None', 'None', *self.names) if operator.startswith('is') else e()}"

        return e() + "".join(self.some(link, 1))

    def operation(self, e):
        return self.pick(
            lambda: f"{e()} {self.pick(*BINARY)} {e()}",
            lambda: f"{self.pick('-', '+', '~')}{e()}",
            lambda: f"({e()}).field",
            lambda: f"{self.pick(*self.names)}[{self.key(e)}]",
            lambda: f"{self.pick('b', 'c')} := {e()}" if self.can_assign else e(),
            lambda: f"{self.pick(*self.suspensions)} {e()}" if self.suspensions else e(),
        )()

    def key(self, e):
        return self.pick(e, e, lambda: f"{e()}:{e()}", lambda: f":{e()}:{e()}", lambda: f"1:, {e()}", lambda: "1:2")()

    def starred(self, e):
        return self.pick("", "", "", "*") + e()

    def call(self, e):
        names = iter("pqr")
        keywords = self.some(
            lambda: f"{next(names)}={e()}" if self.random.randrange(3) else f"**{e()}", 0, self.pick(0, 3)
        )
        function = self.pick(lambda: "f", lambda: f"({e()})", lambda: f"({e()}).method")()
        return f"{function}({', '.join(self.some(lambda: self.starred(e)) + keywords)})"

    def display(self, e):
        def items(least=0):
            return "".join(self.some(lambda: f"{self.starred(e)}, ", least, 4))

        def entry():
            return f"{e()}: {e()}" if self.random.randrange(3) else f"**{e()}"

        def field():
            spec = self.pick("", "", ":9", f":{{{self.pick(*self.names)}.width}}")
            return f"{{{self.pick(*self.names)}.text{self.pick('', '!r', '!s', '!a')}{spec}}}"

        return self.pick(
            items,
            lambda: f"[{items()}]",
            lambda: f"f({{{items(1)}}})",
            lambda: f"{{{', '.join(self.some(entry))}}}",
            lambda: f"f'{''.join(self.some(lambda: self.pick('-', field(), field())))}'",
        )()

    def scoped(self, e):
        return self.pick(self.comprehension, self.comprehension, self.inner_lambda)(e)

    def inner_lambda(self, e):
        parameters = self.pick(
            lambda: "z", lambda: f"z, y={e()}", lambda: f"z={e()}, /, *y, k={e()}, j={e()}, **w", lambda: "*z"
        )()
        return f"lambda {parameters}: {self.inside(e, 'z', suspensions=[], can_assign=False)}"

    def comprehension(self, e):
        def iterable():
            return self.inside(self.pick(e, e, lambda: f"[{e()}]", lambda: f"[({e()}, {e()})]"), can_assign=False)

        def clause(source):
            target = self.pick("i", "i", "j", "i, j", "i, *j", "(i, i), j")
            self.names = [*self.names, *(name for name in "ij" if name in target)]
            return f" for {target} in {source}" + "".join(self.some(lambda: f" if {e()}", 0, 2))

        def rest(source):
            clauses = clause(source) + "".join(self.some(lambda: clause(iterable()), 0, 1))
            consumer = self.pick("any", "all", "tuple", "list")
            opening, closing = self.pick("[]", "[]", "()", ("f({", "})"), ("{a: ", "}"), (f"{consumer}(", ")"))
            return f"{opening}{e()}{clauses}{closing}"

        source = iterable()
        return self.inside(lambda: rest(source), suspensions=[])

    # Statements

    def block(self, depth, in_loop):
        return [line for lines in self.some(lambda: self.statement(depth, in_loop), 1) for line in lines]

    def target(self):
        return self.pick("x", "y", "x", "x, y", "x, *y", "a.field", "f[x]", "g[x:y]")

    def statement(self, depth, in_loop):
        def e():
            return self.expression(self.pick(0, 1, 2))

        def suite(header, loops=in_loop):
            return [f"{header}:", *indent(self.block(depth - 1, loops))]

        def perhaps(header):
            return self.pick(list, lambda: suite(header))()

        def try_():
            lines = suite("try")
            for header in self.some(lambda: self.pick("except Failure", "except (TypeError, Failure) as e"), 0, 2):
                lines += suite(header)
            if "except" not in "".join(line[:6] for line in lines):
                return lines + suite("finally")
            return lines + perhaps("except") + perhaps("else") + perhaps("finally")

        asynchronous = self.pick("", "async ") if "await" in self.suspensions else ""
        simple = [
            lambda: f"f({e()})",
            lambda: f"{self.target()} = {e()}",
            lambda: f"x {self.pick(*BINARY)}= {e()}",
            lambda: self.pick("x, y = y, x", f"x, y, b = {e()}, x, y"),
            lambda: f"{self.pick(*self.suspensions)} {e()}" if self.suspensions else e(),
            lambda: "return" if self.suspensions == ["await", "yield"] else f"return {e()}",
            lambda: self.pick("raise Failure", "raise", "raise Failure from None", "raise Failure from TypeError"),
            *[lambda: self.pick("break", "continue")] * (2 * in_loop),
        ]
        compound = [
            lambda: suite(f"if {e()}") + perhaps("else"),
            lambda: suite(f"while f() and {e()}", True) + perhaps("else"),
            lambda: suite(f"{asynchronous}for {self.target()} in {e()}", True) + perhaps("else"),
            lambda: suite(f"{asynchronous}with {self.pick(*self.names)}{self.pick('', f' as ({self.target()})')}"),
            try_,
            try_,
        ]
        return self.pick(*compound)() if depth > 0 and self.random.randrange(3) else [self.pick(*simple)()]


def indent(lines):
    return [f"    {line}" for line in lines]
