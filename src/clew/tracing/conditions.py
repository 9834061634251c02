"""Ask the condition of `--when`, in the frame that is running the watched line."""

import sys
from collections.abc import Sequence

from clew.tracing.recording import Watchpoint


class Conditions:
    def __init__(self, watchpoints: Sequence[Watchpoint]) -> None:
        self._watchpoints = watchpoints
        self._codes = [each.when and compile(each.when.strip(), "<--when>", "eval") for each in watchpoints]
        self.errors = [""] * len(watchpoints)
        """For each, the kind of the last exception that it raised. That counts as false."""

    def holds(self, number: int, value: object) -> bool:
        """The engine calls this from the frame. `value` is that of the watched name, which may not be set yet."""
        frame, name, code = sys._getframe(1), self._watchpoints[number].name, self._codes[number]
        assert code
        try:
            return bool(eval(code, {**frame.f_globals, **frame.f_locals, **({name: value} if name else {})}))
        except Exception as error:
            is_unbound = type(error) is NameError  # any other message may quote a secret
            self.errors[number] = f"NameError: {error}" if is_unbound else type(error).__name__
            return False
