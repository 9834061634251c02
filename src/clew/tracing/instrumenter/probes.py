"""The instructions that the instrumenter adds.

A frame's state is the bottom slot of its operand stack, where `locals()` cannot see it. A probe is `state[k] = object`:
an operator rather than a call, so it uses no recursion depth and no profiler sees it.
"""

from clew.bytecode.builder import Fragment
from clew.bytecode.flat import FlatCode, Instruction
from clew.bytecode.versions import OPS, VERSION

ROOM = 5
"""The extra stack slots that it needs: the state, one for an instruction that was split, and a probe's three."""


class Probes(Fragment):
    """Emits them. `depth` is always that of the original code's stack."""

    def __init__(self, flat: FlatCode) -> None:
        super().__init__(flat)
        self._program: Instruction | None = None

    def start(self, first: Instruction) -> list[Instruction]:
        """Return the code that pushes the state, to go before `first`.

        Code that was pickled or marshalled has `b""` for its program, and gets a dict, which takes probes as well.
        """
        self._emit("LOAD_CONST")
        self._program = self._code[-1]
        self.copy()
        self._emit("truth")
        traced = Instruction(OPS["UNARY_NEGATIVE"])
        self._emit("skip_if_true", 0, traced)
        self._emit("not_taken")
        self.pop()
        self.build_dict(0)
        self._emit("JUMP_FORWARD", 0, first)
        self._code.append(traced)
        return self.take(first.position)

    def finish(self) -> None:
        """Reserve the last constant for the program."""
        assert self._program
        self._program.arg = len(self._flat.consts)
        self._flat.consts.append(b"")

    def load_cell(self, variable: int) -> None:
        """`-- cell`"""
        self._emit("load_closure", variable)

    def load_variable(self, variable: int, in_cell: bool) -> None:
        """`-- value`"""
        self._emit("LOAD_DEREF" if in_cell else "LOAD_FAST", variable)

    def hand_over(self, key: int, depth: int) -> None:
        """`object --`"""
        self.copy(depth + 2)
        self.load_const(key)
        self.store_item()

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

    def unbind_method(self, load: Instruction) -> None:
        """Make `load` leave a bound method and NULL, as otherwise nobody can say which of its two slots is NULL."""
        if load.op.flag_bits:
            load.arg &= ~1
        else:
            load.op = OPS["LOAD_ATTR"]
        self._emit("prepare_call")

    def restore_send(self, send: Instruction, suspend: Instruction) -> None:
        """Where `throw()` looks for a SEND just before the yield, put one there that never runs."""
        if VERSION.throw_reads_send:
            self._emit("JUMP_FORWARD", 0, suspend)
            self._emit(send.op.name, 0, send.target)
