"""Say what is taking so long, on standard error if that is a terminal."""

import _imp
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic

from clew.errors import ClewError
from clew.report.terminal import is_terminal

__all__ = ["Counter", "working"]

_PATIENCE = 1.0
_PAUSE = 0.25


class Counter:
    """Says how much has been recorded, while the program runs. It leaves the cursor where the program had it."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._due = monotonic() + _PATIENCE
        self._is_shown = False

    def show(self, nodes: int, size: int) -> None:
        if monotonic() >= self._due:
            self._due, self._is_shown = monotonic() + _PAUSE, True
            count = f"clew: recorded {nodes / 1e6:,.0f} million steps in {size / 1e6:,.0f} MB"
            with suppress(ClewError):  # wrapping is off meanwhile, so that the screen cannot scroll
                self._write(f"\x1b7\x1b[?7l\x1b[K{count}\x1b[?7h\x1b8")

    def clear(self) -> None:
        """Give the line back."""
        if self._is_shown:
            self._is_shown = False
            with suppress(ClewError):
                self._write("\x1b[K")


@contextmanager
def working(task: str) -> Iterator[None]:
    """Show a spinner once the block has taken a while, and clear it afterwards. The program must have ended."""
    if not is_terminal(2) or _imp.lock_held():  # then no other thread can import
        yield
        return
    from threading import Timer

    def show() -> None:
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        # The program may have replaced `sys.stderr`, and may have left a line unfinished, which a spinner would erase.
        console = Console(file=errors)
        console.line()
        columns = SpinnerColumn(), TextColumn("clew: {task.description}", markup=False), TimeElapsedColumn()
        progress = Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
        progress.add_task(task, total=None)
        shown.enter_context(progress)

    with open(2, "w", errors="replace", closefd=False) as errors, ExitStack() as shown:
        timer = Timer(_PATIENCE, show)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
