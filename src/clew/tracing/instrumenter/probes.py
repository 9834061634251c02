"""The instructions that the instrumenter adds.

A frame's state is the bottom slot of its operand stack, where `locals()` cannot see it. A probe is `-state`: an
operator rather than a call, so it uses no recursion depth and no profiler sees it. The engine tells which probe it is
from where the interpreter has got to, and finds the operands in the interpreter's frame.
"""

from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.fragment import Fragment
from clew.bytecode.versions import OPS, VERSION

ROOM = 4
"""The extra stack slots that it needs: the state, one for an instruction that was split, and a probe's two."""
_COPY, _NEGATE, _POP = OPS["COPY"], OPS["UNARY_NEGATIVE"], OPS["POP_TOP"]


def probe(depth: int, beside: Instruction) -> tuple[Instruction, Instruction, Instruction]:
    """Return a probe for a stack this deep without the state. The engine is called by the second instruction."""
    position, handler = beside.position, beside.handler
    return (
        Instruction(_COPY, depth + 1, position, handler),
        Instruction(_NEGATE, 0, position, handler),
        Instruction(_POP, 0, position, handler),
    )


class Probes(Fragment):
    """Emits the rest."""

    def __init__(self, flat: FlatCode) -> None:
        super().__init__(flat)
        self._program: Instruction | None = None

    def start(self, first: Instruction) -> list[Instruction]:
        """Return the code that pushes the state, to go before `first`.

        Code that was pickled or marshalled has the one `b""` for its program, and gets 0, which takes probes as well.
        """
        self._emit("LOAD_CONST")
        self._program = self._code[-1]
        self.copy()
        self.load_const(b"")
        self._emit("IS_OP", 1)
        traced = Instruction(_NEGATE)
        self._emit("skip_if_true", 0, traced)
        self._emit("not_taken")
        self.pop()
        self.load_const(0)
        self._code.append(traced)
        return self.take(first.position)

    def finish(self) -> None:
        """Reserve the last constant for the program."""
        assert self._program
        self._program.arg = len(self._flat.consts)
        self._flat.consts.append(b"")

    def drop_state(self, none: Instruction | None) -> None:
        """`state value -- value`. `none` is the instruction that loaded the value, if that is None.

        A subinterpreter runs only a function that returns nothing, which it tells by the instruction before a return.
        """
        if none:
            self.pop()
            self.pop()
            self._code.append(Instruction(none.op, none.arg))
        else:
            self.swap()
            self.pop()

    def restore_send(self, send: Instruction, suspend: Instruction) -> None:
        """Where `throw()` looks for a SEND just before the yield, put one there that never runs."""
        if VERSION.throw_reads_send:
            self._emit("JUMP_FORWARD", 0, suspend)
            self._emit(send.op.name, 0, send.target)
