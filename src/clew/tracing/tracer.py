"""Drive the engine, and make a `Recording` of what it has written."""

import gc
import os
import sys
from _weakref import ref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from types import CodeType, FunctionType, MappingProxyType
from typing import Any, Self

from clew.errors import ClewError
from clew.tracing import engine, linking
from clew.tracing.cache import Cache
from clew.tracing.conditions import Conditions
from clew.tracing.engine import Mark, original_of
from clew.tracing.instrumenter import Options, WatchedLine
from clew.tracing.isolation import isolate, with_plain_builtins
from clew.tracing.literals import code_of_literal
from clew.tracing.models.plans import imports, stands_for, state
from clew.tracing.policy import Policy, Traced
from clew.tracing.recording import Assumption, Ending, Recording, Watched, Watchpoint, Write
from clew.tracing.recording.graph import FoldedGraph, Folding, Keeping, Sink, unpacked
from clew.tracing.sources import is_compiled_since_edit

_CUT_OFF = "an object held too much to read whole, so changes deep inside it may be missing"
_NO_MARK = Mark()
_NOTHING_KEPT: dict[str, Any] = dict.fromkeys(("spill", "sketch", "secrets_in", "secret_named"))
_PATH_STATS = SourceFileLoader.path_stats


def _functions() -> Iterator[FunctionType]:
    return (each for each in gc.get_objects() if type(each) is FunctionType)


