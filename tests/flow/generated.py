"""Random functions in which every call decides at random what to do, so that each possible path is sometimes taken."""

import ast
import contextlib
import random
import sys

from clew.flow import analyze
from tests.flow.execution import Recording


def edges(seed, patience):
    """Return the steps that a function takes, in up to `patience` runs, and the reachable edges of its graph."""
    source, world = function(seed), World()
    recording = Recording(source)
    main = recording.run(world.names(source))["main"]
    _, graph = recording.graphs.values()
    claimed = {(node, target) for node in graph.index.values() - graph.unreachable for target in node.next}
    for _ in range(patience // 100):
        world.run(main, 100)
        if claimed <= recording.steps:
            break
    return recording.steps, claimed


def chains(seed):
    """Return the def-use chains that a function's runs show, as in `World.chains`, and those that are claimed."""
    source, world = function(seed, variables=True), World()
    exec(source, namespace := world.names(source))
    world.run(namespace["main"], 200)
    analysis = analyze(tree := ast.parse(f"{source}\nfrom contextlib import suppress"))
    uses = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in ("a", "b")]
    claimed = {(use.lineno, definition.lineno) for use in uses for definition in analysis.definitions(use)}
    return world.chains, claimed | {(use.lineno, None) for use in analysis.possibly_unbound}


def function(seed, variables=False):
    """Return the source of `main`. With `variables` it binds, reads and deletes `a` and `b`."""
    lines = _Writer(random.Random(seed), variables).block(3 - seed % 2, jumps=["return", "return f()"])
    return "\n".join(["def main():", *lines, *(["    trying() or use(a)", "    a = b = None"] if variables else [])])


class _Writer:
    def __init__(self, chance, variables):
        self.chance = chance
        self.variables = variables

    def either(self, plain, binding):
        options = plain + binding * self.variables
        return self.chance.choice(options).replace("@", self.chance.choice("aab"))

    def test(self):
        return self.either(["f()"], ["f() and (@ := f())", "not (f() or (@ := f()))", "f() < f() < (@ := f())"])

    def block(self, depth, jumps):
        statements = [self.statement(depth, jumps) for _ in range(self.chance.choice([1, 1, 2]))]
        if self.chance.random() < 0.3:
            statements.append([self.chance.choice([*jumps, "raise error()"])])
        return ["    " + line for statement in statements for line in statement]

    def statement(self, depth, jumps):
        if depth == 0 or self.chance.random() < 0.35:
            binding = ["@ = f()", "trying() or use(@)"] * 3 + ["del @", "@: int", "f(@ := f(), f())"]
            binding += ["[@ := f() for _ in items() if f()]", "(@ := f()) if f() else f()", "@, f().x = f(), 0"]
            return [self.either(["f()", "pass", "assert f()"], binding)]

        def clause(header, allowed=jumps, likelihood=1.0):
            return [header, *self.block(depth - 1, allowed)] if self.chance.random() < likelihood else []

        def name():
            return self.either([""], [" as @"])

        match self.chance.choice(["if", "loop", "with", "match", "try", "try", "finally", "star"]):
            case "if":
                return clause(f"if {self.test()}:") + clause("elif f():", jumps, 0.3) + clause("else:", jumps, 0.5)
            case "loop":
                header = self.either([f"while {self.test()}:", "for _ in items():"], ["for @ in items():"])
                return clause(header, [*jumps, "break", "continue"]) + clause("else:", jumps, 0.4)
            case "with":
                return clause(f"with suppress(){name()}{self.chance.choice(['', ', suppress()'])}:")
            case "match":
                guard = self.chance.choice(["", " if f()"])
                cases = clause(f"case Value(part={self.either(['_'], ['@'])}){guard}:") + clause("case _:", jumps, 0.5)
                return ["match f():", *("    " + line for line in cases)]
            case "try":
                handlers = clause(f"except kind(){name()}:") + clause("except:", jumps, 0.3)
                return clause("try:") + handlers + clause("else:", jumps, 0.3) + clause("finally:", jumps, 0.3)
            case "finally":
                return clause("try:") + clause("finally:")
        return clause("try:") + clause("except* kind():", []) + clause("except* kind():", [], 0.5)


class World:
    """What a generated function calls. Each value knows the line that made it."""

    def __init__(self):
        self.chance = random.Random(0)
        self.risk = 0.0
        self.chains = set()
        """Pairs of a line that read a variable, and the line that had bound it or None."""
        self._reading = None
        world = self

        class Value:
            def __init__(self):
                frame = sys._getframe()
                while frame.f_code.co_name not in ("main", "<listcomp>"):
                    frame = frame.f_back
                self.line = frame.f_lineno
                if world.chance.random() < world.risk:
                    raise world.error()

            def __bool__(self):
                return world.chance.random() < 0.5

            def __lt__(self, other):
                return Value()

            def __iter__(self):
                return self

            def __next__(self):
                if value := Value():
                    return value
                raise StopIteration

            def __enter__(self):
                return Value()

            def __exit__(self, *exception):
                return Value()

            @property
            def part(self):
                if value := Value():
                    return value
                raise AttributeError

            x = property(fset=lambda self, value: Value())

        self.Value = Value

    def error(self):
        return ExceptionGroup("", self.chance.choice([[KeyError()], [KeyError(), OSError()]]))

    def kind(self):
        line = self.Value().line
        is_star = "except*" in self.lines[line - 1]
        kind = self.chance.choice([KeyError, OSError, Exception, ()] if is_star else [Exception, ()])
        # The same exception may be bound by several handlers, so it keeps all their lines.
        vars(sys.exception()).setdefault("lines", set()).add(line)
        return kind

    def trying(self):
        self._settle()
        self._reading = sys._getframe(1).f_lineno

    def use(self, value):
        lines = value.lines if isinstance(value, Exception) else {value.line}
        if len(lines) == 1:
            self.chains.add((self._reading, *lines))
        self._reading = None
        self.Value()

    def _settle(self):
        if self._reading:
            self.chains.add((self._reading, None))
        self._reading = None

    def names(self, source):
        self.lines = source.split("\n")
        makers = dict.fromkeys(["f", "items", "suppress"], lambda *arguments: self.Value())
        return makers | {name: getattr(self, name) for name in ("Value", "error", "kind", "trying", "use")}

    def run(self, main, times):
        for _ in range(times):
            self.risk = self.chance.choice([0.03, 0.1, 0.3])
            with contextlib.suppress(ExceptionGroup, AssertionError, NameError):
                main()
            self._settle()
