"""Passes over jumps.

Until the last pass, whatever is jumped to is a mark: a NOP that stands for a label. No real instruction is a target,
so a pass may replace one freely, and a rule about neighbours cannot reach across a label. Jumps all have their forward
opcode, wherever they go.
"""

from clew.bytecode.flat import FlatCode, Instruction, retarget
from clew.bytecode.versions import OPS, VERSION, Action, Operand

MARK, JUMP = OPS["NOP"], OPS["JUMP_FORWARD"]
_CONDITIONAL = [OPS[name] for name, row in VERSION.rows.items() if row.action is Action.BRANCH]
BRANCHES = {(op.effect().detail, op.operand): op for op in _CONDITIONAL if op.effect(jump=True).pops}
"""The jumps that pop what they test, by their condition and direction."""
KEEPING_BRANCHES = {op.effect().detail: op for op in _CONDITIONAL if not op.effect(jump=True).pops}
"""The jumps that keep what they test if they are taken, on the versions that have any."""

_CONDITIONS = {op: condition for (condition, _), op in BRANCHES.items()}
_OPPOSITES = {
    BRANCHES[condition, Operand.FORWARD]: BRANCHES[opposite, Operand.FORWARD]
    for pair in [("true", "false"), ("none", "not none")]
    for condition, opposite in [pair, pair[::-1]]
}


def beside(instruction: Instruction, name: str, arg: int = 0, target: Instruction | None = None) -> Instruction:
    """Return a new instruction with the position and handler of `instruction`."""
    return Instruction(OPS[name], arg, instruction.position, instruction.handler, target)


def _landings(code: list[Instruction]) -> dict[Instruction, Instruction]:
    """Map each mark to the real instruction that follows it."""
    landings = {}
    following = code[-1]
    for instruction in reversed(code):
        if instruction.op is MARK:
            landings[instruction] = following
        else:
            following = instruction
    return landings


def thread(code: list[Instruction]) -> None:
    """Make each jump go straight to where it would end up, and return at once if that is all it would do."""
    landings = _landings(code)
    index = {instruction: number for number, instruction in enumerate(code)}
    # One pass is enough: every jump that lies ahead has been threaded already.
    for jump in reversed(code):
        if jump.target is None:
            continue
        landing = landings[jump.target]
        if jump.op is JUMP and (landing.op is JUMP or landing.op is OPS["RETURN_VALUE"]):
            jump.op, jump.target, jump.handler = landing.op, landing.target, landing.handler
        elif jump.op in _OPPOSITES and landing.op is JUMP and landing.handler is jump.handler:
            assert landing.target
            if index[landing.target] > index[jump] or ("true", Operand.BACKWARD) in BRANCHES:
                jump.target = landing.target


def prune(code: list[Instruction]) -> list[Instruction]:
    """Drop what cannot be reached, jumps that go nowhere and marks that nothing goes to."""
    index = {instruction: number for number, instruction in enumerate(code)}
    reached = bytearray(len(code))
    pending = [0]
    while pending:
        number = pending.pop()
        while not reached[number]:
            reached[number] = True
            instruction = code[number]
            if instruction.target:
                pending.append(index[instruction.target])
            if instruction.handler and instruction.op is not MARK:
                pending.append(index[instruction.handler.target])
            number += instruction.op.falls_through
    code = _without_idle_marks([instruction for instruction in code if reached[index[instruction]]])

    landings = _landings(code)
    kept: list[Instruction] = []
    for number, instruction in enumerate(code[:-1]):
        if instruction.op is JUMP and instruction.target:
            following = landings.get(code[number + 1])
            if landings[instruction.target] is following:
                continue
            before = code[number - 1]
            if before.op in _OPPOSITES and before.handler is instruction.handler:
                assert before.target
                if landings[before.target] is following:
                    before.op, before.target = _OPPOSITES[before.op], instruction.target
                    continue
        kept.append(instruction)
    return _without_idle_marks([*kept, code[-1]])


def _without_idle_marks(code: list[Instruction]) -> list[Instruction]:
    real = [instruction for instruction in code if instruction.op is not MARK]
    wanted = {each.target for each in real} | {each.handler.target for each in real if each.handler}
    return [instruction for instruction in code if instruction.op is not MARK or instruction in wanted]


def finish(flat: FlatCode, code: list[Instruction]) -> None:
    """Give each jump its direction, remove the marks, and put the result in `flat`."""
    landings = _landings(code)
    behind: set[Instruction | None] = set()
    loops: dict[Instruction, Instruction] = {}
    directed = []
    for number, instruction in enumerate(code):
        op, target = instruction.op, instruction.target
        if op is MARK:
            behind.add(instruction)
            continue
        directed.append(instruction)
        if op in _CONDITIONS or op in KEEPING_BRANCHES.values():
            directed += [beside(instruction, name) for name in VERSION.idioms["not_taken"].split()]
        if target and target in behind and op.operand is Operand.FORWARD:
            loops[landings[target]] = instruction
            if op is JUMP:
                instruction.op = OPS["JUMP_BACKWARD"]
            elif backward := BRANCHES.get((_CONDITIONS[op], Operand.BACKWARD)):
                instruction.op = backward
            else:
                directed.append(beside(instruction, "JUMP_BACKWARD", target=target))
                instruction.op, instruction.target = _OPPOSITES[op], code[number + 1]

    flat.instructions = []
    for instruction in directed:
        # Until 3.13, a signal's exception at a backward jump is blamed on the instruction before the jump's target.
        if (jump := loops.get(instruction)) and flat.instructions[-1].handler is not jump.handler:
            flat.instructions.append(beside(jump, "NOP"))
        flat.instructions.append(instruction)
    retarget(flat, landings)
