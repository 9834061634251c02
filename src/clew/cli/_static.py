"""`clew slice --static`: slice a script without running it."""

from pathlib import Path

from clew.cli.target import read_target
from clew.errors import ClewError
from clew.flow import StaticSlice, static_slice


def slice_statically(
    script: str, var: str | None, at: tuple[str, int, str | None] | None, forward: bool, data_only: bool
) -> StaticSlice:
    """Return the lines and the assumptions of a slice by the global `var`, or `at` a file, a line and maybe a name."""
    if (var is None) == (at is None):
        raise ClewError("--static needs either --var NAME or --at FILE:LINE[:NAME]")
    target = read_target(script)
    file, line, name = at or (script, None, None)
    if not _is_named(Path(script), Path(file)):
        raise ClewError(f"a static slice covers one file, {script}, and --at names another, {file}")
    try:
        return static_slice(target.tree, variable=var, line=line, name=name, forward=forward, data_only=data_only)
    except SyntaxError as error:
        raise ClewError.in_source(script, error) from None
    except ClewError as error:
        raise ClewError(f"{script}: {error}") from None


def _is_named(script: Path, file: Path) -> bool:
    """Say whether `file` is the script or, if there is no such file, the end of its path."""
    return file.samefile(script) if file.exists() else script.resolve().parts[-len(file.parts) :] == file.parts
