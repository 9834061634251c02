"""Instrument for checked coverage, which needs observers that nothing else does."""

from collections.abc import Iterator
from types import CodeType

from clew.bytecode.flat import FlatCode
from clew.bytecode.versions import Action
from clew.tracing.instrumenter import Instrumented, Instrumenter, Options
from clew.tracing.instrumenter.block_effects import BlockEffects
from clew.tracing.instrumenter.facts import CodeFacts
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
from clew.tracing.instrumenter.observers.explanations import Explanations, has_explanations
from clew.tracing.instrumenter.observers.untaken import Untaken, may_skip_attributes


class _Checking(Instrumenter):
    def rearranging(self, flat: FlatCode, is_watched: bool) -> Iterator[Observer]:
        if self.options.assertions and has_explanations(flat) and not is_watched:
            yield Explanations(flat)
        if self.options.branches:
            yield Branches(flat)

    def observing(self, facts: CodeFacts) -> Iterator[Observer]:
        options = self.options
        if facts.flat.qualname in options.oracles:
            yield Arguments(facts)
        if len(facts.blocks.all) == 1 and not facts.doing(Action.RAISE):
            return
        if options.assertions:
            yield Assertions(facts, effects := BlockEffects(facts))
        elif options.untaken:
            yield from (Messages(facts, effects := BlockEffects(facts)), SelfChecks(facts))
        if options.untaken:
            yield Untaken(facts, effects)
        if options.failing is not None:
            may_fail, may_skip = options.failing or can_fail(facts), may_skip_attributes(facts.blocks)
            if may_fail or may_skip:
                effects = BlockEffects(facts)
            if may_fail:
                yield LibraryAssertions(facts, effects, options.failing)
            if may_skip:
                yield Untaken(facts, effects, is_library=True)


def instrument(code: CodeType, options: Options) -> Instrumented:
    return _Checking(options).instrument(code)
