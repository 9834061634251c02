"""What CPython 3.12 changed."""

from typing import Any

from clew.bytecode.versions import py311
from clew.bytecode.versions.effects import Action as A
from clew.bytecode.versions.effects import Kind
from clew.bytecode.versions.py311 import (
    CELL,
    CONSTANT,
    FORWARD,
    INTEGER,
    LOCAL,
    NAME,
    NONE,
    RAISES,
    RUNS,
    Cases,
    branch,
    comparing,
)
from clew.bytecode.versions.table import Operand, Risk, Row

# The outcomes for which each comparison is true: unordered is 1, less 2, greater 4 and equal 8.
COMPARISON_MASKS = (2, 10, 8, 7, 4, 12)
_COMPARISONS = {index: index << 4 | mask for index, mask in enumerate(COMPARISON_MASKS)}


def intrinsic(action: A, stack: str, detail: str | None = None, risk: Risk = RUNS) -> dict[str, Any]:
    """One case of CALL_INTRINSIC_1 or CALL_INTRINSIC_2."""
    return {"action": action, "stack": stack, "detail": detail, "risk": risk}


def method_bit(action: A, stack: str) -> Cases:
    """The lowest bit of the argument turns the load of an attribute into that of a method."""
    return lambda arg: {"action": action, "stack": stack} if arg & 1 else {}


_INTRINSICS_1 = {
    1: intrinsic(A.PRINT, "value -- result"),
    2: intrinsic(A.IMPORT_STAR, "module -- result"),
    3: intrinsic(A.CONVERT_STOP_ITERATION, "exception:exception -- converted:exception", risk=Risk.NONE),
    4: intrinsic(A.WRAP_ASYNC_YIELD, "value -- wrapped", risk=Risk.NONE),
    5: intrinsic(A.UNARY, "operand -- result", "+"),
    6: intrinsic(A.LIST_TO_TUPLE, "list:list -- tuple:tuple", risk=Risk.NONE),
    7: intrinsic(A.MAKE_TYPE_OBJECT, "name:str -- result", "TypeVar"),
    8: intrinsic(A.MAKE_TYPE_OBJECT, "name:str -- result", "ParamSpec"),
    9: intrinsic(A.MAKE_TYPE_OBJECT, "name:str -- result", "TypeVarTuple"),
    10: intrinsic(A.MAKE_TYPE_OBJECT, "parameters:tuple -- result", "Generic"),
    11: intrinsic(A.MAKE_TYPE_OBJECT, "parts:tuple -- result", "TypeAliasType"),
}
INTRINSICS_2 = {
    1: intrinsic(A.MERGE_EXCEPTION_GROUP, "original:exception raised:list -- exception:exception/none"),
    2: intrinsic(A.MAKE_TYPE_OBJECT, "name:str bound:function -- result", "TypeVar"),
    3: intrinsic(A.MAKE_TYPE_OBJECT, "name:str constraints:function -- result", "TypeVar"),
    4: intrinsic(A.SET_FUNCTION_ATTRIBUTE, "function:function type_parameters:tuple -- function", risk=Risk.NONE),
}
_METHOD = "method:object/null callable_or_self"

_IDIOMS = {
    "skip_if_true": "POP_JUMP_IF_TRUE",
    "positive": "CALL_INTRINSIC_1 5",
    "list_to_tuple": "CALL_INTRINSIC_1 6",
    "load_method": "LOAD_ATTR n+1",
    "call": "CALL n",
    "call_keywords": "CALL n",
    "end_loop": "END_FOR",
    "exit_with": "LOAD_CONST n; LOAD_CONST n; LOAD_CONST n; CALL 2",
    "yield": "YIELD_VALUE 1; RESUME 1",
    "protected_yield": "YIELD_VALUE 2; RESUME 1",
    "delegate_yield": "YIELD_VALUE 2",
    "wrap_async_yield": "CALL_INTRINSIC_1 4",
    "end_send": "END_SEND",
    "convert_stop_iteration": "CALL_INTRINSIC_1 3; RERAISE 1",
}

