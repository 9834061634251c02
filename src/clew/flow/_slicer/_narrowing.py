"""What `isinstance` tests say of the variables that they guard."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from clew.flow._dataflow import Body, bits, propagate
from clew.flow._slicer._project import Module
from clew.flow._slicer._things import INPUT, Sort, Thing
from clew.flow._steps import FALSE, TRUE, Role
from clew.flow._syntax import walk
from clew.graph import predecessors, reverse_postorder
from clew.scopes import Kind

_PLAIN = {"bool", "bytes", "complex", "float", "int", "str"}
_COLLECTIONS = {"dict", "frozenset", "list", "set", "tuple"}
_MOST_GUARDS = 16

_Class = ast.ClassDef | str | None
"""A class of the module, the name of a built-in one, or one that is not known."""


class Guard(NamedTuple):
    """The outcome of a test `isinstance(name, classes)`."""

    name: str
    classes: tuple[_Class, ...]
    holds: bool

    def admits(self, thing: Thing) -> bool:
        answers = [_is_instance(thing, cls) for cls in self.classes]
        return any(answer is not False for answer in answers) if self.holds else not any(answers)


def guards(module: Module, body: Body) -> dict[ast.AST, list[Guard]]:
    """Return for reads of a function's variables the tests that every path has made since it last bound them."""
    steps, scope = body.graph._steps, body.scope
    if scope.kind is not Kind.FUNCTION or "isinstance" not in scope.read:
        return {}
    # A guard is in doubt at the start, and after its variable is bound. Each edge gets a node, which may end the doubt.
    sources: list[list[int]] = [[] for _ in steps.edges]
    gen, kill, flags = [-1] + [0] * (len(sources) - 1), [0] * len(sources), dict[Guard, int]()
    for step, (edges, role, syntax) in enumerate(zip(steps.edges, steps.roles, steps.syntax, strict=True)):
        for target, kind in edges:
            is_decided = role is Role.RUN and kind & (TRUE | FALSE) in (TRUE, FALSE)
            test = syntax.test if isinstance(syntax, ast.Assert) else syntax
            learnt = _implied(module, test, bool(kind & TRUE)) if is_decided else ()
            sources[target].append(len(sources))
            sources.append([step])
            gen.append(0)
            kill.append(sum({flags.setdefault(guard, 1 << len(flags)) for guard in learnt}))
    rebound = scope.written_inside | {node.target.id for node in walk(scope.node) if type(node) is ast.NamedExpr}
    by_name = defaultdict[str, int](int)
    for guard, flag in flags.items():
        by_name[guard.name] |= 0 if guard.name in rebound else flag
    for write in body.writes:
        gen[write.atom.step] |= by_name[write.variable.name]
    doubted, _ = propagate(reverse_postorder(predecessors(sources), [0]), sources, gen, kill)
    sure: dict[ast.AST, int] = {}
    for read in body.reads:
        if read.variable.scope is scope and not read.closure:
            sure[read.site] = sure.get(read.site, by_name[read.variable.name]) & ~doubted[read.atom.step]
    every = list(flags)
    return {site: [every[at] for at in list(bits(mask))[-_MOST_GUARDS:]] for site, mask in sure.items() if mask}


def _implied(module: Module, test: ast.AST, truth: bool) -> Iterator[Guard]:
    """Yield what follows if a test has some outcome."""
    stack = [(test, truth)]
    while stack:
        test, truth = stack.pop()
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                stack.append((operand, not truth))
            case ast.BoolOp(operator, values) if isinstance(operator, ast.And) == truth:
                stack += [(value, truth) for value in values]
            case ast.Call(callee, [ast.Name(name), classes]) if module.named(callee) == "isinstance":
                choices = classes.elts if isinstance(classes, ast.Tuple) else [classes]
                yield Guard(name, tuple(map(module.named, choices)), truth)


def _is_instance(thing: Thing, cls: _Class) -> bool | None:
    """Say whether an object is of a class, or return None if that is not known."""
    if isinstance(cls, str) and cls not in _PLAIN | _COLLECTIONS:
        return None
    if thing.sort is Sort.OPAQUE:  # An input that is a number or a string has no state to follow.
        return False if cls in _PLAIN and thing.detail is INPUT else None
    if thing.sort is Sort.CONTAINER:
        return None if cls is None or cls in _COLLECTIONS else False
    if cls is None or thing.sort is not Sort.INSTANCE or not thing.detail:
        return None
    lineage = thing.detail.detail.routine.module.lineages.get(thing.detail.site)
    return None if lineage is None else cls in lineage
