"""What CPython 3.14 changed."""

from clew.bytecode.versions import py311, py313
from clew.bytecode.versions.effects import Action as A
from clew.bytecode.versions.effects import Kind
from clew.bytecode.versions.py311 import BACKWARD, INTEGER, NONE, RUNS, details
from clew.bytecode.versions.py313 import pair, setting
from clew.bytecode.versions.table import Operand, Row

_ROWS = py313.VERSION.rows
_OPERATORS = details(*py311.BINARY_OPERATORS)
_SUBSCRIPT = {"action": A.LOAD_ITEM, "stack": "container key -- value"}
_COMMON_CONSTANTS = {
    "ASSERTION_ERROR": AssertionError,
    "NOT_IMPLEMENTED_ERROR": NotImplementedError,
    "BUILTIN_TUPLE": tuple,
    "BUILTIN_ALL": all,
    "BUILTIN_ANY": any,
}

_IDIOMS = {
    "not_taken": "NOT_TAKEN",
    "load_assertion_error": "LOAD_COMMON_CONSTANT 0",
    "load_item": "BINARY_OP 26",
    "call_unpacked": "PUSH_NULL; CALL_FUNCTION_EX",
    "call_unpacked_keywords": "CALL_FUNCTION_EX",
    "end_loop": "END_FOR; POP_ITER",
    "enter_with": "COPY 1; LOAD_SPECIAL 1; SWAP 2; SWAP 3; LOAD_SPECIAL 0; CALL 0",
    "enter_async_with": "COPY 1; LOAD_SPECIAL 3; SWAP 2; SWAP 3; LOAD_SPECIAL 2; CALL 0",
    "exit_with": "LOAD_CONST n; LOAD_CONST n; LOAD_CONST n; CALL 3",
}

VERSION = py313.VERSION.revise(
    without="BEFORE_ASYNC_WITH BEFORE_WITH BINARY_SUBSCR BUILD_CONST_KEY_MAP LOAD_ASSERTION_ERROR RETURN_CONST",
    rows={
        "NOT_TAKEN": Row(A.NOTHING, "--"),
        "POP_TOP": Row(A.POP, "value:object/null/unboxed_lasti/index --"),
        "POP_ITER": Row(A.POP, "iterator --"),
        "LOAD_SMALL_INT": Row(
            A.LOAD_CONSTANT, "-- value", INTEGER, cases=lambda arg: {"detail": arg} if arg < 256 else None
        ),
        "LOAD_COMMON_CONSTANT": Row(
            A.LOAD_CONSTANT, "-- value", Operand.COMMON_CONSTANT, cases=details(*_COMMON_CONSTANTS.values())
        ),
        "LOAD_FAST_BORROW": _ROWS["LOAD_FAST"]._replace(owning="LOAD_FAST"),
        "LOAD_FAST_BORROW_LOAD_FAST_BORROW": pair("LOAD_FAST_BORROW", "LOAD_FAST_BORROW", "-- first second")._replace(
            owning="LOAD_FAST_LOAD_FAST"
        ),
        "LOAD_SPECIAL": Row(
            A.LOAD_SPECIAL_METHOD,
            "owner -- callable self:object/null~owner",
            Operand.SPECIAL_METHOD,
            RUNS,
            cases=details("__enter__", "__exit__", "__aenter__", "__aexit__"),
        ),
        "BINARY_OP": _ROWS["BINARY_OP"]._replace(cases=lambda arg: _SUBSCRIPT if arg == 26 else _OPERATORS(arg)),
        "BUILD_INTERPOLATION": Row(
            A.BUILD_INTERPOLATION,
            "value expression:str spec:str*bit0 -- interpolation:interpolation",
            Operand.INTERPOLATION,
            cases=lambda arg: {"detail": (None, "s", "r", "a")[arg >> 2]} if arg < 16 else None,
        ),
        "BUILD_TEMPLATE": Row(A.BUILD_TEMPLATE, "strings:tuple interpolations:tuple -- template"),
        "CALL_FUNCTION_EX": Row(
            A.CALL_UNPACKED, "callable null:null arguments keywords:dict/null -- result", NONE, RUNS
        ),
        "SET_FUNCTION_ATTRIBUTE": Row(
            A.SET_FUNCTION_ATTRIBUTE,
            "--",
            INTEGER,
            cases=setting(py313.FUNCTION_ATTRIBUTES | {16: "annotate:function"}),
        ),
        "WITH_EXCEPT_START": _ROWS["WITH_EXCEPT_START"]._replace(
            stack="exit self:object/null lasti:unboxed_lasti _ exception:exception | -- result"
        ),
        "END_ASYNC_FOR": _ROWS["END_ASYNC_FOR"]._replace(operand=BACKWARD),
    },
    skipped_after_loop=("END_FOR",),
    hidden_variables={
        **py313.VERSION.hidden_variables,
        ".format": Kind.INT,
        "__conditional_annotations__": Kind.SET,
        "__annotate__(format)": Kind.INT,
    },
    lasti=Kind.UNBOXED_LASTI,
    docstring_flag=0x4000000,
    common_constants=_COMMON_CONSTANTS,
    retests_short_circuits=False,
    idioms={**py313.VERSION.idioms, **_IDIOMS},
)
