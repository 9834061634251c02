"""`%why` and `%slice`, for IPython and Jupyter. They follow values through the cells after `%load_ext clew`."""

import sys
from collections.abc import Callable
from typing import Any

from clew.errors import ClewError
from clew.report.slice.sliced import from_dynamic
from clew.report.slice.text import as_text
from clew.report.terminal import wants_colour
from clew.report.why.answers import chain_answer
from clew.slicing.criteria import Focus, Variable
from clew.slicing.result import slice_behind
from clew.tracing import Tracer
from clew.tracing.launch.session import Session
from clew.tracing.parts import Part
from clew.tracing.recording import Origin

__all__ = ["load", "unload"]


def _why(focus: Focus, has_colour: bool) -> str:
    return chain_answer(focus, None, shows_secrets=False).as_text(has_colour)


def _slice(focus: Focus, has_colour: bool) -> str:
    return as_text(from_dynamic(slice_behind(focus), focus.recording.texts, focus.recording.origin.home), has_colour)


_VIEWS = {"why": (_why, "the chain of causes behind"), "slice": (_slice, "the lines that produced")}


def _magic(shell: Any, session: Session, view: Callable[[Focus, bool], str]) -> Callable[[str], None]:
    from IPython.core.error import UsageError

    def answer(line: str) -> str | ClewError:
        try:
            if (name := Part.parse(line).name) not in shell.user_ns:
                raise ClewError(f"the variable {name!r} is not set")
            recording = session.recording(shell.user_ns, [line])
            focus = Variable(line).focus(recording._replace(origin=Origin(session.home)))
            return view(focus, wants_colour(sys.stdout.isatty() or hasattr(shell, "kernel")))
        except ClewError as error:
            return error

    def magic(line: str) -> None:
        if isinstance(text := Tracer.unseen(answer, line), ClewError):
            raise UsageError(str(text))
        print(text, end="")

    return magic


def load(shell: Any) -> None:
    def cell_name(filename: str) -> str | None:
        found = shell.compile.format_code_name(filename)
        return found and found[1]  # type: ignore[no-any-return]

    session = Session(cell_name)
    run_code = shell.run_code

    def run_traced(code: Any, result: Any = None, *, async_: bool = False) -> Any:
        """A statement that awaits is run by `eval`, which the tracer does not see."""
        return run_code(session.prepare(code) if async_ else code, result, async_=async_)

    shell.run_code = run_traced
    for name, (view, meaning) in _VIEWS.items():
        magic = _magic(shell, session, view)
        magic.__doc__ = f"Show {meaning} a variable, or a part of one: %{name} rows[1].cents"
        shell.register_magic_function(magic, "line", name)


def unload(shell: Any) -> None:
    if Session.current:
        Session.current.stop()
    vars(shell).pop("run_code", None)
    for name in _VIEWS:
        shell.magics_manager.magics["line"].pop(name, None)
