"""CPython 3.11, in full. Later versions list only what changed."""

import opcode
from collections.abc import Callable, Mapping
from typing import Any

from clew.bytecode.versions.effects import Action as A
from clew.bytecode.versions.effects import Kind
from clew.bytecode.versions.table import Operand, Risk, Row, Version

NONE, INTEGER, CONSTANT, NAME = Operand.NONE, Operand.INTEGER, Operand.CONSTANT, Operand.NAME
LOCAL, CELL, FORWARD, BACKWARD = Operand.LOCAL, Operand.CELL, Operand.FORWARD, Operand.BACKWARD
RAISES, RUNS = Risk.RAISES, Risk.RUNS_CODE
Cases = Callable[[int], Mapping[str, Any] | None]

_OPERATORS = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^")
BINARY_OPERATORS = (*_OPERATORS, *(f"{operator}=" for operator in _OPERATORS))


def details(*values: object) -> Cases:
    """The argument is the index of the detail."""
    return {arg: {"detail": value} for arg, value in enumerate(values)}.get


def comparing(arguments: Mapping[int, int]) -> Cases:
    """The cases of COMPARE_OP, given `Version.comparisons`."""
    return {
        arg: {"detail": opcode.cmp_op[index % 16], "stack": f"left right -- result:{'bool' if index >= 16 else ''}"}
        for index, arg in arguments.items()
    }.get


def resuming(delegate: str) -> Cases:
    """The cases of RESUME, given the slots in which a suspended frame keeps the iterator that it delegates to."""
    after = [{"detail": "start"}, {"detail": "yield"}, *[{"detail": "delegate", "stack": f"{delegate} _ | --"}] * 2]
    return lambda arg: after[arg & 3]


def branch(when: str, direction: Operand, tested: str = "condition", risk: Risk = Risk.NONE) -> Row:
    """A conditional jump that pops what it tests."""
    return Row(A.BRANCH, f"{tested} --", direction, risk, when, taken=f"{tested} --")


_COMPARISONS = {index: index for index in range(6)}
_CALL = "method:object/null callable_or_self argument*n"
_LASTI = "lasti:lasti/unboxed_lasti"

_STACK = {
    "CACHE": Row(A.NOTHING, "--"),
    "NOP": Row(A.NOTHING, "--"),
    "EXTENDED_ARG": Row(A.NOTHING, "--", INTEGER),
    "RESUME": Row(A.RESUME, "--", INTEGER, RUNS, cases=resuming("receiver")),
    "POP_TOP": Row(A.POP, "value --"),
    "PUSH_NULL": Row(A.PUSH_NULL, "-- null:null"),
    "COPY": Row(A.COPY, "value _*n-1 | -- value", INTEGER),
    "SWAP": Row(
        A.SWAP,
        "low:anything _*n-2 top:anything -- top _*n-2 low",
        INTEGER,
        cases=lambda arg: {"stack": "_ | --"} if arg == 1 else {},
    ),
}

