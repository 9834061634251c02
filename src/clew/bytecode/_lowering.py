"""From abstract instructions, whose arguments are what they mean, to columns, whose arguments are numbers."""

from collections.abc import Iterable, Sequence, Set
from typing import Any

from clew.bytecode._arguments import NUMBERS
from clew.bytecode._errors import BytecodeError
from clew.bytecode._lifting import Item, Tables
from clew.bytecode._linetable import Position
from clew.bytecode.columns import Columns, Guard
from clew.bytecode.depths import UNKNOWN
from clew.bytecode.instr import Instr, TryBegin, TryEnd
from clew.bytecode.operands import UNSET, CellVar, FreeVar, Label, Unset, Variable, const_key
from clew.bytecode.printing import fault
from clew.bytecode.versions import OPS, VERSION, Operand

_NONE, _INTEGER, _CONSTANT, _NAME = Operand.NONE, Operand.INTEGER, Operand.CONSTANT, Operand.NAME
_LOCAL, _LOCAL_PAIR, _CELL = Operand.LOCAL, Operand.LOCAL_PAIR, Operand.CELL
_CACHE = OPS["CACHE"]
_NUMBERS = {op: NUMBERS[op.operand] for op in OPS.values() if op.operand in NUMBERS}
_DOCSTRING_FLAG = VERSION.docstring_flag


def lower(
    items: Sequence[Item], code: Columns, tables: Tables, parameters: list[str], docstring: str | Unset | None
) -> dict[TryBegin, Guard]:
    """Fill `code`, which has only its header, with instructions and tables. Return the guard of each `TryBegin`.

    The arguments are first numbered on the guess that the tables keep their order. If an edit has freed an entry or
    displaced one, they are numbered again.
    """
    code.flags = code.flags | _DOCSTRING_FLAG if isinstance(docstring, str) else code.flags & ~_DOCSTRING_FLAG
    varnames = [*tables.locals]
    if varnames[: len(parameters)] != parameters:
        varnames = [*dict.fromkeys([*parameters, *varnames])]
    lowering = _Lowering(code, tables.consts, tables.names, varnames)
    lowering.used_locals.update(parameters)
    if len(lowering.used_locals) < len(parameters):
        raise BytecodeError("signature", f"{code.qualname}: argnames has a name twice: {parameters}")
    first = None if docstring is UNSET else lowering.constant(docstring)
    guards = lowering.run(items)

    if first is not None:
        lowering.used_consts.add(first)
    freed_consts = tables.used_consts - lowering.used_consts
    freed_names = tables.used_names - lowering.used_names
    freed_locals = tables.used_locals - lowering.used_locals
    moved_cells = len(code.varnames) > len(varnames) and (code.cellvars or code.freevars)
    if not (first or freed_consts or freed_names or freed_locals or moved_cells):
        return guards
    consts = _without(code.consts, len(tables.consts), freed_consts, first)
    names = _without(code.names, len(tables.names), freed_names)
    return _Lowering(code, consts, names, [name for name in code.varnames if name not in freed_locals]).run(items)


def _without(table: list[Any], inherited: int, freed: Set[int], first: int | None = None) -> list[Any]:
    """Return `table` without the `freed` indices and with `first` in front.

    The entries after the `inherited` ones fill the gaps, so replacing one entry moves no other.
    """
    added = iter(range(inherited, len(table)))
    filled = [next(added, None) if index in freed else index for index in range(min(inherited, len(table)))]
    order = sorted((index for index in [*filled, *added] if index is not None), key=lambda index: index != first)
    return [table[index] for index in order]


