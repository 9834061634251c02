"""Find the tests in which a change would make no difference, even where it is. Screening passes over them.

One run of the suite works out, at each `if` and `while`, what every changed form of the condition would have given. It
also sees whether a variable that is to be replaced by None has that value already. This follows Just, Ernst and
Fraser, "Efficient Mutation Analysis by Propagating and Partitioning Infected Execution States" (2014).
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping

from clew.mutation.changes import Change
from clew.mutation.loading import COMPARE, COMPARE_WITH_NONE
from clew.mutation.operators import Source
from clew.mutation.trials import Outcome

_EFFECTS = (ast.Call, ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)


def _parsed(text: str) -> ast.expr:
    return ast.parse(f"({text})", mode="eval").body


def _seems_pure(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("len" | "isinstance" | "callable" | "type")):
            return True
    return not isinstance(node, _EFFECTS)


class Infection:
    """The suite is to be run with the `probes`, and its outcomes given to `learn`."""

    def __init__(self, changes: Iterable[tuple[Source, Change]]) -> None:
        self._numbers: dict[Change, int] = {}
        self._differing: dict[str, frozenset[int]] = {}
        forms: dict[Change, list[str]] = defaultdict(list)
        self.probes: list[Change] = []
        for number, (source, change) in enumerate(changes):
            old = source.text.between(change.start, change.end)
            if whole := source.condition_around(change):
                around = source.text.between(whole.start, change.start), source.text.between(change.end, whole.end)
                if all(map(_seems_pure, ast.walk(form := _parsed(change.replacement.join(around))))):
                    self._numbers[change] = number
                    forms[whole].append(f"({number}, lambda: {ast.unparse(form)})")
            elif change.function and change.replacement == "None" and old.isidentifier():
                self._numbers[change] = number
                self.probes.append(change._replace(replacement=f"{COMPARE_WITH_NONE}({old}, {number})"))
        self.probes += [
            whole._replace(replacement=f"{COMPARE}(({whole.replacement}), {', '.join(its)})")
            for whole, its in forms.items()
        ]

    def learn(self, outcomes: Mapping[str, Outcome]) -> None:
        self._differing = {
            test: frozenset(each.differing) for test, each in outcomes.items() if each.passed and each.is_changed
        }

    def is_likely_to_matter(self, change: Change, test: str) -> bool:
        return (
            change not in self._numbers or test not in self._differing or self._numbers[change] in self._differing[test]
        )