_VARIABLES = {
    "LOAD_CONST": Row(A.LOAD_CONSTANT, "-- value", CONSTANT),
    "LOAD_ASSERTION_ERROR": Row(A.LOAD_CONSTANT, "-- value", detail=AssertionError),
    "LOAD_BUILD_CLASS": Row(A.LOAD_BUILD_CLASS, "-- value", NONE, RUNS),
    "LOAD_FAST": Row(A.LOAD_LOCAL, "-- value", LOCAL, RAISES, variables=("r",)),
    "STORE_FAST": Row(A.STORE_LOCAL, "value --", LOCAL, variables=("w",)),
    "DELETE_FAST": Row(A.DELETE_LOCAL, "--", LOCAL, RAISES, variables=("c",)),
    "MAKE_CELL": Row(A.MAKE_CELL, "--", CELL, variables=("rw",)),
    "COPY_FREE_VARS": Row(A.COPY_FREE_VARIABLES, "--", INTEGER),
    "LOAD_CLOSURE": Row(A.LOAD_CLOSURE, "-- cell:cell", CELL, RAISES, variables=("r",)),
    "LOAD_DEREF": Row(A.LOAD_CELL, "-- value", CELL, RAISES, variables=("r",)),
    "STORE_DEREF": Row(A.STORE_CELL, "value --", CELL, variables=("w",)),
    "DELETE_DEREF": Row(A.DELETE_CELL, "--", CELL, RAISES, variables=("c",)),
    "LOAD_CLASSDEREF": Row(A.LOAD_NAME_OR_CELL, "-- value", CELL, RUNS, variables=("r",)),
    "LOAD_GLOBAL": Row(A.LOAD_GLOBAL, "-- null:null*bit0 value", NAME, RUNS, flag_bits=1),
    "STORE_GLOBAL": Row(A.STORE_GLOBAL, "value --", NAME),
    "DELETE_GLOBAL": Row(A.DELETE_GLOBAL, "--", NAME, RAISES),
    "LOAD_NAME": Row(A.LOAD_NAME, "-- value", NAME, RUNS),
    "STORE_NAME": Row(A.STORE_NAME, "value --", NAME, RUNS),
    "DELETE_NAME": Row(A.DELETE_NAME, "--", NAME, RUNS),
    "SETUP_ANNOTATIONS": Row(A.SET_UP_ANNOTATIONS, "--", NONE, RUNS),
    "IMPORT_NAME": Row(A.IMPORT, "level names -- module", NAME, RUNS),
    "IMPORT_FROM": Row(A.IMPORT_FROM, "module | -- value", NAME, RUNS),
    "IMPORT_STAR": Row(A.IMPORT_STAR, "module --", NONE, RUNS),
}

_OPERATIONS = {
    "LOAD_ATTR": Row(A.LOAD_ATTRIBUTE, "owner -- value", NAME, RUNS),
    "STORE_ATTR": Row(A.STORE_ATTRIBUTE, "value owner --", NAME, RUNS),
    "DELETE_ATTR": Row(A.DELETE_ATTRIBUTE, "owner --", NAME, RUNS),
    "LOAD_METHOD": Row(A.LOAD_METHOD, "owner -- method:object/null callable_or_self", NAME, RUNS),
    "BINARY_SUBSCR": Row(A.LOAD_ITEM, "container key -- value", NONE, RUNS),
    "STORE_SUBSCR": Row(A.STORE_ITEM, "value container key --", NONE, RUNS),
    "DELETE_SUBSCR": Row(A.DELETE_ITEM, "container key --", NONE, RUNS),
    "UNARY_POSITIVE": Row(A.UNARY, "operand -- result", NONE, RUNS, "+"),
    "UNARY_NEGATIVE": Row(A.UNARY, "operand -- result", NONE, RUNS, "-"),
    "UNARY_INVERT": Row(A.UNARY, "operand -- result", NONE, RUNS, "~"),
    "UNARY_NOT": Row(A.UNARY, "operand -- result:bool", NONE, RUNS, "not"),
    "BINARY_OP": Row(A.BINARY, "left right -- result", Operand.BINARY_OPERATOR, RUNS, cases=details(*BINARY_OPERATORS)),
    "COMPARE_OP": Row(A.COMPARE, "left right -- result", Operand.COMPARISON, RUNS, cases=comparing(_COMPARISONS)),
    "CONTAINS_OP": Row(A.CONTAINS, "item container -- result:bool", INTEGER, RUNS, cases=details("in", "not in")),
    "IS_OP": Row(A.IS, "left right -- result:bool", INTEGER, cases=details("is", "is not")),
    "PRINT_EXPR": Row(A.PRINT, "value --", NONE, RUNS),
    "GET_LEN": Row(A.LENGTH, "subject | -- length:int", NONE, RUNS),
    "MATCH_SEQUENCE": Row(A.MATCH_SEQUENCE, "subject | -- result:bool"),
    "MATCH_MAPPING": Row(A.MATCH_MAPPING, "subject | -- result:bool"),
    "MATCH_KEYS": Row(A.MATCH_KEYS, "subject keys:tuple | -- values:tuple/none", NONE, RUNS),
    "MATCH_CLASS": Row(A.MATCH_CLASS, "subject class names:tuple -- values:tuple/none", INTEGER, RUNS),
}

