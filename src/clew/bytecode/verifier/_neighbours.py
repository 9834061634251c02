"""The rules about which instructions must be neighbours, whatever the stack holds."""

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.printing import fault
from clew.bytecode.versions import VERSION, Action


def check_neighbours(flat: FlatCode, index: int, target: int | None) -> None:
    """Check the instructions that the interpreter takes for granted after this one, and at its `target`."""
    instructions = flat.instructions
    instruction = instructions[index]
    op = instruction.op
    following = instructions[index + 1] if index + 1 < len(instructions) else flat.end
    if op.followed_by and op.action is not Action.SEND:  # it is the yield that needs its SEND, as is checked below
        if following.op.name != op.followed_by:
            raise fault(flat, instruction, "sequence", f"{op.name} must be followed by {op.followed_by}")
        if op.action is Action.PREPARE_CALL and following.arg != instruction.arg:
            raise fault(flat, instruction, "sequence", f"{op.name} and {op.followed_by} must have the same argument")
    if op.action is Action.NEXT and target is not None:
        expected = VERSION.skipped_after_loop
        if tuple(each.op.name for each in instructions[target : target + len(expected)]) != expected:
            raise fault(flat, instruction, "sequence", f"{op.name} must jump to {', then '.join(expected)}")


def send_of(flat: FlatCode, index: int) -> Instruction | None:
    """Return the SEND that stands before a yield, if it does and the one byte that `throw()` reads holds its jump."""
    send = flat.instructions[index - 1]
    if send.op.action is not Action.SEND:
        return None
    units = 0
    for each in flat.instructions[index : index + 256]:
        if each is send.target:
            return send if units < 256 else None
        units += 1 + each.op.caches + max(each.prefixes, (each.arg.bit_length() - 1) // 8)
    return None
