"""Run a program before and after conversion."""

import ast
import contextlib
import io
import random
import warnings

from clew.anf import ANY, LEAVE, REPLACE, ASTEdgePattern, transform

CONFIG_DENSITIES = (0.1, 0.5, 0.9)


def output_of(program):
    """Return what source or a tree prints, and how it fails if it does."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()) as output:
        code = compile(program, "<program>", "exec", dont_inherit=True)
        try:
            exec(code, {"__name__": "__main__"})
        except Exception as error:
            print("raised", type(error).__name__, error)
    return output.getvalue()


def random_config(seed):
    """Name a random share of all expressions, literals included."""
    choice = random.Random(seed)
    density = choice.choice(CONFIG_DENSITIES)
    return [(ANY, lambda parent, field, child: choice.random() < density)]


def random_rules(seed):
    """Name the edges that match random patterns. Unlike `random_config`, this answers alike every time."""
    choice = random.Random(seed)
    parents = [*ast.stmt.__subclasses__(), *ast.expr.__subclasses__(), ast.comprehension, ast.match_case, ast.arguments]
    rules = [(ASTEdgePattern(parent, ANY, ANY), choice.choice([REPLACE, LEAVE])) for parent in parents]
    rules += [(ASTEdgePattern(ANY, ANY, child), choice.choice([REPLACE, LEAVE])) for child in ast.expr.__subclasses__()]
    return choice.sample(rules, 20) + [(ANY, REPLACE)] * choice.randrange(2)


def check(source, seeds=range(3)):
    """Assert that conversion keeps what `source` prints, as a tree and as text, and reaches a fixed point."""
    tree = ast.parse(source)
    before, expected = ast.dump(tree, include_attributes=True), output_of(source)
    converted = transform(tree)
    text = ast.unparse(converted)
    assert output_of(converted) == expected, text
    assert output_of(text) == expected, text
    assert ast.unparse(transform(ast.parse(text))) == text
    for seed in seeds:
        converted = transform(tree, random_config(seed))
        assert output_of(converted) == expected, ast.unparse(converted)
    for rules in map(random_rules, seeds[:4]):
        converted = transform(tree, rules)
        assert output_of(converted) == expected, ast.unparse(converted)
        assert ast.unparse(transform(converted, rules)) == ast.unparse(converted)
    assert ast.dump(tree, include_attributes=True) == before
    return expected