_COLLECTIONS = {
    "BUILD_TUPLE": Row(A.BUILD_TUPLE, "item*n -- tuple:tuple", INTEGER),
    "BUILD_LIST": Row(A.BUILD_LIST, "item*n -- list:list", INTEGER),
    "BUILD_SET": Row(A.BUILD_SET, "item*n -- set:set", INTEGER, RUNS),
    "BUILD_MAP": Row(A.BUILD_DICT, "key,value*n -- dict:dict", INTEGER, RUNS),
    "BUILD_CONST_KEY_MAP": Row(A.BUILD_DICT, "value*n keys:tuple -- dict:dict", INTEGER, RUNS),
    "BUILD_STRING": Row(A.BUILD_STRING, "item*n -- text:str", INTEGER, RAISES),
    "BUILD_SLICE": Row(
        A.BUILD_SLICE, "start stop step*bit0 -- slice", INTEGER, cases=lambda arg: {} if arg in (2, 3) else None
    ),
    "FORMAT_VALUE": Row(
        A.FORMAT, "value spec*bit2 -- text:str", INTEGER, RUNS, cases=details(*(None, "s", "r", "a") * 2)
    ),
    "LIST_TO_TUPLE": Row(A.LIST_TO_TUPLE, "list:list -- tuple:tuple"),
    "LIST_APPEND": Row(A.APPEND, "container:list _*n-1 | item --", INTEGER),
    "SET_ADD": Row(A.APPEND, "container:set _*n-1 | item --", INTEGER, RUNS),
    "LIST_EXTEND": Row(A.EXTEND, "container:list _*n-1 | iterable --", INTEGER, RUNS),
    "SET_UPDATE": Row(A.EXTEND, "container:set _*n-1 | iterable --", INTEGER, RUNS),
    "MAP_ADD": Row(A.ADD_ENTRY, "container:dict _*n-1 | key value --", INTEGER, RUNS),
    "DICT_UPDATE": Row(A.UPDATE, "container:dict _*n-1 | mapping --", INTEGER, RUNS),
    # The callable is read only to name it in an error.
    "DICT_MERGE": Row(A.UPDATE, "callable _ container:dict _*n-1 | mapping --", INTEGER, RUNS, "keywords"),
    # The first item ends on top.
    "UNPACK_SEQUENCE": Row(A.UNPACK, "iterable -- item*n", INTEGER, RUNS),
    "UNPACK_EX": Row(A.UNPACK, "iterable -- item*high rest:list item*low", INTEGER, RUNS),
}

_CALLS = {
    "KW_NAMES": Row(A.KEYWORD_NAMES, "--", CONSTANT, followed_by="PRECALL"),
    # `dis.stack_effect` charges the arguments to PRECALL, but they stay on the stack until CALL.
    "PRECALL": Row(A.PREPARE_CALL, f"{_CALL} | --", INTEGER, RUNS, followed_by="CALL"),
    "CALL": Row(A.CALL, f"{_CALL} -- result", INTEGER, RUNS),
    "CALL_FUNCTION_EX": Row(A.CALL_UNPACKED, "null:null callable arguments keywords*bit0 -- result", INTEGER, RUNS),
    "MAKE_FUNCTION": Row(
        A.MAKE_FUNCTION,
        "defaults:tuple*bit0 keyword_defaults:dict*bit1 annotations:tuple/dict*bit2 closure:tuple*bit3 code:code"
        " -- function:function",
        INTEGER,
    ),
}

