"""The three forms of code as text, laid out as PyPI `bytecode` lays them out."""

from collections.abc import Iterable, Iterator
from typing import Any

from clew.bytecode._units import positioned
from clew.bytecode.bytecode import Bytecode, ConcreteBytecode
from clew.bytecode.cfg import ControlFlowGraph
from clew.bytecode.instr import SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import UNSET, Label

__all__ = ["dump_bytecode", "format_bytecode"]


class _Formatter:
    """Formats items in order, keeping track of the line and of the open `TryBegin`."""

    def __init__(self, lineno: bool, first_lineno: int, names: dict[int, str]) -> None:
        self._lineno = lineno
        self._line: int | None = first_lineno
        self._shown_line: int | None = None
        self._names = names
        self._regions: dict[TryBegin, int] = {}
        self.indent = ""

    def _name(self, target: object) -> str:
        unknown = "error: unknown label" if isinstance(target, Label) else "error: unknown block"
        return f"<{self._names.get(id(target), unknown)}>"

    def line_column(self, line: object) -> str:
        if isinstance(line, int):
            self._line = line
        if self._line == self._shown_line:
            return " " * 6
        self._shown_line = self._line
        return f"L.{self._line: 3} "

    def item(self, item: Any, index: int) -> Iterator[str]:
        if isinstance(item, SetLineno):
            self._line = item.lineno
            return
        if isinstance(item, TryBegin):
            number = self._regions.setdefault(item, len(self._regions))
            depth = "?" if item.stack_depth is UNSET else item.stack_depth
            text = f"TryBegin {number} -> {self._name(item.target)} [{depth}]" + " last_i" * item.push_lasti
        elif isinstance(item, TryEnd):
            text, self.indent = f"TryEnd ({self._regions.get(item.entry, '?')})", ""
        elif item.arg is UNSET:
            text = item.name
        else:
            text = f"{item.name} {self._name(item.arg) if item.has_jump() else repr(item.arg)}"
        margin = f"{self.line_column(getattr(item, 'lineno', None))}{index: 3}: " if self._lineno else ""
        yield f"    {self.indent}{margin}{text}"
        if isinstance(item, TryBegin):
            self.indent = "  "


def _concrete(code: ConcreteBytecode, lineno: bool) -> Iterator[str]:
    formatter = _Formatter(lineno, code.first_lineno, {})
    offset = 0
    for instr, (line, *_) in positioned(code, code.first_lineno):
        text = instr.name if instr.arg is UNSET else f"{instr.name} {instr.arg}"
        yield f"{formatter.line_column(line)}{offset: 3}: {text}" if lineno else f"{offset: 3}    {text}"
        offset += instr.size
    if code.exception_table:
        yield "\nException table:"
    for entry in code.exception_table:
        span = f"{entry.start_offset} to {entry.stop_offset}"
        yield f"{span} -> {entry.target} [{entry.stack_depth}]" + " lasti" * entry.push_lasti


def _abstract(code: Bytecode, lineno: bool) -> Iterator[str]:
    names = {id(item): f"label_instr{index}" for index, item in enumerate(code) if isinstance(item, Label)}
    formatter = _Formatter(lineno, code.first_lineno, names)
    for index, item in enumerate(code):
        if isinstance(item, Label):
            yield "\n" * bool(index) + f"{names[id(item)]}:"
        else:
            yield from formatter.item(item, index)
    yield ""


def _graph(code: ControlFlowGraph, lineno: bool) -> Iterator[str]:
    names = {id(block): f"block{number}" for number, block in enumerate(code, 1)}
    formatter = _Formatter(lineno, code.first_lineno, names)
    for block in code:
        yield f"{names[id(block)]}:"
        for index, item in enumerate(block):
            yield from formatter.item(item, index)
        if block.next_block is not None:
            yield f"    {formatter.indent}-> {names.get(id(block.next_block), '<error: unknown block>')}"
        yield ""


def format_bytecode(bytecode: Bytecode | ConcreteBytecode | ControlFlowGraph, *, lineno: bool = False) -> str:
    """Return a listing. With `lineno` it also has line numbers, and each instruction's index or offset."""
    lines: Iterable[str]
    if isinstance(bytecode, ConcreteBytecode):
        lines = _concrete(bytecode, lineno)
    elif isinstance(bytecode, Bytecode):
        lines = _abstract(bytecode, lineno)
    elif isinstance(bytecode, ControlFlowGraph):
        lines = _graph(bytecode, lineno)
    else:
        raise TypeError(f"expected a Bytecode, ConcreteBytecode or ControlFlowGraph, not {type(bytecode).__name__}")
    return "".join(f"{line}\n" for line in lines)


def dump_bytecode(bytecode: Bytecode | ConcreteBytecode | ControlFlowGraph, *, lineno: bool = False) -> None:
    """Print what `format_bytecode` returns."""
    print(format_bytecode(bytecode, lineno=lineno), end="")
