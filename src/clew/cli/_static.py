"""`clew slice --static`: slice a script without running it."""

import ast
from collections.abc import Sequence

from clew.cli.target import Target, read_target
from clew.errors import ClewError
from clew.flow import static_slice
from clew.report.slice.sliced import Sliced, SlicedFile, shown_path


def slice_statically(
    script: str, var: str | None, at: tuple[str, int, str | None] | None, forward: bool, data_only: bool, home: str
) -> Sliced:
    """Return the slice by the global `var`, or `at` a file, a line and maybe a name."""
    if (var is None) == (at is None):
        raise ClewError("--static needs either --var NAME or --at FILE:LINE[:NAME]")
    target = read_target(script)
    file, line, name = at or (None, None, None)
    try:
        found = static_slice(
            target.tree,
            variable=var,
            line=line,
            name=name,
            forward=forward,
            data_only=data_only,
            path=script,
            file=file,
        )
    except SyntaxError as error:
        raise ClewError.in_source(error.filename or script, error) from None
    except ClewError as error:
        raise ClewError(f"{script}: {error}") from None
    others = (_file(read_target(str(path)), lines, home) for path, lines in found.imported.items())
    return Sliced([_file(target, found.lines, home), *others], found.assumptions, is_static=True)


def _file(target: Target, lines: Sequence[int], home: str) -> SlicedFile:
    statements = {node.lineno for node in ast.walk(target.tree) if isinstance(node, ast.stmt)}
    return SlicedFile(shown_path(target.path, home), target.text, lines, sorted(statements.union(lines)), {})