_CONTROL = {
    "RETURN_VALUE": Row(A.RETURN, "value --"),
    "JUMP_FORWARD": Row(A.JUMP, "--", FORWARD, taken="--"),
    "JUMP_BACKWARD": Row(A.JUMP, "--", BACKWARD, RUNS, taken="--"),  # signal handlers run here
    "JUMP_BACKWARD_NO_INTERRUPT": Row(A.JUMP, "--", BACKWARD, taken="--"),
    "JUMP_IF_TRUE_OR_POP": Row(A.BRANCH, "condition --", FORWARD, RUNS, "true", taken="condition | --"),
    "JUMP_IF_FALSE_OR_POP": Row(A.BRANCH, "condition --", FORWARD, RUNS, "false", taken="condition | --"),
    "POP_JUMP_FORWARD_IF_TRUE": branch("true", FORWARD, risk=RUNS),
    "POP_JUMP_FORWARD_IF_FALSE": branch("false", FORWARD, risk=RUNS),
    "POP_JUMP_FORWARD_IF_NONE": branch("none", FORWARD),
    "POP_JUMP_FORWARD_IF_NOT_NONE": branch("not none", FORWARD),
    "POP_JUMP_BACKWARD_IF_TRUE": branch("true", BACKWARD, risk=RUNS),
    "POP_JUMP_BACKWARD_IF_FALSE": branch("false", BACKWARD, risk=RUNS),
    "POP_JUMP_BACKWARD_IF_NONE": branch("none", BACKWARD, risk=RUNS),
    "POP_JUMP_BACKWARD_IF_NOT_NONE": branch("not none", BACKWARD, risk=RUNS),
    "GET_ITER": Row(A.GET_ITERATOR, "iterable -- iterator:iterator", NONE, RUNS),
    "FOR_ITER": Row(A.NEXT, "iterator:iterator | -- item", FORWARD, RUNS, taken="iterator:iterator --"),
}

_EXCEPTIONS = {
    "RAISE_VARARGS": Row(
        A.RAISE,
        "--",
        INTEGER,
        RUNS,
        cases={0: {}, 1: {"stack": "exception --"}, 2: {"stack": "exception cause --"}}.get,
    ),
    "RERAISE": Row(
        A.RERAISE,
        f"{_LASTI} _*n-1 | exception:exception --",
        INTEGER,
        RAISES,
        cases=lambda arg: {} if arg else {"stack": "exception:exception --"},
    ),
    "PUSH_EXC_INFO": Row(A.ENTER_HANDLER, "exception:exception -- previous:exception/none exception"),
    "POP_EXCEPT": Row(A.LEAVE_HANDLER, "previous:exception/none --"),
    "CHECK_EXC_MATCH": Row(A.MATCH_EXCEPTION, "exception:exception | class -- result:bool", NONE, RAISES),
    "CHECK_EG_MATCH": Row(
        A.SPLIT_EXCEPTION_GROUP,
        "exception:exception/none class -- rest:exception/none match:exception/none",
        NONE,
        RUNS,
    ),
    "PREP_RERAISE_STAR": Row(
        A.MERGE_EXCEPTION_GROUP, "original:exception raised:list -- exception:exception/none", NONE, RUNS
    ),
    "BEFORE_WITH": Row(A.ENTER_WITH, "manager -- exit result", NONE, RUNS, "__enter__"),
    "BEFORE_ASYNC_WITH": Row(A.ENTER_WITH, "manager -- exit result", NONE, RUNS, "__aenter__"),
    "WITH_EXCEPT_START": Row(A.EXIT_WITH, f"exit {_LASTI} _ exception:exception | -- result", NONE, RUNS),
}

