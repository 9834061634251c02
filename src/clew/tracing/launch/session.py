"""Trace an interactive session, whose cells are compiled from text, and take recordings of it as it goes."""

import linecache
import os
from collections import defaultdict
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any, ClassVar

from clew.tracing.engine import Mark
from clew.tracing.instrumenter import Options
from clew.tracing.parts import Part, read_part
from clew.tracing.policy import Policy, Traced
from clew.tracing.recording import Places, Recording
from clew.tracing.recording.graph import Keeping
from clew.tracing.recording.outlines import Outline, outline_of
from clew.tracing.settings import read_settings
from clew.tracing.sources import Sources
from clew.tracing.tracer import Tracer

_OWN_MAGICS = frozenset(("why", "slice", "load_ext", "reload_ext", "unload_ext"))


def _changes_no_variable(code: CodeType) -> bool:
    """Whether it is a `!command` or one of clew's magics. Those see every variable, and would tie them together."""
    is_own = code.co_names == ("get_ipython", "run_line_magic") and code.co_consts[0] in _OWN_MAGICS
    return is_own or code.co_names == ("get_ipython", "system")


class _Cells(Policy):
    """A cell is not cached on disk: it is seldom run in two sessions, and each of its statements is compiled apart."""

    def __init__(self, cell_name: Callable[[str], str | None]) -> None:
        settings = read_settings(os.getcwd())
        super().__init__(Sources([os.getcwd()], (), settings.untraced), settings, lambda filename: Options(values=True))
        self.texts: dict[str, bytes] = {}
        self.names: dict[str, str] = {}
        self._cell_name = cell_name

    def of_module(self, code: CodeType, namespace: Any) -> Traced | None:
        if not (name := self._cell_name(code.co_filename)):
            return super().of_module(code, namespace)
        if _changes_no_variable(code):
            return None
        self.names[code.co_filename] = name
        self.texts[code.co_filename] = "".join(linecache.getlines(code.co_filename)).encode(errors="replace")
        return self.of_code(code, None)


class Session:
    """Traces from when it is made until `stop`. `cell_name` gives what to call a file of code, if that is a cell."""

    current: ClassVar["Session | None"] = None

    def __init__(self, cell_name: Callable[[str], str | None]) -> None:
        self.home = os.getcwd()
        self._policy = _Cells(cell_name)
        self._executed: dict[str, set[int]] = defaultdict(set)
        self._renamed: dict[int, Outline] = {}
        self._tracer = Tracer(self._policy, Keeping(None)).__enter__()
        Session.current = self

    def prepare(self, code: CodeType) -> CodeType:
        """Return a cell's code ready to run, where that is not by `exec`."""
        traced = self._tracer.unseen(self._policy.of_module, code, None)
        return self._tracer.prepare(code) if traced else code

    def stop(self) -> None:
        Session.current = None
        self._tracer.__exit__()

    def recording(
        self, namespace: dict[str, Any], variables: Collection[str], outcome: Mark | None = None
    ) -> Recording:
        parts = [part for each in map(Part.parse, variables) for part in (Part(each.name), each)]
        marks = {part.key: mark for part in parts if (mark := read_part(namespace, part)) is not None}
        recording = self._tracer.recording(outcome or Mark(), variables=marks)
        for path, lines in recording.executed.items():
            self._executed[path] |= lines
        names, texts = self._policy.names, {**recording.texts, **self._policy.texts}
        places = Places()
        for site, (code, halves) in recording.places.in_files(texts.__contains__):
            if id(code) not in self._renamed:
                self._renamed[id(code)] = outline_of(code)._replace(
                    co_filename=names.get(code.co_filename, code.co_filename)
                )
            places.add(site, self._renamed[id(code)], [halves])
        return recording._replace(
            places=places,
            texts={names.get(path, path): text for path, text in texts.items()},
            executed={names.get(path, path): set(lines) for path, lines in self._executed.items()},
        )

    def record_call(self, call: Callable[[], object]) -> Recording:
        """The value comes back to the step of the cell that asked."""
        value = call()
        return self.recording({}, (), self._tracer.current()[1] | self._tracer.read(value))
