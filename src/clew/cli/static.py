"""`clew slice --static`: slice a script without running it."""

import ast

from clew.cli.running import Launch
from clew.cli.target import Target, read_target
from clew.errors import ClewError
from clew.flow import StaticSlice, static_slice
from clew.report.slice.sliced import Sliced, SlicedFile, shown_path
from clew.slicing.criteria import Criterion, Line, Variable
from clew.slicing.masking import masked


def sliced_of(launch: Launch) -> Sliced:
    """Return the union of the static slices by each criterion."""
    script = read_target(launch.program.find_main_file() if launch.program.is_module else launch.program.target)
    slices = [_slice_by(criterion, script, launch) for criterion in launch.criteria]
    lines = {script.path: {line for found in slices for line in found.lines}}
    for found in slices:
        for path, more in found.imported.items():
            lines.setdefault(str(path), set()).update(more)
    files = [_file(script if path == script.path else read_target(path), held, launch) for path, held in lines.items()]
    return Sliced(files, list(dict.fromkeys(text for found in slices for text in found.assumptions)), is_static=True)


def _slice_by(criterion: Criterion, script: Target, launch: Launch) -> StaticSlice:
    at = criterion if isinstance(criterion, Line) else None
    try:
        return static_slice(
            script.tree,
            variable=criterion.name if isinstance(criterion, Variable) else None,
            line=at.watchpoint.line if at else None,
            name=at.watchpoint.name if at else None,
            forward=launch.question.forward,
            data_only=launch.question.data_only,
            path=script.path,
            file=at.file if at else None,
        )
    except SyntaxError as error:
        raise ClewError.in_source(error.filename or script.path, error) from None
    except ClewError as error:
        raise ClewError(f"{script.path}: {error}") from None


def _file(target: Target, lines: set[int], launch: Launch) -> SlicedFile:
    statements = {node.lineno for node in ast.walk(target.tree) if isinstance(node, ast.stmt)}
    text = target.text if launch.shows_secrets else masked(target.text)
    return SlicedFile(shown_path(target.path, launch.home), text, sorted(lines), sorted(statements | lines), {})
