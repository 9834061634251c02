"""Adds probes to code, and writes the summaries that they make the engine run.

For `total = price * count`, the summary has one step, which depends on the registers of `price` and `count`, and one
node for the store. The code gains a probe before the multiplication, where the engine looks at both operands in case
one is a list. The store needs no probe of its own: the next one runs it.

`blocks` finds control dependence. `translator` runs `machine` over each block, with a function of `meanings` for each
instruction, and `probes` emits the instructions. `observers` add to a summary. `checking` has those for checked
coverage, some of which go by what `block_effects` says that each block would do.
"""

from collections.abc import Iterable
from types import CodeType
from typing import NamedTuple

from clew.bytecode.flat import FlatCode, decode, simplify
from clew.bytecode.versions import Operand
from clew.tracing.instrumenter.facts import CodeFacts
from clew.tracing.instrumenter.observers.base import Observer
from clew.tracing.instrumenter.observers.capture import Capture
from clew.tracing.instrumenter.observers.secrets import Secrets
from clew.tracing.instrumenter.observers.watch import Watch, WatchedLine
from clew.tracing.instrumenter.translator import Translator

__all__ = ["Instrumented", "Instrumenter", "Options", "WatchedLine", "instrument"]


class Options(NamedTuple):
    """What to add beyond following dependences."""

    watched: tuple[WatchedLine, ...] = ()
    values: bool = False
    """Whether to capture values, and mark those that are secret."""
    arguments: bool = False
    """Whether to capture all that a line hands on too, for a recording that may be asked about any line."""
    untraced: tuple[int, ...] = ()
    """Lines that head a function or class which is to be left as it is."""

    # The rest are heeded only by `checking`.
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


class Instrumenter:
    def __init__(self, options: Options) -> None:
        self.options = options

    def rearranging(self, flat: FlatCode, is_watched: bool) -> Iterable[Observer]:
        """Return further observers, which may change the code before it is split into blocks."""
        return ()

    def observing(self, facts: CodeFacts) -> Iterable[Observer]:
        """Return further observers, which need to know the blocks."""
        return ()

    def instrument(self, code: CodeType) -> Instrumented:
        options, flat = self.options, decode(code)
        seconds = simplify(flat, owning=False)  # or reference counts would differ
        for second in seconds:
            second.offset += second.op.operand is Operand.LOCAL  # so that `a, b = ...` is two sites on every version
        watches = {line: Watch(flat, line) for line in options.watched}
        observers: list[Observer] = [watch for watch in watches.values() if watch.instructions]
        # A lambda or comprehension on a watched line is part of its execution, not another one.
        unmet = tuple(line for line, watch in watches.items() if not watch.instructions)
        within = type(self)(options._replace(watched=unmet)) if observers else self
        inner = {
            index: (within if each.co_name.startswith("<") else self).instrument(each)
            for index, each in enumerate(code.co_consts)
            if isinstance(each, CodeType) and not _is_marked(each, options.untraced)
        }
        rearranging = [*self.rearranging(flat, is_watched=bool(observers))]
        observers += [Secrets(), Capture(options.arguments)] if options.values else []
        facts = CodeFacts(flat)
        translator = Translator(facts, [*observers, *rearranging, *self.observing(facts)], options.hidden)
        instrumented, summary = translator.translate({*seconds})
        return instrumented, tuple(summary), inner


def instrument(code: CodeType, options: Options) -> Instrumented:
    """Instrument a code object and those within it. The result can be marshalled."""
    return Instrumenter(options).instrument(code)
