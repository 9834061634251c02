"""The three comparisons with CPython. Each makes a random program, and returns the source and both sets of outcomes."""

import warnings

from clew.expr import from_function, to_function
from tests.expr import trees
from tests.expr.sources import Sources
from tests.expr.spies import observe
from tests.expr.translation import parse


def define(source):
    namespace = {}
    with warnings.catch_warnings(action="ignore"):
        exec(source, namespace)
    return namespace["main"]


def outcomes(function):
    with warnings.catch_warnings(action="ignore"):
        return [observe(function, seed) for seed in range(10)]


def python_shaped_tree(random):
    source = Sources(random).function()
    return source, outcomes(to_function(parse(source))), outcomes(define(source))


def statements_within_expressions(random):
    tree = trees.random_function(random)
    source = trees.to_source(tree)
    return source, outcomes(to_function(tree)), outcomes(define(source))


def lambda_round_trip(random):
    source = f"main = {Sources(random).lambda_()}"
    original = define(source)
    return source, outcomes(to_function(from_function(original))), outcomes(original)


COMPARISONS = [python_shaped_tree, statements_within_expressions, lambda_round_trip]
