"""What the choice and ranking of suspects need to know of a file's source."""

import ast
from collections import defaultdict
from typing import NamedTuple

from clew.checked.results import numbers
from clew.checked.rules import Rules
from clew.slicing.masking import masked


class Place(NamedTuple):
    source: str
    function: str


def _span(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or 0) + 1)


def _constants(tree: ast.Module) -> dict[str, range]:
    assignments = (each for each in tree.body if isinstance(each, ast.Assign | ast.AnnAssign))
    return {
        target.id: _span(each)
        for each in assignments
        for target in (each.targets if isinstance(each, ast.Assign) else [each.target])
        if isinstance(target, ast.Name)
    }


class Outline:
    def __init__(self, text: str, shows_secrets: bool) -> None:
        rules, owners = Rules(tree := ast.parse(text)), dict[int, str]()
        self.starts: dict[int, int] = {}
        """For each later line of a string, its first. Only that one is ever seen to run."""
        self.named: dict[int, list[range]] = defaultdict(list)
        """For each line, those of the module's constants that it names."""
        self.guards: dict[int, int] = {}
        """For each line, that of the innermost `if` or `while` around it."""
        constants = _constants(tree)
        inert = {line for first in rules.inert for line in numbers(rules.own_lines.get(first, 1 << first))}
        for node in ast.walk(tree):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    name = f"{owners[node.lineno]}.{node.name}" if node.lineno in owners else node.name
                    owners |= dict.fromkeys(_span(node), name)
                case ast.If(body=body) | ast.While(body=body):
                    self.guards |= dict.fromkeys(range(body[0].lineno, _span(node).stop), node.lineno)
                case ast.ExceptHandler():  # even with nothing in it, it decides what gets through
                    inert.discard(node.lineno)
                case ast.Name(name, ast.Load()) if name in constants:
                    self.named[node.lineno].append(constants[name])
                case ast.Constant() | ast.JoinedStr() if node.lineno not in inert and node.lineno not in self.starts:
                    self.starts |= dict.fromkeys(_span(node)[1:], node.lineno)
        lines = enumerate((text if shows_secrets else masked(text)).split("\n") if text else (), 1)
        self.places = {
            at: Place(line.strip(), owners.get(at, ""))
            for at, line in lines
            if (at not in inert or "=" in line) and line.strip(" \t()[]{},'\"")[:1] not in "#"
        }
        """Of each line that is more than a declaration, a comment or brackets. A `def` with defaults is."""
