"""Reading and writing `co_exceptiontable`, in the format of CPython's `InternalDocs/exception_handling.md`."""

from collections.abc import Iterable

from clew.bytecode._errors import BytecodeError

Entry = tuple[int, int, int, int, bool]
"""The start, the end (excluded) and the target, in code units; the stack depth; whether `lasti` is pushed."""


def read_exception_table(table: bytes) -> list[Entry]:
    """Decode the entries in order."""
    numbers = []
    value = 0
    for byte in table:
        value = value << 6 | byte & 63
        if value >> 30:
            raise BytecodeError("exception-table", "the exception table holds a number of more than 30 bits")
        if not byte & 64:
            numbers.append(value)
            value = 0
    if len(numbers) % 4 or (table[-1:] and table[-1] & 64):
        raise BytecodeError("exception-table", "the exception table ends in the middle of an entry")
    fields = iter(numbers)
    return [
        (start, start + length, target, depth >> 1, bool(depth & 1))
        for start, length, target, depth in zip(fields, fields, fields, fields, strict=True)
    ]


def write_exception_table(entries: Iterable[Entry]) -> bytes:
    """Encode the entries in order."""
    table = bytearray()
    for start, end, target, depth, lasti in entries:
        first = len(table)
        for value in (start, end - start, target, depth << 1 | lasti):
            if not 0 <= value < 1 << 30:
                raise BytecodeError("exception-table", f"the entry that starts at {start} has a field out of range")
            for shift in range((value.bit_length() - 1) // 6 * 6, 0, -6) if value >= 64 else ():
                table.append(64 | value >> shift & 63)
            table.append(value & 63)
        table[first] |= 128
    return bytes(table)
