"""Between flat code, whose arguments are numbers, and abstract instructions, whose arguments are what they mean."""

from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

from clew.bytecode._arguments import MEMBERS, NUMBERS
from clew.bytecode._errors import BytecodeError
from clew.bytecode.depths import UNKNOWN
from clew.bytecode.flat import FlatCode, Handler, Instruction
from clew.bytecode.instr import Instr, SetLineno, TryBegin, TryEnd
from clew.bytecode.operands import UNSET, CellVar, FreeVar, Label, Unset, Variable, const_key
from clew.bytecode.printing import fault
from clew.bytecode.versions import OPS, VERSION, Operand

Item = Instr | Label | TryBegin | TryEnd | SetLineno

_NONE, _INTEGER, _CONSTANT, _NAME = Operand.NONE, Operand.INTEGER, Operand.CONSTANT, Operand.NAME
_LOCAL, _LOCAL_PAIR, _CELL = Operand.LOCAL, Operand.LOCAL_PAIR, Operand.CELL
_CACHE = OPS["CACHE"]


class Tables(NamedTuple):
    """The order of the tables that code came with, and which entries it used.

    Written code starts from these, so unedited code keeps its order and its unused entries. An entry goes when an
    edit removes its last use.
    """

    consts: tuple[Any, ...] = ()
    names: tuple[str, ...] = ()
    locals: tuple[str, ...] = ()
    used_consts: frozenset[int] = frozenset()
    used_names: frozenset[int] = frozenset()
    used_locals: frozenset[str] = frozenset()


def lift(flat: FlatCode, has_docstring: bool, keep_caches: bool = False) -> tuple[list[Item], Tables]:
    """Return the abstract instructions and markers of `flat`."""
    consts, names, variables = flat.consts, flat.names, flat.variables
    local_count, first_free = len(flat.varnames), len(variables) - len(flat.freevars)
    used_consts = {0} if has_docstring else set()
    used_names = set()
    used_locals = set(flat.varnames[: flat.parameter_count])

    def cell(index: int) -> Variable:
        return (CellVar if index < first_free else FreeVar)(variables[index])

    def local(index: int) -> str | Variable:
        if index >= local_count:
            return cell(index)
        used_locals.add(variables[index])
        return variables[index]

    labels = {target: Label() for target in flat.targets()}
    items: list[Item] = []
    append, new = items.append, object.__new__
    handler = region = None
    arg: Any
    for instruction in flat.instructions:
        if instruction.handler is not handler:
            if region:
                append(TryEnd(region))
            if instruction in labels:
                append(labels[instruction])
            handler, region = instruction.handler, None
            if handler:
                append(region := TryBegin(labels[handler.target], handler.lasti, handler.depth))
        elif instruction in labels:
            append(labels[instruction])
        op, raw = instruction.op, instruction.arg
        operand = op.operand
        try:
            if operand is _NONE:
                arg = UNSET
            elif operand is _LOCAL and raw < local_count:
                used_locals.add(arg := variables[raw])
            elif operand is _NAME:
                bits = op.flag_bits
                used_names.add(raw >> bits)
                arg = names[raw >> bits]
                if bits:
                    arg = (raw & 1 == 1, arg) if bits == 1 else (raw & 1 == 1, raw & 2 == 2, arg)
            elif operand is _INTEGER:
                arg = raw
            elif operand is _CONSTANT:
                used_consts.add(raw)
                arg = consts[raw]
            elif instruction.target:
                arg = labels[instruction.target]
            elif operand is _LOCAL_PAIR:
                arg = (local(raw >> 4), local(raw & 15))
            elif operand is _CELL or operand is _LOCAL:
                arg = cell(raw)
            else:
                arg = MEMBERS[operand][raw]
        except LookupError:
            raise fault(flat, instruction, "operand", f"{op.name} cannot have the argument {raw}") from None
        instr = new(Instr)
        instr._op, instr._arg = op, arg
        instr._position, instr._prefixes = instruction.position, instruction.prefixes
        append(instr)
        if keep_caches:
            items += [Instr("CACHE", location=instr.location) for _ in range(op.caches)]
    if region:
        append(TryEnd(region))
    if flat.end in labels:
        append(labels[flat.end])
    uses = frozenset(used_consts), frozenset(used_names), frozenset(used_locals)
    return items, Tables(tuple(consts), tuple(names), tuple(flat.varnames), *uses)


