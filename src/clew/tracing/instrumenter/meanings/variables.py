"""Constants, locals, cells, globals and the names of modules and class bodies."""

from collections.abc import Sequence

from clew.bytecode.versions import Action
from clew.tracing.instrumenter.machine import Machine, Turn, Variable
from clew.tracing.instrumenter.meanings.registry import loaded, means
from clew.tracing.instrumenter.values import EMPTY, Fact, Value, merge
from clew.tracing.summary import FIRST_LOCAL, SCRATCH

_READ_LOCALS = frozenset(("eval", "exec", "locals", "vars"))


@means(Action.LOAD_CONSTANT)
def _load_constant(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [Value((turn.offset,), (), Fact.CONSTANT, machine.flat.operand(turn.instruction))]


@means(Action.LOAD_LOCAL, Action.LOAD_CLOSURE)
def _load_local(machine: Machine, turn: Turn) -> Sequence[Value]:
    variable = turn.instruction.arg
    if turn.action is Action.LOAD_CLOSURE or variable in machine.facts.cells:
        return [Value((turn.offset,), (), Fact.CELL)]
    if turn.effect.can_raise and not machine.bound >> variable & 1:
        machine.may_fail(turn.instruction, machine.writer.site((turn.offset,)) if machine.block.catches else 0)
        machine.bound |= 1 << variable
    return [Value((turn.offset,), (FIRST_LOCAL + variable,))]


@means(Action.SAVE_LOCAL)
def _save_local(machine: Machine, turn: Turn) -> Sequence[Value]:
    return [Value((), (FIRST_LOCAL + turn.instruction.arg,), Fact.SAVED)]


@means(Action.STORE_LOCAL)
def _store_local(machine: Machine, turn: Turn) -> Sequence[Value]:
    value, turn.stack[-1] = turn.stack[-1], EMPTY
    machine.assign(
        FIRST_LOCAL + turn.instruction.arg, value if value.fact is Fact.SAVED else merge([value], turn.offset)
    )
    if value.fact is not Fact.SAVED:
        machine.bound |= 1 << turn.instruction.arg
    return []


@means(Action.DELETE_LOCAL)
def _delete_local(machine: Machine, turn: Turn) -> Sequence[Value]:
    machine.may_fail(turn.instruction, 0)
    machine.assign(FIRST_LOCAL + turn.instruction.arg, Value((turn.offset,)))
    machine.bound &= ~(1 << turn.instruction.arg)
    return []


def _look_in_namespace(machine: Machine, turn: Turn, or_global: bool) -> Value:
    result, name = machine.temporary(), machine.writer.object(machine.flat.operand(turn.instruction))
    machine.look(next(iter(turn.places("namespace")), None), "NAME", result, name, or_global)
    return merge([turn.merged(), Value((), (result,))])


@means(Action.LOAD_CELL, Action.LOAD_NAME_OR_CELL)
def _load_cell(machine: Machine, turn: Turn) -> Sequence[Value]:
    variable = turn.instruction.arg
    in_class = turn.action is Action.LOAD_NAME_OR_CELL
    value = _look_in_namespace(machine, turn, or_global=False) if in_class else turn.merged()
    value = merge([value], *machine.facts.cell_origins.get(variable, ()))
    return [machine.step("LOAD_CELL", value, [Variable(variable)], risky=False)]


@means(Action.STORE_CELL, Action.DELETE_CELL)
def _store_cell(machine: Machine, turn: Turn) -> Sequence[Value]:
    store_cell(machine, turn.instruction.arg, turn.merged())
    return []


def store_cell(machine: Machine, variable: int, value: Value) -> None:
    value = merge([value], *machine.facts.cell_origins.get(variable, ()))
    # The register is for whatever reads the frame's `f_locals`.
    result = FIRST_LOCAL + variable if variable in machine.facts.cells else SCRATCH
    machine.step("STORE_CELL", value, [Variable(variable)], result=result, risky=False)


@means(Action.LOAD_GLOBAL, Action.LOAD_NAME, Action.LOAD_NAME_OR_GLOBAL)
def _load_name(machine: Machine, turn: Turn) -> Sequence[Value]:
    name = machine.flat.operand(turn.instruction)
    if name in _READ_LOCALS:
        # The engine will look for each variable in its register, so bring those of the cells up to date.
        for variable in sorted(machine.facts.cells):
            machine.step("LOAD_CELL", EMPTY, [Variable(variable)], result=FIRST_LOCAL + variable, risky=False)
    machine.may_fail(turn.instruction, machine.writer.site((turn.offset,)))
    if turn.action is Action.LOAD_GLOBAL:
        result = machine.temporary()
        machine.writer.write("GLOBAL", result, machine.writer.object(name))
        implicit = (FIRST_LOCAL,) if name == "super" and machine.flat.argcount else ()
        return turn.pushing(loaded(name, Value((turn.offset,), (result, *implicit))))
    return [loaded(name, _look_in_namespace(machine, turn, or_global=True))]


@means(Action.STORE_GLOBAL, Action.STORE_NAME, Action.DELETE_GLOBAL, Action.DELETE_NAME)
def _store_name(machine: Machine, turn: Turn) -> Sequence[Value]:
    name = machine.writer.object(machine.flat.operand(turn.instruction))
    is_global = turn.action in (Action.STORE_GLOBAL, Action.DELETE_GLOBAL)
    is_special = machine.flat.operand(turn.instruction).endswith("__") and turn.action is Action.STORE_NAME
    if is_special and turn.stack[-1].fact is not Fact.CONSTANT and machine.flat.name != "<module>":
        machine.look(turn.place("value"), "DEFINED", machine.node(turn.merged()))
    operation = "STORE_NAME" if turn.effect.pops else "DELETE_NAME"
    machine.step(operation, turn.merged(), (), name, is_global, result=SCRATCH, risky=not turn.effect.pops)
    return []


@means(Action.IMPORT)
def _import(machine: Machine, turn: Turn) -> Sequence[Value]:
    is_lazy = turn.instruction.op.flag_bits and turn.instruction.arg & 1
    if is_lazy and turn.following is Action.IMPORT_FROM:
        return [machine.apply("import_lazily", turn.offset, turn.places())]
    return [machine.step("STEP", turn.merged())]


@means(Action.IMPORT_STAR)
def _import_star(machine: Machine, turn: Turn) -> Sequence[Value]:
    return turn.pushing(machine.apply("import_star", turn.offset, turn.places()))
