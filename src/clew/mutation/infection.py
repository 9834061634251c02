"""Find the tests in which a change to a condition would send no branch another way. They need not be run with it.

One run of the suite works out, at each `if` and `while`, what every changed form of the condition would have given,
as in Just, Ernst and Fraser, "Efficient Mutation Analysis by Propagating and Partitioning Infected Execution States"
(2014). A mistake here costs only time, as a survivor still has to pass the whole suite.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable

from clew.mutation.changes import Change
from clew.mutation.lab import Lab
from clew.mutation.loading import COMPARE
from clew.mutation.operators import Source

_EFFECTS = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)


def _is_pure(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("len" | "isinstance" | "callable" | "type")):
            return True
    return not isinstance(node, _EFFECTS)


class Infection:
    def __init__(self, lab: Lab, changes: Iterable[tuple[Source, Change]], tests: Collection[str]) -> None:
        self._numbers: dict[Change, int] = {}
        forms: dict[Change, list[str]] = defaultdict(list)
        for source, change in changes:
            if whole := source.condition_around(change):
                around = source.text.between(whole.start, change.start), source.text.between(change.end, whole.end)
                form = ast.parse(f"({change.replacement.join(around)})", mode="eval")
                if all(map(_is_pure, ast.walk(form))):
                    self._numbers[change] = len(self._numbers)
                    forms[whole].append(f"({self._numbers[change]}, lambda: {ast.unparse(form)})")
        probes = [
            whole._replace(replacement=f"{COMPARE}(({whole.replacement}), {', '.join(its)})")
            for whole, its in forms.items()
        ]
        outcomes = lab.run(probes, tests, is_cold=True, most_failures=len(tests)) if probes else {}
        self._differing = {test: each.differing for test, each in outcomes.items() if each.passed and each.is_changed}

    def may_matter(self, change: Change, test: str) -> bool:
        return (
            change not in self._numbers or test not in self._differing or self._numbers[change] in self._differing[test]
        )
