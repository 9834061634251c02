import dis
import sys
from pathlib import Path
from types import CodeType, FunctionType

import pytest

from clew.bytecode import BytecodeError, verifier
from clew.bytecode.flag_bits import RESUMABLE
from clew.bytecode.flat import Instruction, decode, encode, pack, retarget, simplify
from clew.bytecode.versions import OPS, VERSION, Action

CONSTRUCTS = compile((Path(__file__).parent / "cases/constructs.py").read_text(), "constructs", "exec")


def result_of(code):
    exec(code, namespace := {"__name__": "constructs"})
    return namespace["result"]


def rewritten(code, edit):
    flat = decode(code)
    flat.consts = [rewritten(each, edit) if isinstance(each, CodeType) else each for each in flat.consts]
    edit(flat)
    flat.stacksize = verifier.check(pack(flat)).size
    return encode(flat)


def test_offsets_and_targets_agree_with_dis():
    code = compile("for a in b:\n" + " c = d\n" * 200, "", "exec")
    theirs = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    ours = decode(code).instructions
    assert [(each.op.name, each.offset, each.position) for each in ours] == [
        (each.opname, each.offset, tuple(each.positions)) for each in theirs
    ]
    assert [each.target.offset - 2 * each.target.prefixes for each in ours if each.target] == [
        each.argval for each in theirs if each.opcode in dis.hasjrel
    ]


def test_final_offset_locates_f_lasti():
    def function():
        return sys._getframe().f_lasti

    flat = decode(function.__code__)
    flat.instructions[1:1] = [Instruction(OPS["NOP"]) for _ in range(7)]
    lasti = FunctionType(encode(flat), globals())()
    (load,) = [each for each in flat.instructions if each.op.name == "LOAD_ATTR" and flat.operand(each) == "f_lasti"]
    assert load.final_offset == load.offset + 14 == lasti


def test_simplified_code_does_the_same():
    def edit(flat):
        simplify(flat)
        assert not any(each.op.halves or each.op.owning for each in flat.instructions)

    assert result_of(rewritten(CONSTRUCTS, edit)) == result_of(CONSTRUCTS)


class Sink(bytes):
    seen = 0

    def __setitem__(self, key, value):
        self.seen += 1


def test_probes_verify_and_run():
    sink = Sink()

    def edit(flat):
        flat.consts.append(sink)
        probed, before = [], {}
        for each in flat.instructions:
            if each.op.action in (Action.STORE_ATTRIBUTE, Action.SET_FUNCTION_ATTRIBUTE, Action.LEAVE_HANDLER):
                probe = [("COPY", 1), *[("LOAD_CONST", len(flat.consts) - 1)] * 2, ("STORE_SUBSCR", 0)]
                probed += [Instruction(OPS[name], arg, each.position, each.handler) for name, arg in probe]
                before[each] = probed[-4]
            probed.append(each)
        flat.instructions = probed
        retarget(flat, before)

    code = rewritten(CONSTRUCTS, edit)
    assert code.co_consts[-1] is sink
    assert result_of(code) == result_of(CONSTRUCTS)
    assert sink.seen > 20


def test_state_can_live_in_the_bottom_slot():
    def edit(flat):
        if flat.flags & RESUMABLE:
            return
        flat.consts.append(1)
        place = next(n for n, each in enumerate(flat.instructions) if each.op.action is Action.RESUME) + 1
        flat.instructions.insert(place, Instruction(OPS["LOAD_CONST"], len(flat.consts) - 1))
        for handler in flat.handlers():
            handler.depth += 1

    code = rewritten(CONSTRUCTS, edit)
    assert code.co_stacksize == CONSTRUCTS.co_stacksize + 1
    assert result_of(code) == result_of(CONSTRUCTS)


def test_probing_lasti_is_refused_where_it_is_no_object():
    flat = decode(compile("with a: b", "", "exec"))
    place = next(n for n, each in enumerate(flat.instructions) if each.op.action is Action.ENTER_HANDLER) + 1
    flat.instructions[place:place] = [Instruction(OPS["COPY"], 3), Instruction(OPS["POP_TOP"])]
    if VERSION.lasti.name == "LASTI":
        assert verifier.check(pack(flat)).size >= 5
    else:
        with pytest.raises(BytecodeError, match="handler's offset"):
            verifier.check(pack(flat))


def test_a_removed_target_is_an_error():
    flat = decode(compile("if a: b\nc", "", "exec"))
    flat.instructions.remove(next(each.target for each in flat.instructions if each.target))
    with pytest.raises(BytecodeError, match="not in the code"):
        encode(flat)
