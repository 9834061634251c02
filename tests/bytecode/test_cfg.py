from itertools import groupby
from types import FunctionType

import pytest

from clew.bytecode import BasicBlock, Bytecode, ControlFlowGraph, Instr, Label, TryBegin, TryEnd
from clew.bytecode.versions import OPS


def graph_of(function):
    return ControlFlowGraph.from_bytecode(Bytecode.from_code(function.__code__))


def run(graph, *arguments):
    return FunctionType(graph.to_code(), globals())(*arguments)


def returning(value):
    return [Instr("LOAD_CONST", value), Instr("RETURN_VALUE")]


def sign(a):
    try:
        if a < 0:
            return "minus"
    except TypeError:
        return "neither"
    return "plus"


def test_splitting_anywhere_keeps_the_behaviour():
    graph = graph_of(sign)
    for block in list(graph):
        while len(block) > 1:
            block = graph.split_block(block, 1)
    assert {len(block) for block in graph} == {1}
    assert [run(graph, each) for each in (-1, 1, "")] == ["minus", "plus", "neither"]


def test_a_graph_does_not_share_instructions():
    bytecode = Bytecode.from_code(sign.__code__)
    graph = ControlFlowGraph.from_bytecode(bytecode)
    assert graph == graph_of(sign)
    graph[0][0].set("NOP")
    assert graph != graph_of(sign)
    assert bytecode == Bytecode.from_code(sign.__code__)


def test_next_block_is_followed_out_of_order():
    graph = ControlFlowGraph()
    graph[0].append(Instr("RESUME", 0))
    skipped = graph.add_block(returning("skipped"))
    graph[0].next_block = graph.add_block(returning("chosen"))
    assert run(graph) == "chosen"
    assert [block is skipped for block in graph.get_dead_blocks()] == [True]


def test_deleting_a_dead_block_keeps_the_rest_of_its_region():
    begin, live = TryBegin(Label(), False), Label()
    items = [Instr("RESUME", 0), Instr("JUMP_FORWARD", live), begin, Instr("NOP"), live, Instr("RAISE_VARARGS", 0)]
    graph = ControlFlowGraph.from_bytecode(Bytecode([*items, TryEnd(begin), begin.target, *returning("caught")]))
    (dead,) = graph.get_dead_blocks()
    del graph[dead]
    assert (len(graph), run(graph)) == (3, "caught")


def test_stack_size_sets_the_depths_of_handlers():
    begin = TryBegin(Label(), True)
    items = [Instr("LOAD_CONST", 1), begin, Instr("RAISE_VARARGS", 0), TryEnd(begin), begin.target, Instr("RERAISE", 1)]
    graph = ControlFlowGraph.from_bytecode(Bytecode(items))
    assert (graph.compute_stacksize(), graph[0][1].stack_depth) == (3, 1)


def markers(graph):
    """Each block's markers and jumps, with a run of other instructions as a dot."""
    begins = [item for block in graph for item in block if isinstance(item, TryBegin)]

    def word(item):
        if isinstance(item, Instr):
            return "jump" if item.has_jump() else "."
        return f"begin{begins.index(item)}" if item in begins else f"end{begins.index(item.entry)}"

    return [" ".join(key for key, _ in groupby(map(word, block))) for block in graph]


def branching():
    begin, again, out, last = TryBegin(Label(), False, 0), TryBegin(Label(), False, 0), Label(), Label()
    again.target = begin.target
    name = next(name for name in ("POP_JUMP_FORWARD_IF_NONE", "POP_JUMP_IF_NONE") if name in OPS)
    items = [Instr("RESUME", 0), Instr("LOAD_CONST", None), Instr(name, last), begin, Instr("LOAD_CONST", 1)]
    items += [Instr(name, out), TryEnd(begin), Instr("NOP"), out, again, *returning(1), last, Instr("RAISE_VARARGS", 0)]
    return Bytecode([*items, TryEnd(again), begin.target, *returning("caught")])


def test_markers_stand_where_the_peer_puts_them():
    """The expected layout is that which PyPI `bytecode` 0.19.3 gives."""
    graph = ControlFlowGraph.from_bytecode(branching())
    assert markers(graph) == [". jump", "begin0 . jump", "end0 .", "end0 begin1 . end1", "begin2 . end2", "."]
    graph.compute_stacksize()
    assert graph.to_bytecode() == branching()
    assert run(graph) == "caught"


def test_a_repeated_marker_can_be_edited():
    graph = ControlFlowGraph.from_bytecode(branching())
    graph[4][0].target = graph.add_block(returning("elsewhere"))
    assert run(graph) == "elsewhere"
    graph[4].insert(0, Instr("RAISE_VARARGS", 0))
    with pytest.raises(RuntimeError, match="No active exception"):
        run(graph)


def test_only_the_last_instruction_jumps():
    block = BasicBlock([Instr("NOP"), jump := Instr("JUMP_FORWARD", BasicBlock())])
    for spoil in (lambda: block.append(Instr("NOP")), lambda: block.insert(0, jump)):
        with pytest.raises(ValueError, match="only the last"):
            spoil()
    assert block.get_jump() is jump.arg


def test_a_jump_to_a_deleted_block_is_an_error():
    graph = graph_of(sign)
    del graph[next(block.get_jump() for block in graph if block.get_jump() is not None)]
    with pytest.raises(ValueError, match="not in this code"):
        graph.to_code()


def test_thousands_of_blocks_meet_no_recursion_limit():
    exec("def f(a):\n" + "".join(f" if a == {n}: return {n}\n" for n in range(2500)), namespace := {})
    graph = graph_of(namespace["f"])
    assert len(graph) > 5000
    assert (graph.compute_stacksize(), graph.get_dead_blocks(), run(graph, 2499)) == (2, [], 2499)
    assert graph == graph_of(namespace["f"])


def test_a_growing_loop_has_no_stack_size():
    with pytest.raises(RuntimeError, match="stack depths"):
        Bytecode([top := Label(), Instr("LOAD_CONST", 1), Instr("JUMP_BACKWARD", top)]).compute_stacksize()
