"""Writing `co_linetable`, in the format of CPython's `InternalDocs/locations.md`. Reading is `co_positions()`."""

from collections.abc import Iterable

Position = tuple[int | None, int | None, int | None, int | None]
"""The line, end line, column and end column, as `co_positions()` gives them."""

NO_POSITION: Position = (None, None, None, None)

_SHORT, _ONE_LINE, _NO_COLUMNS, _LONG, _NONE = (0x80 | form << 3 for form in (0, 10, 13, 14, 15))


def _varints(*values: int) -> list[int]:
    encoded = []
    for value in values:
        while value >= 64:
            encoded.append(64 | value & 63)
            value >>= 6
        encoded.append(value)
    return encoded


def _signed(value: int) -> int:
    return -value << 1 | 1 if value < 0 else value << 1


def write_line_table(runs: Iterable[tuple[Position, int]], first_line: int) -> bytes:
    """Encode runs of code units, each with one position, choosing the form of each entry as the compiler does."""
    table: list[int] = []
    previous = first_line
    for (line, end_line, column, end_column), units in runs:
        while units:
            length = 7 if units > 8 else units - 1
            units -= length + 1
            if line is None:
                table.append(_NONE | length)
                continue
            delta = line - previous
            previous = line
            if column is None or end_column is None:
                if end_line is None or end_line == line:
                    table += (_NO_COLUMNS | length, *_varints(_signed(delta)))
                    continue
            elif end_line == line:
                if not delta and column < 80 and 0 <= end_column - column < 16:
                    table += (_SHORT | column & 0x78 | length, (column & 7) << 4 | end_column - column)
                    continue
                if 0 <= delta < 3 and column < 128 and end_column < 128:
                    table += (_ONE_LINE + (delta << 3) | length, column, end_column)
                    continue
            table.append(_LONG | length)
            table += _varints(
                _signed(delta),
                0 if end_line is None else end_line - line,
                0 if column is None else column + 1,
                0 if end_column is None else end_column + 1,
            )
    return bytes(table)
