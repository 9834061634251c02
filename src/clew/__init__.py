"""Follow a value back through a Python program.

    clew.slice_module_at_return("report.py", "total").lines     # {"report.py": [3, 4, 9]}

Beside slicing are the libraries `clew.bytecode`, `clew.expr`, `clew.flow` and `clew.anf`.

PYTEST_DONT_REWRITE: otherwise pytest warns when this package is imported before it loads the plugin.
"""

from clew.errors import ClewError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from clew.slicing import DynamicSlice, RecordedRun, open_recording, slice_function_at_return, slice_module_at_return
else:

    def __getattr__(name):
        # Not at once: the libraries work without the engine, and on versions of Python that it does not know.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import clew.slicing

        return getattr(clew.slicing, name)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext clew`"""
    from clew.cli.magics import load

    load(shell)


def unload_ipython_extension(shell: object) -> None:
    from clew.cli.magics import unload

    unload(shell)


__all__ = [
    "ClewError",
    "DynamicSlice",
    "RecordedRun",
    "open_recording",
    "slice_function_at_return",
    "slice_module_at_return",
]
