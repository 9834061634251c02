"""Bytecode by block, with stack depths and source lines, as text or as a diagram."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType

from clew.bytecode.blocks import basic_blocks
from clew.bytecode.columns import read
from clew.bytecode.flat import Instruction, unpack
from clew.bytecode.printing import describe
from clew.bytecode.verifier import check
from clew.bytecode.versions import Action
from clew.report import diagram

__all__ = ["render"]

_WIDEST_INSTRUCTION = 44


@dataclass
class _Row:
    offset: int
    depth: int | None
    text: str
    line: int | None


@dataclass
class _Block:
    """Instructions that run in a row and share a handler."""

    name: str
    rows: list[_Row] = field(default_factory=list)
    successors: list[tuple[str, str]] = field(default_factory=list)
    """The name of each block that can come next, and when it does."""
    handler: tuple[str, str] | None = None

    @property
    def is_dead(self) -> bool:
        return self.rows[0].depth is None


def _reason(jump: Instruction) -> str:
    reasons = {Action.BRANCH: f"if {jump.op.effect().detail}", Action.NEXT: "when exhausted", Action.SEND: "on return"}
    return reasons.get(jump.op.action, "")


def _blocks(code: CodeType) -> list[_Block]:
    columns = read(code)
    flat, depths = unpack(columns), check(columns).depths
    instructions = flat.instructions
    blocks = {instructions[each.start]: _Block(f"B{number}") for number, each in enumerate(basic_blocks(flat))}
    block = blocks[instructions[0]]
    for instruction, following, depth in zip(instructions, [*instructions[1:], None], depths, strict=True):
        block = blocks.get(instruction, block)
        text = describe(flat, instruction, lambda target: blocks[target].name)
        block.rows.append(_Row(instruction.offset, depth, text, instruction.position[0]))
        if handler := instruction.handler:
            block.handler = blocks[handler.target].name, f"keeping {handler.depth}" + ", with lasti" * handler.lasti
        if instruction.op.jumps and instruction.target:
            block.successors.append((blocks[instruction.target].name, _reason(instruction)))
        if instruction.op.falls_through and following in blocks:
            block.successors.append((blocks[following].name, ""))
    return list(blocks.values())


def _title(code: CodeType) -> str:
    return f"{code.co_qualname} (line {code.co_firstlineno}, stack size {code.co_stacksize})"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text.expandtabs(4))


def _with_source(block: _Block, source: Sequence[str]) -> Iterator[tuple[_Row, str]]:
    """Pair each row with its numbered line of source, if that differs from the line of the row before."""
    shown = None
    for row in block.rows:
        if row.line and row.line != shown and row.line <= len(source):
            shown = row.line
            yield row, f"{row.line:>{len(str(len(source)))}} | {_printable(source[row.line - 1])}"
        else:
            yield row, ""


def _as_text(code: CodeType, source: Sequence[str]) -> Iterator[str]:
    blocks = _blocks(code)
    width = min(_WIDEST_INSTRUCTION, max(len(row.text) for block in blocks for row in block.rows))
    yield _title(code)
    yield "  offset depth"
    for block in blocks:
        notes = ["unreachable"] if block.is_dead else []
        if block.handler:
            notes.append("exceptions go to {}, {}".format(*block.handler))
        yield f"{block.name}: {'; '.join(notes)}".rstrip()
        for row, line in _with_source(block, source):
            yield f"{row.offset:8} {'-' if row.depth is None else row.depth:>5}  {row.text:{width}}  {line}".rstrip()


def _as_diagram(codes: Sequence[CodeType], source: Sequence[str]) -> diagram.Diagram:
    picture = diagram.Diagram()
    for number, code in enumerate(codes):
        picture.clusters.append(cluster := diagram.Cluster(_title(code)))
        for block in _blocks(code):
            lines = [f"{block.name}:"]
            for row, line in _with_source(block, source):
                lines += [line] if line else []
                lines.append(f"  [{'-' if row.depth is None else row.depth}] {row.text}")
            key = number, block.name
            cluster.nodes.append(diagram.Node(key, "\n".join(lines), tone="muted" if block.is_dead else "plain"))
            picture.edges += [diagram.Edge(key, (number, name), reason) for name, reason in block.successors]
            if block.handler:
                picture.edges.append(diagram.Edge(key, (number, block.handler[0]), block.handler[1], "dashed", "bad"))
    return picture


def render(codes: Sequence[CodeType], source: str, format: str) -> str:
    """Show code objects, which were compiled from `source`, as "text" or in one of `diagram.FORMATS`."""
    lines = source.removesuffix("\n").split("\n")
    if format != "text":
        return _as_diagram(codes, lines).render(format)
    return "\n".join("".join(f"{line}\n" for line in _as_text(code, lines)) for code in codes)