class _Lowering:
    """One pass over the items, which adds to the tables what they lack."""

    __slots__ = ("_by_identity", "_by_value", "_code", "_names", "_slots", "used_consts", "used_locals", "used_names")

    def __init__(self, code: Columns, consts: Sequence[Any], names: Iterable[str], varnames: list[str]) -> None:
        self._code = code
        code.consts, code.varnames = [*consts], varnames.copy()
        by_identity: dict[int, int] = {}
        index = len(consts)
        for value in reversed(consts):
            index -= 1
            by_identity[id(value)] = index
        self._by_identity = by_identity
        self._by_value: dict[object, int] = {}
        numbers: dict[str, int] = {}
        for name in names:
            if name not in numbers:
                numbers[name] = len(numbers)
        self._names = numbers
        self._slots: dict[str | Variable, int] = {name: slot for slot, name in enumerate(varnames)}
        if code.cellvars or code.freevars:
            variables, cells = code.variables, set(code.cellvars)
            first_free = len(variables) - len(code.freevars)
            self._slots |= {CellVar(name): slot for slot, name in enumerate(variables[:first_free]) if name in cells}
            self._slots |= {FreeVar(name): slot for slot, name in enumerate(code.freevars, first_free)}
        self.used_consts: set[int] = set()
        self.used_names: set[int] = set()
        self.used_locals: set[str | Variable] = set()

    def constant(self, value: Any) -> int:
        """Return the index of a constant. The very object is preferred to an equal one."""
        if id(value) in self._by_identity:
            return self._by_identity[id(value)]
        consts = self._code.consts
        if not self._by_value:
            self._by_value = {const_key(each): index for index, each in enumerate(consts)}
        index = self._by_value.setdefault(const_key(value), len(consts))
        if index == len(consts):
            consts.append(value)
        return index

    def _add_local(self, variable: str | Variable) -> int:
        """Add a local, and return its slot."""
        if not isinstance(variable, str):
            table = "cellvars" if isinstance(variable, CellVar) else "freevars"
            raise BytecodeError("operand", f"{self._code.qualname}: {variable!r} is used but is not in {table}")
        self._slots[variable] = len(self._code.varnames)
        self._code.varnames.append(variable)
        return self._slots[variable]

    def run(self, items: Iterable[Item]) -> dict[TryBegin, Guard]:
        code, names, slots, known_consts = self._code, self._names, self._slots, self._by_identity
        used_consts, used_names, used_locals = self.used_consts, self.used_names, self.used_locals
        opcodes: list[int] = []
        args: list[int] = []
        positions: list[Position] = []
        jumps: dict[int, Any] = {}
        places: dict[Label, int] = {}
        markers: list[tuple[int, TryBegin | TryEnd]] = []
        code.prefixes, code.starts = {}, []
        line, line_known_at = code.firstlineno, 0
        for item in items:
            if isinstance(item, Instr):
                op, position = item._op, item._position
                if position is None:
                    line, line_known_at = _last_line(positions, line_known_at, line), len(positions)
                    position = (line, None, None, None)
                operand = op.operand
                if operand is _NONE:
                    if op is _CACHE:
                        continue
                    raw = 0
                elif operand is _NAME:
                    arg, bits = item._arg, op.flag_bits
                    name = arg[-1] if bits else arg
                    raw = names[name] if name in names else names.setdefault(name, len(names))
                    used_names.add(raw)
                    if bits:
                        raw = 2 * raw + arg[0] if bits == 1 else 4 * raw + 2 * arg[1] + arg[0]
                elif operand is _INTEGER:
                    raw = item._arg
                elif operand is _LOCAL:
                    arg = item._arg
                    raw = slots[arg] if arg in slots else self._add_local(arg)
                    used_locals.add(arg)
                elif operand is _CONSTANT:
                    key = id(item._arg)
                    raw = known_consts[key] if key in known_consts else self.constant(item._arg)
                    used_consts.add(raw)
                elif op.has_target:
                    jumps[len(args)], raw = item._arg, 0
                    if item._prefixes:
                        code.prefixes[len(args)] = item._prefixes
                elif operand is _LOCAL_PAIR:
                    one, other = item._arg
                    first = slots[one] if one in slots else self._add_local(one)
                    raw = slots[other] if other in slots else self._add_local(other)
                    used_locals.add(one)
                    used_locals.add(other)
                    if first < 16 and raw < 16:
                        raw += 16 * first
                    else:  # each has only four bits
                        opcodes.append(OPS[op.halves[0]].number)
                        args.append(first)
                        positions.append(position)
                        op = OPS[op.halves[1]]
                elif operand is _CELL:
                    used_locals.add(arg := item._arg)
                    raw = slots[arg] if arg in slots else self._add_local(arg)
                else:
                    raw = _NUMBERS[op][item._arg]
                opcodes.append(op.number)
                args.append(raw)
                positions.append(position)
            elif isinstance(item, Label):
                if places.setdefault(item, len(args)) != len(args):
                    raise BytecodeError("label", f"{code.qualname}: one Label stands in two places")
            elif isinstance(item, (TryBegin, TryEnd)):
                markers.append((len(args), item))
            else:
                line, line_known_at = item.lineno, len(positions)
        code.opcodes, code.args, code.positions, code.names = bytes(bytearray(opcodes)), args, positions, [*names]
        code.targets, code.regions = {}, []
        for index, label in jumps.items():
            if not isinstance(label, Label) or label not in places:
                raise _lost(code, code.op(index).name)
            code.targets[index] = places[label]
        return _guard(code, markers, places) if markers else {}


def _last_line(positions: list[Position], start: int, line: int) -> int:
    """Return the last line among the positions from `start` on, or else `line`."""
    for index in range(len(positions) - 1, start - 1, -1):
        if (found := positions[index][0]) is not None:
            return found
    return line


def _guard(
    code: Columns, markers: list[tuple[int, TryBegin | TryEnd]], places: dict[Label, int]
) -> dict[TryBegin, Guard]:
    """Give `code` the regions that the markers enclose, and return the guard of each `TryBegin`."""
    guards: dict[TryBegin, Guard] = {}
    current, start = None, 0
    for index, marker in markers:
        if isinstance(marker, TryEnd):
            if marker.entry not in guards:
                raise _misplaced(code, index, "a TryEnd comes before its TryBegin")
            if marker.entry is current:
                code.regions.append((start, index, guards[marker.entry]))
                current = None
            continue
        if current:
            raise _misplaced(code, index, "a TryBegin comes before the TryEnd of the one before it; they cannot nest")
        if not isinstance(marker.target, Label) or marker.target not in places:
            raise _lost(code, "a TryBegin")
        depth = UNKNOWN if marker.stack_depth is UNSET else marker.stack_depth
        guards.setdefault(marker, Guard(places[marker.target], depth, bool(marker.push_lasti)))
        current, start = marker, index
    if current:
        raise fault(code, start, "try-markers", "a TryBegin has no TryEnd")
    return guards


def _lost(code: Columns, user: str) -> BytecodeError:
    return BytecodeError("label", f"{code.qualname}: the target of {user} is not a Label in this code")


def _misplaced(code: Columns, index: int, problem: str) -> BytecodeError:
    return BytecodeError("try-markers", f"{code.qualname}: after {index} instructions, {problem}")
