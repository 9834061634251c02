"""Random trees that have statements inside expressions, and equivalent Python source that has a temporary for each."""

import itertools

from clew import expr as e
from tests.expr.sources import indent

LET_NAMES = ["x", "y", "a"]


def random_function(random, depth=4):
    """Return a function of `a`, `b` and `c` that is written to run on spies."""

    def tree(depth, in_loop):
        def t(loops=in_loop):
            return tree(depth - 1, loops)

        def variable():
            return e.Variable(random.choice(["a", "b", "c", "x", "y"]))

        def some(make, least=0):
            return [make() for _ in range(random.randint(least, 2))]

        def try_():
            kinds = random.choice([[], ["Failure"], ["TypeError", "Exception"]])
            handlers = [e.Handler(e.Variable(kind), t(), random.choice([None, "x"])) for kind in kinds]
            otherwise = t() if handlers and random.randrange(2) else None
            return e.Try(t(), handlers, otherwise, t() if not handlers or random.randrange(2) else None)

        if depth <= 0 or not random.randrange(10):
            return variable()
        return random.choice([
            lambda: e.Binary("+", t(), t()),
            lambda: e.Call(t(), some(t), [e.Keyword(name, t()) for name in "k"[: random.randrange(2)]]),
            lambda: e.Call(e.Attribute(t(), "method"), some(t, 1)),
            lambda: e.Call(variable(), [t(), e.Starred(variable())]),
            lambda: e.Tuple(some(t, 1)),
            lambda: e.Block(some(t, 1)),
            lambda: e.If(t(), t(), t()),
            lambda: e.Or([t(), t()]),
            lambda: e.Assign(variable(), t()),
            lambda: e.Let([e.Binding(e.Variable(name), t()) for name in random.sample(LET_NAMES, 2)], t()),
            lambda: e.Let([e.Binding(e.Variable("x"), e.Variable("b"))], t()),
            lambda: e.While(e.Call(e.Variable("f")), t(True), t()),
            lambda: e.For(variable(), t(), t(True), t()),
            lambda: e.With(variable(), t(), random.choice([None, variable()])),
            try_,
            try_,
            lambda: e.If(variable(), random.choice([e.Return(t()), e.Raise(e.Variable("Failure"))]), t()),
            lambda: e.Yield(t()) if yields else t(),
            *[lambda: e.If(variable(), e.Break(t()) if random.randrange(2) else e.Continue(), t())] * (3 * in_loop),
        ])()  # fmt: skip

    yields = not random.randrange(4)
    return e.Function([e.Parameter(name) for name in "abc"], e.Block([
        e.Define(e.Variable("x"), e.Define(e.Variable("y"), e.Variable("a"))), tree(depth, False)
    ]))  # fmt: skip


def to_source(function):
    """Return the source of `main`. A variable of a Let is renamed, and unbound each time that the Let starts."""
    numbers = itertools.count()

    def lower(node, result, names, loop):
        """Return statements that leave the node's value in `result`."""
        lines = []

        def suite(child, into=result, names=names, loop=loop):
            return indent(lower(child, into, names, loop))

        def value(child, names=names):
            temporary = f"t{next(numbers)}"
            lines.extend(lower(child, temporary, names, loop))
            return temporary

        def name_of(variable):
            return names.get(variable.name, variable.name)

        def argument(child):
            if isinstance(child, e.Keyword):
                return f"{child.name}={value(child.value)}"
            return f"*{value(child.value)}" if isinstance(child, e.Starred) else value(child)

        text = result
        match node:
            case e.Variable():
                text = name_of(node)
            case e.Binary(operator, left, right):
                text = f"{value(left)} {operator} {value(right)}"
            case e.Attribute(owner, name):
                text = f"{value(owner)}.{name}"
            case e.Call(callee, arguments, keywords):
                text = f"{value(callee)}({', '.join(map(argument, [*arguments, *keywords]))})"
            case e.Tuple(items):
                text = f"({', '.join(map(value, items))},)"
            case e.Block(body):
                *_, text = map(value, body)
            case e.Assign(target, source) | e.Define(target, source):
                text = f"{name_of(target)} = {value(source)}"
            case e.Yield(source):
                text = f"yield {value(source)}"
            case e.Return(source):
                lines.append(f"return {value(source)}")
            case e.Raise(exception):
                lines.append(f"raise {value(exception)}")
            case e.Break(source):
                lines.extend([f"{loop} = {value(source)}", "break"])
            case e.Continue():
                lines.append("continue")
            case e.If(test, then, otherwise):
                lines.extend([f"if {value(test)}:", *suite(then), "else:", *suite(otherwise)])
            case e.Or([left, right]):
                lines.extend([f"if not ({result} := {value(left)}):", *suite(right)])
            case e.Let(bindings, body):
                inner = names | {binding.target.name: f"v{next(numbers)}" for binding in bindings}
                for binding in bindings:
                    lines.append(f"{inner[binding.target.name]} = None; del {inner[binding.target.name]}")
                for binding in bindings:
                    lines.append(f"{inner[binding.target.name]} = {value(binding.value, inner)}")
                text = value(body, inner)
            case e.While() | e.For():
                header = (
                    "while f():"
                    if isinstance(node, e.While)
                    else f"for {name_of(node.target)} in {value(node.iterable)}:"
                )
                lines.extend([header, *suite(node.body, "_", loop=result), "else:", *suite(node.otherwise)])
            case e.With(manager, body, target):
                lines.append(f"with {value(manager)} as {name_of(target) if target else '_'}:")
                lines.extend(
                    [f"    {result} = None", *suite(body, inner := f"t{next(numbers)}"), f"    {result} = {inner}"]
                )
                lines.insert(0, f"{result} = None")
            case e.Try(body, handlers, otherwise, final):
                lines.extend(["try:", *suite(body)])
                for handler in handlers:
                    own = f"v{next(numbers)}"
                    lines.append(f"except {handler.type.name} as {own}:")
                    lines.extend(suite(handler.body, names=names | {handler.name: own}))
                lines.extend(["else:", *suite(otherwise)] if otherwise else [])
                lines.extend(["finally:", *suite(final, "_")] if final else [])
        return [*lines, f"{result} = {text}"]

    return "\n".join(["def main(a, b, c):", *indent([*lower(function.body, "result", {}, None), "return result"])])