class _Constants:
    """A table of constants that grows. The very object is preferred to an equal one."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = list(values)
        self.by_identity = dict(zip(map(id, reversed(self.values)), reversed(range(len(self.values))), strict=True))
        self._by_value: dict[object, int] = {}

    def add(self, value: Any) -> int:
        if id(value) in self.by_identity:
            return self.by_identity[id(value)]
        if not self._by_value:
            self._by_value = {const_key(each): index for index, each in enumerate(self.values)}
        index = self._by_value.setdefault(const_key(value), len(self.values))
        if index == len(self.values):
            self.values.append(value)
        return index


def lower(
    items: Iterable[Item], flat: FlatCode, tables: Tables, parameters: list[str], docstring: str | Unset | None
) -> dict[TryBegin, Handler]:
    """Fill `flat`, which has only its header, with instructions and tables. Return the handler of each `TryBegin`."""
    consts = _Constants(tables.consts)
    docstring_index = None if docstring is UNSET else consts.add(docstring)
    known_consts = consts.by_identity
    names = dict(zip(tables.names, count()))
    if len(names) < len(tables.names):
        tables = tables._replace(names=(), used_names=frozenset())
        names = {}
    used_consts, used_names = set(), set()
    with_variable: list[Instruction] = []
    variables: list[str | Variable] = []
    with_label: list[tuple[Instruction | Handler, Any]] = []
    places: dict[Any, int] = {}
    handlers: dict[TryBegin, Handler] = {}
    instructions, new = flat.instructions, object.__new__
    handler = None
    line = flat.firstlineno
    for item in items:
        if isinstance(item, Instr):
            op, arg, position = item._op, item._arg, item._position
            if position is None:
                position = (line, None, None, None)
            elif position[0] is not None:
                line = position[0]
            instruction = new(Instruction)  # faster than calling the class
            instruction.op, instruction.arg, instruction.position = op, 0, position
            instruction.handler, instruction.target = handler, None
            instruction.offset, instruction.prefixes = -1, 0
            operand = op.operand
            if operand is _NONE:
                if op is _CACHE:
                    continue
            elif operand is _LOCAL or operand is _CELL:
                with_variable.append(instruction)
                variables.append(arg)
            elif operand is _NAME:
                bits = op.flag_bits
                used_names.add(index := names.setdefault(arg[-1] if bits else arg, len(names)))
                instruction.arg = index << bits | arg[0] | (bits > 1 and arg[1]) << 1 if bits else index
            elif operand is _INTEGER:
                instruction.arg = arg
            elif operand is _CONSTANT:
                instruction.arg = index = known_consts[id(arg)] if id(arg) in known_consts else consts.add(arg)
                used_consts.add(index)
            elif op.has_target:
                instruction.prefixes = item._prefixes
                with_label.append((instruction, arg))
            elif operand is _LOCAL_PAIR:
                with_variable.append(instruction)
                variables += arg
            else:
                instruction.arg = NUMBERS[operand][arg]
            instructions.append(instruction)
        elif isinstance(item, Label):
            if places.setdefault(item, len(instructions)) != len(instructions):
                raise BytecodeError("label", f"{flat.qualname}: one Label stands in two places")
        elif isinstance(item, TryBegin):
            if handler:
                raise _marker_fault(flat, "a TryBegin comes before the TryEnd of the one before it; they cannot nest")
            depth = UNKNOWN if item.stack_depth is UNSET else item.stack_depth
            handler = handlers.setdefault(item, Handler(flat.end, depth, bool(item.push_lasti)))
            with_label.append((handler, item.target))
        elif isinstance(item, TryEnd):
            if item.entry not in handlers:
                raise _marker_fault(flat, "a TryEnd comes before its TryBegin")
            if handlers[item.entry] is handler:
                handler = None
        else:
            line = item.lineno

    for user, label in with_label:
        if not isinstance(label, Label) or label not in places:
            what = user.op.name if isinstance(user, Instruction) else "a TryBegin"
            raise BytecodeError("label", f"{flat.qualname}: the target of {what} is not a Label in this code")
        user.target = instructions[places[label]] if places[label] < len(instructions) else flat.end
    if docstring_index is not None:
        used_consts.add(docstring_index)
    flat.consts = _prune(
        flat, _CONSTANT, consts.values, len(tables.consts), tables.used_consts - used_consts, docstring_index
    )
    flat.names = _prune(flat, _NAME, list(names), len(tables.names), tables.used_names - used_names)
    flat.flags &= ~VERSION.docstring_flag
    if isinstance(docstring, str):
        flat.flags |= VERSION.docstring_flag
    _number_variables(flat, with_variable, variables, parameters, tables)
    if handler:
        first = next((each for each in flat.instructions if each.handler is handler), flat.end)
        raise fault(flat, first, "try-markers", "a TryBegin has no TryEnd")
    return handlers


def _marker_fault(flat: FlatCode, problem: str) -> BytecodeError:
    return BytecodeError("try-markers", f"{flat.qualname}: after {len(flat.instructions)} instructions, {problem}")


def _prune(
    flat: FlatCode,
    operand: Operand,
    table: list[Any],
    inherited: int,
    dropped: frozenset[int],
    first: int | None = None,
) -> list[Any]:
    """Return `table` without the `dropped` indices and with `first` in front, renumbering the instructions.

    The entries after the `inherited` ones fill the gaps, so replacing one entry moves no other.
    """
    if not dropped and not first:
        return table
    added = iter(range(inherited, len(table)))
    filled = [next(added, None) if index in dropped else index for index in range(inherited)]
    order = sorted((index for index in [*filled, *added] if index is not None), key=lambda index: index != first)
    moved = {old: new for new, old in enumerate(order)}
    for instruction in flat.instructions:
        if instruction.op.operand is operand:
            index, flags = divmod(instruction.arg, 1 << instruction.op.flag_bits)
            instruction.arg = moved[index] << instruction.op.flag_bits | flags
    return [table[index] for index in order]


def _number_variables(
    flat: FlatCode, users: list[Instruction], operands: list[str | Variable], parameters: list[str], tables: Tables
) -> None:
    """Lay out the frame and give each instruction its slot, splitting any pair that does not fit in four bits each."""
    used = dict.fromkeys(operands)
    kept = [name for name in tables.locals if name in used or name not in tables.used_locals]
    flat.varnames = list(dict.fromkeys([*parameters, *kept, *[name for name in used if isinstance(name, str)]]))
    if flat.varnames[: len(parameters)] != list(parameters):
        raise BytecodeError("signature", f"{flat.qualname}: argnames has a name twice: {parameters}")
    slots: dict[str | Variable, int] = dict(zip(flat.varnames, count()))
    if flat.cellvars or flat.freevars:
        variables, cells = flat.variables, set(flat.cellvars)
        first_free = len(variables) - len(flat.freevars)
        slots.update({CellVar(name): index for index, name in enumerate(variables[:first_free]) if name in cells})
        slots.update({FreeVar(name): index for index, name in enumerate(flat.freevars, first_free)})
    second_halves = {}
    numbers = map(slots.__getitem__, operands)
    try:
        for instruction, first in zip(users, numbers, strict=True):
            if instruction.op.operand is not _LOCAL_PAIR:
                instruction.arg = first
                continue
            second = next(numbers)
            if first < 16 and second < 16:
                instruction.arg = first << 4 | second
            else:
                one, other = (OPS[name] for name in instruction.op.halves)
                instruction.op, instruction.arg = one, first
                second_halves[instruction] = Instruction(other, second, instruction.position, instruction.handler)
    except KeyError as error:
        (variable,) = error.args
        table = "cellvars" if isinstance(variable, CellVar) else "freevars"
        raise BytecodeError("operand", f"{flat.qualname}: {variable!r} is used but is not in {table}") from None
    if second_halves:
        flat.instructions = [half for each in flat.instructions for half in (each, second_halves.get(each)) if half]
