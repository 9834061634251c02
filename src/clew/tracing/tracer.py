"""Drive the engine, and make a `Recording` of what it has written."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, MappingProxyType
from typing import Any, Self

from clew.errors import ClewError
from clew.tracing import engine, linking
from clew.tracing.cache import Cache
from clew.tracing.engine import Mark, original_of
from clew.tracing.instrumenter import Options, WatchedLine, instrument
from clew.tracing.isolation import isolate
from clew.tracing.models.plans import stands_for, state
from clew.tracing.policy import Policy, Traced
from clew.tracing.recording import Assumption, Ending, Recording, Watched, Watchpoint, Write
from clew.tracing.recording.graph import FoldedGraph, Folding, Graph, Keeping, Sink, unpacked
from clew.tracing.recording.values import Captured
from clew.tracing.secrets import environment_texts, keyed_texts
from clew.tracing.summary import Summary

_CUT_OFF = "an object held too much to read whole, so changes deep inside it may be missing"
_NO_MARK = Mark()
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
        self._question = sink.overflow if isinstance(sink, Keeping) else sink
        self._keeps = isinstance(sink, Keeping)
        self._watchpoints = watchpoints
        self._cache = Cache()
        self._prepared: dict[int, tuple[CodeType, CodeType]] = {}
        self._texts: dict[str, bytes] = {}
        self._assumed: list[tuple[int, int, str]] = []
        self._keyed_texts: dict[str, str] = {}
        self._environment = environment_texts() if self._keeps else {}
        self._so_far = Recording(FoldedGraph(self._question, {}), linking.places)

    def __enter__(self) -> Self:
        if self.is_running():
            raise RuntimeError("clew is already tracing")
        isolate()
        linking.take_executed()
        engine.start(
            self.policy.settings.memory << 20,
            self._keeps,
            *self._question,
            tuple(each.hit for each in self._watchpoints),
            prepare=self._prepare_module,
            adopt=self._adopt,
            model_of=self.policy.models.of,
            kind_of=self.policy.kind_of,
            stands_for=stands_for,
            secrets_in=lambda container: self._keyed_texts.update(keyed_texts(container)),
            spawned=state("threads"),
            returned=state("results"),
            assumptions=self._assumed,
            cut_off=_CUT_OFF,
        )
        SourceFileLoader.path_stats = lambda loader, path: self._path_stats(loader, path)  # type: ignore[method-assign, assignment]
        return self

    def _path_stats(self, loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
        """Keep an import of a source from using `__pycache__`, which misses an edit in the second of the last one."""
        is_import = sys._getframe(2).f_code.co_name == "get_code"
        if is_import and self.unseen(self.policy.sources.__contains__, path):
            raise OSError
        return _PATH_STATS(loader, path)

    def __exit__(self, *exception: object) -> None:
        SourceFileLoader.path_stats = _PATH_STATS  # type: ignore[method-assign]
        engine.stop()
        self._cache.prune()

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
        if source is None or options.watched:
            made = instrument(code, options)
        else:
            made = self._cache.get(code, options, lambda: instrument(code, options))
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
        return ready

    def _adopt(self, function: FunctionType) -> None:
        """A function that was made from text has no lines to show."""
        if self.policy.traces_generated(function):
            code, fields, inner = instrument(function.__code__, Options())
            summary = Summary._make(fields)
            hidden = (code, tuple(summary._replace(sites=[()] * len(summary.sites), lines={})), inner)
            if not inner:
                function.__code__ = linking.link(function.__code__, hidden, self.policy.models.of_instruction)

    def prepare(self, code: CodeType, source: bytes | None = None) -> CodeType:
        """Return code instrumented and ready to run, wherever it is from. Given its file's source, that is cached."""
        return self.unseen(lambda: self._instrumented(code, self.policy.of_code(code, source)))

    @contextmanager
    def tracing_existing_functions(self, also_of: str = "") -> Iterator[None]:
        """Trace the functions that the sources and one more file have defined. Afterwards leave none traced."""
        is_traced = {also_of: True}
        prepared: dict[int, CodeType] = {}
        try:
            for function in _functions():
                code, filename = function.__code__, function.__code__.co_filename
                if filename not in is_traced:
                    is_traced[filename] = os.path.isfile(filename) and filename in self.policy.sources
                if is_traced[filename] and original_of(code) is code:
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

    def _graph(self, marks: Sequence[Mark], whole: bool) -> tuple[Graph | FoldedGraph, Captured]:
        if found := whole and engine.whole_graph():
            arena, site_count, nodes, values, secrets = found
            keyed = ((0, text, key) for text, key in self._keyed_texts.items())
            environment = self._environment | environment_texts()
            return Graph(arena, site_count), Captured(unpacked(nodes), values, (*secrets, *keyed), environment)
        if self._question.forward:
            return FoldedGraph(self._question, {}, unpacked(engine.folded_affected())), Captured()
        slices = {mark.node: unpacked(engine.folded_slice(mark)) for mark in marks if mark}
        return FoldedGraph(self._question, slices), Captured()

    def _sources_and_assumptions(self) -> Recording:
        """These only grow, and a test run takes many recordings, so they are copied only when they have."""
        if self._so_far.texts != self._texts or len(self._so_far.assumptions) < len(self._assumed):
            assumptions = {site: Assumption(at, text) for site, at, text in list(self._assumed)}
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
            graph, captured = self._graph(marks, whole)
        except MemoryError:
            raise ClewError("ran out of memory while tracing, so there is no slice") from None
        found = (Watched(mark.node, bool(hit), hits) for mark, hit, hits in watched)
        return self._sources_and_assumptions()._replace(
            graph=graph,
            captured=captured,
            executed=MappingProxyType(linking.take_executed() if takes_lines else {}),
            ending=ending._replace(node=outcome.node),
            variables=MappingProxyType({name: mark.node for name, mark in variables.items()}),
            watched=MappingProxyType(dict(zip(self._watchpoints, found, strict=True))),
            writes=tuple(Write(mark.node, text) for mark, text in writes),
            output=output.node,
            checked=checked.node,
        )
