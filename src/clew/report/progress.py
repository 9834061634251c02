"""Say what is taking so long, on standard error if that is a terminal."""

import _imp
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

__all__ = ["working"]

_PATIENCE = 1.0


@contextmanager
def working(task: str) -> Iterator[None]:
    """Show a spinner once the block has taken a while, and clear it afterwards. The program must have ended."""
    if not os.isatty(2) or _imp.lock_held():  # then no other thread can import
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
