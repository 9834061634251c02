"""How a program ends: by a signal, or by an exception that nothing caught."""

import _signal
import _thread
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from clew.tracing import engine
from clew.tracing.recording import Ending

_FATAL = {getattr(_signal, name): name for name in ("SIGTERM", "SIGHUP") if hasattr(_signal, name)}
"""Not SIGBREAK: a handler for that interrupts no call, so Ctrl-Break would no longer end a blocked program."""


class LastWords(int):
    """A handler that answers and then dies by the signal. It equals SIG_DFL, which is what `getsignal` then gives."""

    conclude: Callable[[Ending], object]
    _masks: ClassVar[dict[int, set[int]]] = {}

    def __call__(self, number: int, frame: object) -> None:
        self.withdraw()
        try:
            engine.run_at_bottom(self.conclude, Ending(error=_FATAL[number], status=-number))
        finally:
            _signal.raise_signal(number)

    def stand_in(self, patience: int = 0) -> None:
        """Given some seconds of `patience`, a process that is busy in C for longer dies without a word."""
        for number in _FATAL:
            if _signal.getsignal(number) == _signal.SIG_DFL:
                with suppress(ValueError):  # not in the main thread
                    _signal.signal(number, self)
                    engine.insist(number, patience)
        if hasattr(os, "fork"):
            os.register_at_fork(before=self._hold, after_in_parent=self._release, after_in_child=self._leave_child)

    def _hold(self) -> None:
        """A child forgets a signal that comes while it still has this handler, so none is let through until then."""
        self._masks[_thread.get_ident()] = _signal.pthread_sigmask(_signal.SIG_BLOCK, _FATAL)

    def _release(self) -> None:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, self._masks.pop(_thread.get_ident()))

    def _leave_child(self) -> None:
        self.withdraw()
        self._release()

    def withdraw(self) -> None:
        for number in _FATAL:
            if _signal.getsignal(number) is self:
                _signal.signal(number, _signal.SIG_DFL)


def report_uncaught(error: BaseException) -> int:
    """Do what the interpreter does with an exception that nothing caught, and return the status."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return error.code or 0
        print(error.code, file=sys.stderr)
        return 1
    sys.excepthook(type(error), error, error.__traceback__)
    return 1