class Tracer:
    """Traces while it is entered. There can be only one at a time.

    A `Mark` is a node of the graph so far. These methods find them, and `recording` turns them into a run's value.
    """

    is_running = staticmethod(engine.is_running)
    unseen = staticmethod(engine.unseen)
    read = staticmethod(engine.read)
    current = staticmethod(engine.current)
    expect = staticmethod(engine.expect)
    take_outcome = staticmethod(engine.take_outcome)
    take_checked = staticmethod(engine.take_checked)

    def __init__(self, policy: Policy, sink: Sink = Folding(), watchpoints: Sequence[Watchpoint] = ()) -> None:  # noqa: B008
        self.policy = policy
        self.refusals: list[ClewError] = []
        """Why some modules ran untraced. To raise these at the import would have changed the program."""
        overflow = sink.overflow if isinstance(sink, Keeping) else sink
        self.folds, self.question = overflow is not None, overflow or Folding()
        self.keeper = None
        if isinstance(sink, Keeping):
            from clew.tracing.keeper import Keeper

            self.keeper = Keeper(sink, policy.settings.memory << 20)
        self._conditions = Conditions(watchpoints)
        self._watchpoints = watchpoints
        self._cache, self._hash_of = Cache(), cache(source_hash)
        self._prepared: dict[int, tuple[CodeType, CodeType]] = {}
        self._adopted: list[ref[FunctionType]] = []
        self._texts: dict[str, bytes] = {}
        self._notes: list[tuple[int, int, str]] = []
        """What the engine says of a site: an assumption, or which docstring or default it stands for."""
        self._so_far = Recording(FoldedGraph(self.question, {}), linking.places)

    def __enter__(self) -> Self:
        if self.is_running():
            raise RuntimeError("clew is already tracing")
        isolate()
        linking.take_executed()
        engine.start(
            self.policy.settings.memory << 20,
            bool(self.keeper),
            self.folds,
            *self.question,
            tuple((each.hit, bool(each.when)) for each in self._watchpoints),
            prepare=with_plain_builtins(self._prepare_module),
            adopt=with_plain_builtins(self._adopt),
            model_of=with_plain_builtins(self.policy.models.of),
            kind_of=with_plain_builtins(self.policy.kinds.of),
            stands_for=stands_for,
            holds=self._conditions.holds,
            spawned=state("threads"),
            returned=state("results"),
            assumptions=self._notes,
            cut_off=_CUT_OFF,
            **(self.keeper.answers if self.keeper else _NOTHING_KEPT),
        )
        SourceFileLoader.path_stats = lambda loader, path: self._path_stats(loader, path)  # type: ignore[method-assign, assignment]
        return self

    def _path_stats(self, loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
        """Keep an import of a source from using a `.pyc` that may be stale. It misses an edit in the same second."""
        is_import = sys._getframe(2).f_code.co_name == "get_code"
        if is_import and self.unseen(lambda: not is_compiled_since_edit(path) and path in self.policy.sources):
            raise OSError
        return _PATH_STATS(loader, path)

    def __exit__(self, *exception: object) -> None:
        SourceFileLoader.path_stats = _PATH_STATS  # type: ignore[method-assign]
        engine.stop()
        for function in filter(None, (each() for each in self._adopted)):
            function.__code__ = original_of(function.__code__)
        self._cache.save()

    def _instrumented(self, code: CodeType, traced: Traced | None) -> CodeType:
        if traced is None:
            return code
        filename, (options, source) = code.co_filename, traced
        watched = (WatchedLine(at, *each[1:3], each.forward) for at, each in enumerate(self._watchpoints))
        options = options._replace(
            watched=tuple(each for each in watched if self._watchpoints[each[0]].is_in(filename))
        )
        if source is not None:
            self._texts[filename] = source
        return self._linked(code, options)

    def _linked(self, code: CodeType, options: Options) -> CodeType:
        make = partial(self.policy.instrument, code, options)
        is_text = code.co_filename.endswith(">") and not code.co_filename.startswith(("<frozen", "<doctest "))
        place = code.co_qualname, code.co_firstlineno
        made = make() if is_text or options.watched else self._cache.get(code.co_filename, options, place, code, make)
        return linking.link(code, made, self.policy.models.of_instruction)

    def _prepare_module(self, code: CodeType, namespace: Any) -> CodeType:
        if id(code) in self._prepared:
            return self._prepared[id(code)][1]
        try:
            ready = self._instrumented(code, self.policy.of_module(code, namespace))
        except ClewError as refusal:
            self.refusals.append(refusal)
            return code
        if ready is not code:
            self._prepared[id(code)] = code, ready
        if not code.co_filename.endswith(">"):
            engine.feed(imports.inputs(code.co_filename, is_traced=ready is not code))
        return ready

    def _adopt(self, function: FunctionType) -> None:
        """Trace a library's function from now on, if the policy says so."""
        if not self.policy.traces_library(function):
            return
        code = function.__code__
        if id(code) not in self._prepared:
            self._prepared[id(code)] = code, self._linked(code, self.policy.of_library(function))
        function.__code__ = self._prepared[id(code)][1]
        self._adopted.append(ref(function))

    def prepare(self, code: CodeType, source: bytes | None = None) -> CodeType:
        """Return code instrumented and ready to run, wherever it is from."""
        return self.unseen(lambda: self._instrumented(code, self.policy.of_code(code, source)))

    @contextmanager
    def tracing_existing_functions(self, beside: FunctionType | None = None) -> Iterator[None]:
        """Trace the functions of the sources, and of one function's file and globals. Afterwards leave none traced."""
        is_traced = {beside.__code__.co_filename: True} if beside else {}
        prepared: dict[int, CodeType] = {}
        try:
            for function in _functions():
                code, filename = function.__code__, function.__code__.co_filename
                if filename not in is_traced:
                    is_traced[filename] = os.path.isfile(filename) and filename in self.policy.sources
                is_neighbour = beside and function.__globals__ is beside.__globals__ and filename != "<string>"
                if (is_traced[filename] or is_neighbour) and original_of(code) is code:
                    if id(code) not in prepared:
                        prepared[id(code)] = self.prepare(code)
                    function.__code__ = prepared[id(code)]
                    self.policy.modules.add(function.__module__)
            yield
        finally:
            for function in _functions():
                if (original := original_of(function.__code__)) is not function.__code__:
                    function.__code__ = original

    def read_variable(self, namespace: dict[str, Any], name: str) -> Mark:
        return engine.read_name(namespace, name) | self.read(namespace[name])

    def _with_graph(self, recording: Recording, marks: Sequence[Mark], whole: bool) -> Recording:
        if self.keeper and (not self.folds or (whole and not self.keeper.cut)):
            tape, notes = self.keeper.so_far()
            return recording._replace(graph=tape, notes=notes)
        if self.question.forward:
            return recording._replace(graph=FoldedGraph(self.question, {}, unpacked(engine.folded_affected())))
        slices = {mark.node: unpacked(engine.folded_slice(mark)) for mark in marks if mark}
        return recording._replace(graph=FoldedGraph(self.question, slices))

    def _place_literal(self, site: int, filename: str, line: int, name: str) -> None:
        if source := self._texts.get(filename):
            make = partial(code_of_literal, source, filename, line, name)
            if found := self._cache.get(filename, "literals", (line, name), self._hash_of(source), make):
                linking.places.add(site, found[0], [found[1]])

    def _sources_and_assumptions(self) -> Recording:
        """These only grow, and a test run takes many recordings, so they are copied only when they have."""
        if self._so_far.texts != self._texts or self._notes:
            assumptions = dict(self._so_far.assumptions)
            while self._notes:
                site, at, text = self._notes.pop(0)
                if text.isidentifier() and (place := linking.places.of(at)):
                    self._place_literal(site, place.code.co_filename, place.code.co_firstlineno, text)
                else:
                    assumptions[site] = Assumption(at, text)
            texts = MappingProxyType(dict(self._texts))
            self._so_far = self._so_far._replace(texts=texts, assumptions=MappingProxyType(assumptions))
        return self._so_far

    def recording(
        self,
        outcome: Mark = _NO_MARK,
        ending: Ending = Ending(),  # noqa: B008
        *,
        variables: Mapping[str, Mark] = MappingProxyType({}),
        writes: Sequence[tuple[Mark, str]] = (),
        output: Mark = _NO_MARK,
        checked: Mark = _NO_MARK,
        whole: bool = True,
        takes_lines: bool = True,
    ) -> Recording:
        """Return the run so far, with the lines that have run since those were last taken.

        Unless the graph is wanted `whole` and the sink has it, there are only the slices of the marks.
        """
        watched = [engine.watched(index) for index in range(len(self._watchpoints))]
        marks = [outcome, output, checked, *variables.values(), *dict(writes), *(each[0] for each in watched)]
        try:
            so_far = self._with_graph(self._sources_and_assumptions(), marks, whole)
        except MemoryError:
            raise ClewError("ran out of memory while tracing, so there is no slice") from None
        cut = self.keeper.cut if self.keeper else ""
        so_far = so_far._replace(executed=MappingProxyType(linking.take_executed() if takes_lines else {}), cut=cut)
        if cut and not self.folds:  # the marks are of nodes past the end
            return so_far._replace(ending=ending._replace(raised_at=()))
        errors = self._conditions.errors
        found = (
            Watched(mark.node, bool(hit), hits, error) for (mark, hit, hits), error in zip(watched, errors, strict=True)
        )
        return so_far._replace(
            ending=ending._replace(node=outcome.node),
            variables=MappingProxyType({name: mark.node for name, mark in variables.items()}),
            watched=MappingProxyType(dict(zip(self._watchpoints, found, strict=True))),
            writes=tuple(Write(mark.node, text) for mark, text in writes),
            output=output.node,
            checked=checked.node,
        )
