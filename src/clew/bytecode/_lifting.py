"""From columns, whose arguments are numbers, to abstract instructions, whose arguments are what they mean."""

from collections.abc import Sequence, Set
from itertools import repeat
from typing import Any, NamedTuple

from clew.bytecode._arguments import MEMBERS
from clew.bytecode.columns import NUMBERED, Columns
from clew.bytecode.instr import Instr, SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import UNSET, CellVar, FreeVar, Label, Variable
from clew.bytecode.printing import fault
from clew.bytecode.versions import OPS, Operand

Item = Instr | Label | TryBegin | TryEnd | SetLineno

_NONE, _INTEGER, _CONSTANT, _NAME = Operand.NONE, Operand.INTEGER, Operand.CONSTANT, Operand.NAME
_LOCAL, _LOCAL_PAIR, _CELL = Operand.LOCAL, Operand.LOCAL_PAIR, Operand.CELL
_CACHE = OPS["CACHE"]
_OPS = [NUMBERED.get(number, _CACHE) for number in range(256)]
_MEMBERS = {op: MEMBERS[op.operand] for op in OPS.values() if op.operand in MEMBERS}


class Tables(NamedTuple):
    """The order of the tables that code came with, and which entries it used. None of these is ever changed.

    Written code starts from them, so unedited code keeps its order and its unused entries. An entry goes when an
    edit removes its last use.
    """

    consts: Sequence[Any] = ()
    names: Sequence[str] = ()
    locals: Sequence[str] = ()
    used_consts: Set[int] = frozenset()
    used_names: Set[int] = frozenset()
    used_locals: Set[str] = frozenset()


def lift(code: Columns, parameters: list[str], has_docstring: bool, keep_caches: bool) -> tuple[list[Item], Tables]:
    """Return the abstract instructions and markers of `code`, whose tables pass to the result."""
    consts, names, varnames = code.consts, code.names, code.varnames
    local_count = len(varnames)
    used_consts = {0} if has_docstring else set()
    used_names = set()
    used_locals: set[Any] = {*parameters}
    variables = code.variables if code.cellvars or code.freevars else varnames
    instrs = [*map(object.__new__, repeat(Instr, len(code.opcodes)))]
    try:
        for instr, number, raw, position in zip(instrs, code.opcodes, code.args, code.positions):  # noqa: B905
            instr._op = op = _OPS[number]
            instr._position = position
            instr._prefixes = 0
            operand = op.operand
            if operand is _NONE:
                instr._arg = UNSET
            elif operand is _NAME:
                bits = op.flag_bits
                used_names.add(index := raw >> bits)
                if not bits:
                    instr._arg = names[raw]
                elif bits == 1:
                    instr._arg = raw & 1 == 1, names[index]
                else:
                    instr._arg = raw & 1 == 1, raw & 2 == 2, names[index]
            elif operand is _INTEGER:
                instr._arg = raw
            elif operand is _LOCAL:
                if raw < local_count:
                    instr._arg = name = varnames[raw]
                    used_locals.add(name)
                else:
                    instr._arg = _cell(code, variables, raw)
            elif operand is _CONSTANT:
                used_consts.add(raw)
                instr._arg = consts[raw]
            elif operand is _LOCAL_PAIR:
                one, other = raw >> 4, raw & 15
                instr._arg = pair = (
                    varnames[one] if one < local_count else _cell(code, variables, one),
                    varnames[other] if other < local_count else _cell(code, variables, other),
                )
                used_locals.update(pair)
            elif operand is _CELL:
                instr._arg = _cell(code, variables, raw)
            elif not op.has_target:
                instr._arg = _MEMBERS[op][raw]
    except LookupError:
        index = [*map(id, instrs)].index(id(instr))
        raise fault(code, index, "operand", f"{op.name} cannot have the argument {raw}") from None
    for index, prefixes in code.prefixes.items():
        instrs[index]._prefixes = prefixes
    items: list[Any] = _marked(code, instrs) if code.targets or code.regions else instrs
    if keep_caches or _CACHE.number in code.opcodes:
        items = _with_caches(items, keep_caches)
    return items, tuple.__new__(Tables, (consts, names, varnames, used_consts, used_names, used_locals))


def _cell(code: Columns, variables: list[str], slot: int) -> Variable:
    return (CellVar if slot < len(variables) - len(code.freevars) else FreeVar)(variables[slot])


def _marked(code: Columns, instrs: list[Instr]) -> list[Item]:
    """Put labels and try markers among the instructions, and give the jumps their labels."""
    before: dict[int, list[Any]] = {}
    for index, target in code.targets.items():
        if target not in before:
            before[target] = [Label()]
        instrs[index]._arg = before[target][0]
    if code.regions:
        regions = [region for region in code.regions if region[0] < region[1]]
        labels = [before.setdefault(guard.target, [Label()])[0] for _, _, guard in regions]
        for (start, stop, guard), label in zip(regions, labels, strict=True):
            begin = TryBegin(label, guard.lasti, guard.depth)
            before.setdefault(start, []).append(begin)
            before.setdefault(stop, []).insert(0, TryEnd(begin))
    items: list[Item] = []
    done = 0
    for index in sorted(before):
        items += instrs[done:index]
        items += before[index]
        done = index
    items += instrs[done:]
    return items


def _with_caches(items: list[Item], keep_caches: bool) -> list[Item]:
    """Drop any stray CACHE, and if `keep_caches` give each instruction its own."""
    kept: list[Item] = []
    for item in items:
        if not isinstance(item, Instr):
            kept.append(item)
        elif item._op is not _CACHE:
            kept += item, *[Instr("CACHE", location=item.location) for _ in range(item._op.caches * keep_caches)]
    return kept