_GENERATORS = {
    # `dis.stack_effect` leaves out the value that starts the generator. `throw()` can raise here and at a yield.
    "RETURN_GENERATOR": Row(A.MAKE_GENERATOR, "-- sent", NONE, RUNS),
    "YIELD_VALUE": Row(A.YIELD, "value -- sent", NONE, RUNS, followed_by="RESUME"),
    "ASYNC_GEN_WRAP": Row(A.WRAP_ASYNC_YIELD, "value -- wrapped"),
    "GET_YIELD_FROM_ITER": Row(A.GET_DELEGATE, "iterable -- receiver~iterable", NONE, RUNS),
    "GET_AWAITABLE": Row(A.GET_AWAITABLE, "awaitable -- receiver", INTEGER, RUNS),
    "GET_AITER": Row(A.GET_ASYNC_ITERATOR, "iterable -- iterator", NONE, RUNS),
    "GET_ANEXT": Row(A.GET_ASYNC_NEXT, "iterator | -- receiver", NONE, RUNS),
    "SEND": Row(
        A.SEND, "receiver | sent -- yielded", FORWARD, RUNS, taken="receiver sent -- result", followed_by="YIELD_VALUE"
    ),
    "END_ASYNC_FOR": Row(A.END_ASYNC_LOOP, "iterator exception:exception --", NONE, RAISES),
}

_IDIOMS = {
    "truth": "",
    "not_taken": "",
    "skip_if_true": "POP_JUMP_FORWARD_IF_TRUE",
    "negate": "UNARY_NOT",
    "positive": "UNARY_POSITIVE",
    "load_item": "BINARY_SUBSCR",
    "list_to_tuple": "LIST_TO_TUPLE",
    "convert": "",
    "format": "FORMAT_VALUE n",
    "format_with_spec": "FORMAT_VALUE n+4",
    "load_assertion_error": "LOAD_ASSERTION_ERROR",
    "import": "IMPORT_NAME n",
    "prepare_call": "PUSH_NULL; SWAP 2",
    "load_method": "LOAD_METHOD n",
    "call": "PRECALL n; CALL n",
    "name_keywords": "KW_NAMES n",
    "call_keywords": "PRECALL n; CALL n",
    "call_unpacked": "CALL_FUNCTION_EX 0",
    "call_unpacked_keywords": "CALL_FUNCTION_EX 1",
    "load_closure": "LOAD_CLOSURE n",
    "make_function": "MAKE_FUNCTION n",
    "set_function_attribute": "",
    "end_loop": "",
    "enter_with": "BEFORE_WITH",
    "enter_async_with": "BEFORE_ASYNC_WITH",
    "exit_with": "LOAD_CONST n; LOAD_CONST n; LOAD_CONST n; PRECALL 2; CALL 2",
    "yield": "YIELD_VALUE; RESUME 1",
    "protected_yield": "YIELD_VALUE; RESUME 1",
    "delegate_yield": "YIELD_VALUE",
    "wrap_async_yield": "ASYNC_GEN_WRAP",
    "start_yield_from": "GET_YIELD_FROM_ITER",
    "start_await": "",
    "end_send": "",
}

VERSION = Version(
    rows=_STACK | _VARIABLES | _OPERATIONS | _COLLECTIONS | _CALLS | _CONTROL | _EXCEPTIONS | _GENERATORS,
    null_goes_before_callable=True,
    branches_need_bool=False,
    load_local_checks_binding=True,
    inlines_comprehensions=False,
    generators_have_handler=False,
    runs_before_generator=False,
    raising_needs_resume=False,
    exposes_incomplete_frames=True,
    hidden_variables={".0": Kind.ITERATOR},
    throw_reads_send=True,
    skipped_after_loop=(),
    lasti=Kind.LASTI,
    docstring_flag=0,
    merges_equal_positions=False,
    comparisons=_COMPARISONS,
    common_constants={},
    generator_expressions_get_iterator=False,
    retests_short_circuits=False,
    idioms=_IDIOMS,
)