VERSION = py311.VERSION.revise(
    without="""
        ASYNC_GEN_WRAP IMPORT_STAR LIST_TO_TUPLE PREP_RERAISE_STAR PRINT_EXPR UNARY_POSITIVE
        LOAD_CLASSDEREF LOAD_METHOD PRECALL JUMP_IF_FALSE_OR_POP JUMP_IF_TRUE_OR_POP
        POP_JUMP_FORWARD_IF_TRUE POP_JUMP_FORWARD_IF_FALSE POP_JUMP_FORWARD_IF_NONE POP_JUMP_FORWARD_IF_NOT_NONE
        POP_JUMP_BACKWARD_IF_TRUE POP_JUMP_BACKWARD_IF_FALSE POP_JUMP_BACKWARD_IF_NONE POP_JUMP_BACKWARD_IF_NOT_NONE
    """,
    rows={
        "LOAD_FAST": Row(A.LOAD_LOCAL, "-- value", LOCAL, variables=("r",)),
        "LOAD_FAST_CHECK": Row(A.LOAD_LOCAL, "-- value", LOCAL, RAISES, variables=("r",)),
        "LOAD_FAST_AND_CLEAR": Row(A.SAVE_LOCAL, "-- value:object/null", LOCAL, variables=("rc",)),
        "STORE_FAST": Row(A.STORE_LOCAL, "value:object/null --", LOCAL, variables=("w",)),
        "LOAD_LOCALS": Row(A.LOAD_NAMESPACE, "-- namespace", NONE, RAISES),
        "LOAD_FROM_DICT_OR_DEREF": Row(A.LOAD_NAME_OR_CELL, "namespace -- value", CELL, RUNS, variables=("r",)),
        "LOAD_FROM_DICT_OR_GLOBALS": Row(A.LOAD_NAME_OR_GLOBAL, "namespace -- value", NAME, RUNS),
        "LOAD_ATTR": Row(
            A.LOAD_ATTRIBUTE,
            "owner -- value",
            NAME,
            RUNS,
            flag_bits=1,
            cases=method_bit(A.LOAD_METHOD, f"owner -- {_METHOD}"),
        ),
        "LOAD_SUPER_ATTR": Row(
            A.LOAD_SUPER_ATTRIBUTE,
            "super class owner -- value",
            NAME,
            RUNS,
            flag_bits=2,
            cases=method_bit(A.LOAD_SUPER_METHOD, f"super class owner -- {_METHOD}"),
        ),
        "BINARY_SLICE": Row(A.LOAD_SLICE, "container start stop -- value", NONE, RUNS),
        "STORE_SLICE": Row(A.STORE_SLICE, "value container start stop --", NONE, RUNS),
        "COMPARE_OP": py311.VERSION.rows["COMPARE_OP"]._replace(cases=comparing(_COMPARISONS)),
        "CALL_INTRINSIC_1": Row(A.UNARY, "operand -- result", Operand.INTRINSIC_1, cases=_INTRINSICS_1.get),
        "CALL_INTRINSIC_2": Row(A.BINARY, "left right -- result", Operand.INTRINSIC_2, cases=INTRINSICS_2.get),
        "KW_NAMES": Row(A.KEYWORD_NAMES, "--", CONSTANT, followed_by="CALL"),
        "CALL_FUNCTION_EX": Row(
            A.CALL_UNPACKED, "null:null callable arguments keywords:dict*bit0 -- result", INTEGER, RUNS
        ),
        "RETURN_CONST": Row(A.RETURN, "--", CONSTANT, halves=("LOAD_CONST", "RETURN_VALUE")),
        "POP_JUMP_IF_TRUE": branch("true", FORWARD, risk=RUNS),
        "POP_JUMP_IF_FALSE": branch("false", FORWARD, risk=RUNS),
        "POP_JUMP_IF_NONE": branch("none", FORWARD),
        "POP_JUMP_IF_NOT_NONE": branch("not none", FORWARD),
        "FOR_ITER": Row(
            A.NEXT, "iterator:iterator | -- item", FORWARD, RUNS, taken="iterator:iterator | -- end:phantom"
        ),
        "END_FOR": Row(A.END_LOOP, "iterator end:phantom --"),
        "YIELD_VALUE": Row(A.YIELD, "value -- sent", INTEGER, RUNS, followed_by="RESUME"),
        "SEND": Row(A.SEND, "receiver | sent -- yielded", FORWARD, RUNS, taken="receiver | sent -- result"),
        "END_SEND": Row(A.END_SEND, "receiver result -- result"),
        "CLEANUP_THROW": Row(A.END_THROW, "receiver sent exception:exception -- none:none result", NONE, RAISES),
    },
    load_local_checks_binding=False,
    inlines_comprehensions=True,
    generators_have_handler=True,
    # With keyword defaults alone, the dict arrives under the name `.defaults`.
    hidden_variables={".0": Kind.ITERATOR, ".defaults": Kind(0), ".kwdefaults": Kind.DICT, ".type_params": Kind.TUPLE},
    throw_reads_send=False,
    skipped_after_loop=("END_FOR",),
    merges_equal_positions=True,
    comparisons=_COMPARISONS,
    retests_short_circuits=True,
    idioms={**py311.VERSION.idioms, **_IDIOMS},
)
