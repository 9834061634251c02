"""Adds probes to code, and writes the summaries that they make the engine run.

For `total = price * count`, the summary has one step, which depends on the registers of `price` and `count`, and one
node for the store. The code gains a probe before the multiplication, which hands the engine both operands, in case one
is a list. The store needs no probe of its own: the next one runs it.

`blocks` finds control dependence. `translator` runs `machine` over each block, with the meanings in `variables`,
`objects`, `calls` and `control`. `probes` emits the instructions, and `summary` the words. For checked coverage,
`oracles` and `untaken` add to a summary, from what `deeds` says that each block would do.
"""

from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from clew.bytecode.flat import decode, simplify
from clew.bytecode.versions import Operand
from clew.tracing.instrumenter.deeds import Deeds
from clew.tracing.instrumenter.observers import Capture, Observer, Watch
from clew.tracing.instrumenter.oracles import Arguments, Assertions, SelfChecks
from clew.tracing.instrumenter.summary import Summary
from clew.tracing.instrumenter.translator import Translator
from clew.tracing.instrumenter.untaken import Untaken

__all__ = ["Instrumented", "Options", "Summary", "instrument"]


class Options(NamedTuple):
    """What to add beyond following dependences."""

    line: int | None = None
    """The line to watch."""
    name: str | None = None
    """The one name on that line to watch."""
    forward: bool = False
    """Whether to taint what is watched, rather than gather it."""
    values: bool = False
    """Whether to note values."""
    untraced: tuple[int, ...] = ()
    """Lines that head a function or class which is to be left as it is."""
    assertions: bool = False
    """Whether this is test code, whose assertions are oracles."""
    oracles: tuple[str, ...] = ()
    """The qualified names of functions that check their arguments."""
    untaken: bool = False
    """Whether what a branch passes over depends on it. An `assert` outside test code then decides nothing."""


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
    observers: list[Observer] = []
    within = options
    if options.line:
        watch = Watch(flat, options.line, options.name, options.forward)
        observers.append(watch)
        if watch.watched:  # a lambda or comprehension on the line is part of its execution, not another one
            within = options._replace(line=None)
    if options.values:
        observers.append(Capture())
    inner = {
        index: instrument(each, within if each.co_name.startswith("<") else options)
        for index, each in enumerate(code.co_consts)
        if isinstance(each, CodeType) and not _is_marked(each, options.untraced)
    }
    translator = Translator(flat, observers)
    if flat.qualname in options.oracles:
        observers.append(Arguments())
    if (options.assertions or options.untaken) and len(translator.blocks.all) > 1:
        known = (flat, translator.blocks, Deeds(flat, translator.blocks))
        observers.append(Assertions(*known) if options.assertions else SelfChecks(flat))
        observers += [Untaken(*known)] if options.untaken else []
    instrumented, summary = translator.translate()
    return instrumented, tuple(summary), inner
