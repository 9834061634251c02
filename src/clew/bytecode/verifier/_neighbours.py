"""The rules about which instructions must be neighbours, whatever the stack holds."""

from clew.bytecode.columns import Columns
from clew.bytecode.simulator import Violation
from clew.bytecode.versions import OPS, VERSION, Action, Op

_AFTER_LOOP = bytes(OPS[name].number for name in VERSION.skipped_after_loop)


def check_neighbours(code: Columns, op: Op, index: int) -> None:
    """Check the instructions that the interpreter takes for granted after this one, and at its target."""
    if op.followed_by and op.action is not Action.SEND:  # it is the yield that needs its SEND: see `send_target`
        if index + 1 == len(code.opcodes) or code.op(index + 1).name != op.followed_by:
            raise Violation("sequence", f"{op.name} must be followed by {op.followed_by}")
        if op.action is Action.PREPARE_CALL and code.args[index + 1] != code.args[index]:
            raise Violation("sequence", f"{op.name} and {op.followed_by} must have the same argument")
    if op.action is Action.NEXT and not code.opcodes.startswith(_AFTER_LOOP, code.targets[index]):
        raise Violation("sequence", f"{op.name} must jump to {', then '.join(VERSION.skipped_after_loop)}")


def send_target(code: Columns, index: int) -> int | None:
    """Return the target of a SEND just before a yield, if the one byte that `throw()` reads holds its jump."""
    if not index or code.op(index - 1).action is not Action.SEND:
        return None
    target, units = code.targets[index - 1], 0
    for each in range(index, min(target, index + 256)):
        units += 1 + code.op(each).caches + max(code.prefixes.get(each, 0), (code.args[each].bit_length() - 1) // 8)
    return target if units < 256 else None
