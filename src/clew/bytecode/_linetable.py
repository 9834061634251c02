"""Writing `co_linetable`, in the format of CPython's `InternalDocs/locations.md`. Reading is `co_positions()`."""

from collections.abc import Iterable

Position = tuple[int | None, int | None, int | None, int | None]
"""The line, end line, column and end column, as `co_positions()` gives them."""

NO_POSITION: Position = (None, None, None, None)

_SHORT, _ONE_LINE, _NO_COLUMNS, _LONG, _NONE = (0x80 | form << 3 for form in (0, 10, 13, 14, 15))
_SHORT_HEADS = [_SHORT | column & 0x78 for column in range(80)]
_SHORT_TAILS = [((column & 7) << 4) - column for column in range(80)]  # adding the end column gives the width
_ONE_LINE_HEADS = [_ONE_LINE + 8 * delta for delta in range(3)]
_PAST_THE_END: Position = (-1, -1, -1, -1)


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


def write_line_table(positions: list[Position], sizes: Iterable[int], first_line: int, merge: bool) -> bytes:
    """Encode runs of code units, each with a position and a size, choosing each entry's form as the compiler does.

    With `merge`, neighbours that have the same position share their entries.
    """
    table: list[int] = []
    previous, units, index = first_line, 0, 0
    positions = [*positions, _PAST_THE_END]
    following = positions[0]
    for size in sizes:
        index += 1
        position = following
        following = positions[index]
        line, end_line, column, end_column = position
        units += size
        if merge and following[3] == end_column and following == position:
            continue
        while units:
            if units > 8:
                length = 7
                units -= 8
            else:
                length = units - 1
                units = 0
            if line is None:
                table.append(_NONE | length)
                continue
            delta = line - previous
            previous = line
            if column is None or end_column is None:
                if end_line is None or end_line == line:
                    table.append(_NO_COLUMNS + length)
                    table += (2 * delta,) if 0 <= delta < 32 else _varints(_signed(delta))
                    continue
            elif end_line == line:
                if delta == 0 and column < 80 and column <= end_column and end_column - column < 16:
                    table.append(_SHORT_HEADS[column] + length)
                    table.append(_SHORT_TAILS[column] + end_column)
                    continue
                if delta >= 0 and delta < 3 and column < 128 and end_column < 128:
                    table.append(_ONE_LINE_HEADS[delta] + length)
                    table.append(column)
                    table.append(end_column)
                    continue
            table.append(_LONG + length)
            fields = (
                2 * delta if delta >= 0 else 1 - 2 * delta,
                0 if end_line is None else end_line - line,
                0 if column is None else column + 1,
                0 if end_column is None else end_column + 1,
            )
            table += fields if fields[0] | fields[1] | fields[2] | fields[3] < 64 else _varints(*fields)
    return bytes(bytearray(table))  # quicker than `bytes(table)`
