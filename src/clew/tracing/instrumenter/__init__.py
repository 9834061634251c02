"""Adds probes to code, and writes the summaries that they make the engine run.

For `total = price * count`, the summary has one step, which depends on the registers of `price` and `count`, and one
node for the store. The code gains a probe before the multiplication, where the engine looks at both operands in case
one is a list. The store needs no probe of its own: the next one runs it.

`blocks` finds control dependence. `translator` runs `machine` over each block, with a function of `meanings` for each
instruction, and `probes` emits the instructions. `observers` add to a summary, some of them from what `block_effects`
says that each block would do.
"""

from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from clew.bytecode.flat import decode, simplify
from clew.bytecode.versions import Action, Operand
from clew.tracing.instrumenter.block_effects import BlockEffects
from clew.tracing.instrumenter.observers.assertions import (
    Arguments,
    Assertions,
    LibraryAssertions,
    Messages,
    SelfChecks,
    can_fail,
)
from clew.tracing.instrumenter.observers.base import Observer
from clew.tracing.instrumenter.observers.branches import Branches
from clew.tracing.instrumenter.observers.capture import Capture
from clew.tracing.instrumenter.observers.explanations import Explanations, has_explanations
from clew.tracing.instrumenter.observers.secrets import Secrets
from clew.tracing.instrumenter.observers.untaken import Untaken, may_skip_attributes
from clew.tracing.instrumenter.observers.watch import Watch, WatchedLine
from clew.tracing.instrumenter.translator import Translator

__all__ = ["Instrumented", "Options", "WatchedLine", "instrument"]


class Options(NamedTuple):
    """What to add beyond following dependences."""

    watched: tuple[WatchedLine, ...] = ()
    values: bool = False
    """Whether to capture values, and mark those that are secret."""
    arguments: bool = False
    """Whether to capture all that a line hands on too, for a recording that may be asked about any line."""
    untraced: tuple[int, ...] = ()
    """Lines that head a function or class which is to be left as it is."""
    assertions: bool = False
    """Whether this is test code, whose assertions are oracles."""
    oracles: tuple[str, ...] = ()
    """The qualified names of functions that check their arguments."""
    untaken: bool = False
    """Whether what a branch passes over depends on it. An `assert` outside test code then decides nothing."""
    hidden: bool = False
    """Whether this is a library's code, which carries dependences and has no lines to show."""
    failing: tuple[str, ...] | None = None
    """Unless this is None, a library's assertions are oracles. It has those of its names that may fail a test."""
    branches: bool = False
    """Whether to tell which way each branch goes."""


Instrumented = tuple[CodeType, tuple[object, ...], dict[int, "Instrumented"]]
"""Code that still lacks its program and has its original code constants; its summary; the same for those constants."""


def _is_marked(code: CodeType, lines: tuple[int, ...]) -> bool:
    if not lines or code.co_name.startswith("<"):
        return False
    body = min((line for _, _, line in code.co_lines() if line and line > code.co_firstlineno), default=0)
    return any(line == code.co_firstlineno or code.co_firstlineno < line < body for line in lines)


def instrument(code: CodeType, options: Options) -> Instrumented:
    """Instrument a code object and those within it. The result can be marshalled."""
    flat = decode(code)
    simplify(flat, owning=False)  # or reference counts would differ
    for first, second in pairwise(flat.instructions):  # so that `a, b = ...` is two sites on every version
        second.offset += first.offset == second.offset and second.op.operand is Operand.LOCAL
    watches = {line: Watch(flat, line) for line in options.watched}
    observers: list[Observer] = [watch for watch in watches.values() if watch.instructions]
    # A lambda or comprehension on a watched line is part of its execution, not another one.
    within = options._replace(watched=tuple(line for line, watch in watches.items() if not watch.instructions))
    if options.assertions and has_explanations(flat) and not observers:
        observers.append(Explanations(flat))
    if options.values:
        observers += [Secrets(), Capture(options.arguments)]
    inner = {
        index: instrument(each, within if each.co_name.startswith("<") else options)
        for index, each in enumerate(code.co_consts)
        if isinstance(each, CodeType) and not _is_marked(each, options.untraced)
    }
    if options.branches:
        observers.append(Branches(flat))
    translator = Translator(flat, observers, options.hidden)
    if flat.qualname in options.oracles:
        observers.append(Arguments())
    is_plain = len(translator.blocks.all) == 1 and flat.instructions[-1].op.action is not Action.RAISE
    if (options.assertions or options.untaken) and not is_plain:
        known = (flat, translator.blocks, BlockEffects(translator.facts))
        observers += [Assertions(*known)] if options.assertions else [Messages(known[2]), SelfChecks(flat)]
        observers += [Untaken(*known)] if options.untaken else []
    if options.failing is not None and not is_plain:
        may_fail, may_skip = options.failing or can_fail(flat), may_skip_attributes(translator.blocks)
        if may_fail or may_skip:
            known = (flat, translator.blocks, BlockEffects(translator.facts))
            observers += [LibraryAssertions(*known, options.failing)] if may_fail else []
            observers += [Untaken(*known, is_library=True)] if may_skip else []
    instrumented, summary = translator.translate()
    return instrumented, tuple(summary), inner
