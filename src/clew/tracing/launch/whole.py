"""Run a program as `python SCRIPT` or `python -m MODULE` would, in an interpreter that shows no sign of clew."""

import _signal
import atexit
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from clew.bytecode.flat import decode
from clew.errors import ClewError
from clew.tracing import engine
from clew.tracing.engine import Mark
from clew.tracing.instrumenter import Options
from clew.tracing.launch.endings import LastWords, report_uncaught
from clew.tracing.launch.interest import Interest, Observation
from clew.tracing.launch.program import Program, Surroundings
from clew.tracing.models.names import is_hidden
from clew.tracing.policy import Policy
from clew.tracing.recording import Ending, Origin, Recording
from clew.tracing.recording.graph import Sink
from clew.tracing.settings import read_settings
from clew.tracing.sources import Sources, locate
from clew.tracing.tracer import Tracer

Answer = Callable[[Recording | ClewError], int | None]
"""Is given the run, or why there is none. It may return a status to take the place of the program's."""


class _Run:
    def __init__(self, program: Program, tracer: Tracer, interest: Interest, answer: Answer) -> None:
        self.surroundings = Surroundings(program)
        self._program, self._tracer, self._answer = program, tracer, answer
        self._observation = Observation(interest, tracer)
        self._process = os.getpid()
        self._outcome = Mark()
        self._main_file = ""

    def _entry(self) -> tuple[Any, object]:
        """Return what is to be run, with its namespace or its argument."""
        code, source = self._program.compile()  # a module too, so that a mistake in it is told before anything runs
        self._main_file = code.co_filename
        if self._program.is_module:
            return __import__("runpy")._run_module_as_main, self._program.target
        namespace = self.surroundings.namespace
        namespace.update(__file__=code.co_filename, __loader__=SourceFileLoader("__main__", code.co_filename))
        return self._tracer.prepare(code, source), namespace

    def run(self) -> int:
        """Run the program to the point where the interpreter would be torn down."""
        work, argument = self._entry()
        last_words, error, ending = LastWords(_signal.SIG_DFL), None, Ending()
        last_words.conclude = self._conclude
        last_words.stand_in()
        with self._observation.listening():
            try:
                engine.run_at_bottom(work, argument)
            except BaseException as raised:
                error = raised.with_traceback(raised.__traceback__ and raised.__traceback__.tb_next)
            if error is not None:
                self._outcome = self._tracer.take_outcome() | self._tracer.read(error)
                raised_at = engine.unseen(tuple, _raising_instructions(error))
                is_uncaught = not isinstance(error, SystemExit)
                ending = Ending(0, type(error).__name__, report_uncaught(error), raised_at, is_uncaught)
            if "threading" in sys.modules:
                engine.run_at_bottom(lambda threading: threading._shutdown(), sys.modules["threading"])
            atexit._run_exitfuncs()
        last_words.withdraw()
        del last_words.conclude  # or the hook for forks would keep the program's globals alive
        status = self._conclude(ending)
        if status is None and isinstance(error, KeyboardInterrupt):
            sys.excepthook = lambda *shown_already: None
            raise KeyboardInterrupt  # the interpreter then dies by the signal, which is what a shell looks for
        return ending.status if status is None else status

    def _conclude(self, ending: Ending) -> int | None:
        """Answer with clew's modules in place, and then put back the program's, for its finalisers."""
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with suppress(AttributeError, OSError, ValueError, RuntimeError):
                stream.flush()  # type: ignore[union-attr]
        if os.getpid() != self._process:  # a child that the program forked, and that has come to the same end
            return None
        self.surroundings.stop_threads()
        with self.surroundings.swapped():
            run: Recording | ClewError
            try:
                run = self._observation.recording(self.surroundings.namespace, self._outcome, ending)
                run = run._replace(origin=Origin(main_file=self._main_file))
            except ClewError as error:
                run = error
            self._tracer.__exit__()
            return self._answer(run)


def record_program(
    program: Program, answer: Answer, interest: Interest, sink: Sink, sources: Iterable[str], memory: int | None
) -> int:
    """Run the program, and return the status to exit with. The process is the program's from here on.

    The recording goes to `answer`, as a program that is ended by a signal never returns.
    """
    settings = read_settings(os.getcwd())
    settings = settings._replace(memory=memory or settings.memory)
    traced = Sources([os.getcwd(), program.directory], (), settings.untraced)
    options = Options(values=interest.values, arguments=interest.values and interest.variables is None)
    tracer = Tracer(Policy(traced, settings, lambda _: options), sink, interest.watchpoints)
    run = _Run(program, tracer, interest, answer)
    with tracer:
        run.surroundings.swap()
        traced.add([os.path.realpath(program.main_file()), *(path for source in sources for path in locate(source))])
        traced.add(program.package())
        return run.run()


def _raising_instructions(error: BaseException) -> Iterator[tuple[CodeType, int]]:
    """Yield the traced instructions that the exception passed through, in the original code."""
    traceback, seen = error.__traceback__, set()
    while traceback:
        code, offset = traceback.tb_frame.f_code, traceback.tb_lasti
        original = engine.original_of(code)
        if original is not code and not is_hidden(code) and (id(code), offset) not in seen:
            seen.add((id(code), offset))
            position = list(code.co_positions())[offset // 2]
            starts = (each.offset for each in decode(original).instructions if each.position == position)
            yield from ((original, start) for start in list(starts)[-1:])
        traceback = traceback.tb_next
