"""What CPython 3.13 changed."""

from clew.bytecode.versions import py312
from clew.bytecode.versions.effects import Action as A
from clew.bytecode.versions.py311 import FORWARD, INTEGER, NAME, NONE, RUNS, Cases, branch, comparing
from clew.bytecode.versions.py312 import intrinsic, method_bit
from clew.bytecode.versions.table import Operand, Row

_ROWS = py312.VERSION.rows
_COMPARISONS = {
    index + cast: index << 5 | cast | mask for index, mask in enumerate(py312.COMPARISON_MASKS) for cast in (0, 16)
}
_INTRINSICS_2 = py312.INTRINSICS_2 | {5: intrinsic(A.SET_TYPE_DEFAULT, "parameter default:function -- parameter")}
_METHOD = "callable self:object/null~owner"
_CALL = "callable self:object/null argument*n"

FUNCTION_ATTRIBUTES = {1: "defaults:tuple", 2: "keyword_defaults:dict", 4: "annotations:tuple/dict", 8: "closure:tuple"}


def setting(attributes: dict[int, str]) -> Cases:
    """The cases of SET_FUNCTION_ATTRIBUTE."""
    return {arg: {"stack": f"{slot} function:function -- function"} for arg, slot in attributes.items()}.get


def pair(first: str, second: str, stack: str) -> Row:
    """Two instructions on locals in one."""
    accesses = tuple("r" if name.startswith("LOAD") else "w" for name in (first, second))
    return Row(A.LOCAL_PAIR, stack, Operand.LOCAL_PAIR, variables=accesses, halves=(first, second))


def yielding(delegate: str) -> Row:
    """YIELD_VALUE, whose argument says whether the frame is delegating to an iterator in the slots below."""
    return _ROWS["YIELD_VALUE"]._replace(cases={0: {}, 1: {"stack": f"{delegate} | value -- sent"}}.get)


_IDIOMS = {
    "truth": "TO_BOOL",
    "negate": "TO_BOOL; UNARY_NOT",
    "convert": "CONVERT_VALUE n",
    "format": "FORMAT_SIMPLE",
    "format_with_spec": "FORMAT_WITH_SPEC",
    "prepare_call": "PUSH_NULL",
    "name_keywords": "LOAD_CONST n",
    "call_keywords": "CALL_KW n",
    "load_closure": "LOAD_FAST n",
    "make_function": "MAKE_FUNCTION",
    "set_function_attribute": "SET_FUNCTION_ATTRIBUTE n",
    "end_loop": "END_FOR; POP_TOP",
    "yield": "YIELD_VALUE 0; RESUME 5",
    "protected_yield": "YIELD_VALUE 0; RESUME 1",
    "delegate_yield": "YIELD_VALUE 1",
}

VERSION = py312.VERSION.revise(
    without="FORMAT_VALUE KW_NAMES LOAD_CLOSURE",
    rows={
        "LOAD_FAST_LOAD_FAST": pair("LOAD_FAST", "LOAD_FAST", "-- first second"),
        "STORE_FAST_LOAD_FAST": pair("STORE_FAST", "LOAD_FAST", "first:object/null -- second"),
        "STORE_FAST_STORE_FAST": pair("STORE_FAST", "STORE_FAST", "second:object/null first:object/null --"),
        "LOAD_GLOBAL": Row(A.LOAD_GLOBAL, "-- value null:null*bit0", NAME, RUNS, flag_bits=1),
        "LOAD_ATTR": _ROWS["LOAD_ATTR"]._replace(cases=method_bit(A.LOAD_METHOD, f"owner -- {_METHOD}")),
        "LOAD_SUPER_ATTR": _ROWS["LOAD_SUPER_ATTR"]._replace(
            cases=method_bit(A.LOAD_SUPER_METHOD, f"super class owner -- {_METHOD}")
        ),
        "TO_BOOL": Row(A.TRUTH, "operand -- result:bool", NONE, RUNS),
        "UNARY_NOT": Row(A.UNARY, "operand:bool -- result:bool", detail="not"),
        "COMPARE_OP": _ROWS["COMPARE_OP"]._replace(cases=comparing(_COMPARISONS)),
        "CONVERT_VALUE": Row(
            A.CONVERT,
            "value -- text:str",
            Operand.CONVERSION,
            RUNS,
            cases={1: {"detail": "s"}, 2: {"detail": "r"}, 3: {"detail": "a"}}.get,
        ),
        "FORMAT_SIMPLE": Row(A.FORMAT, "value -- text:str~value", NONE, RUNS),
        "FORMAT_WITH_SPEC": Row(A.FORMAT, "value spec -- text:str", NONE, RUNS),
        "DICT_MERGE": _ROWS["DICT_MERGE"]._replace(stack="callable _ _ container:dict _*n-1 | mapping --"),
        "CALL": Row(A.CALL, f"{_CALL} -- result", INTEGER, RUNS),
        "CALL_KW": Row(A.CALL, f"{_CALL} keyword_names:tuple -- result", INTEGER, RUNS),
        "CALL_FUNCTION_EX": Row(
            A.CALL_UNPACKED, "callable null:null arguments keywords:dict*bit0 -- result", INTEGER, RUNS
        ),
        "CALL_INTRINSIC_2": _ROWS["CALL_INTRINSIC_2"]._replace(cases=_INTRINSICS_2.get),
        "MAKE_FUNCTION": Row(A.MAKE_FUNCTION, "code:code -- function:function"),
        "SET_FUNCTION_ATTRIBUTE": Row(A.SET_FUNCTION_ATTRIBUTE, "--", INTEGER, cases=setting(FUNCTION_ATTRIBUTES)),
        "POP_JUMP_IF_TRUE": branch("true", FORWARD, "condition:bool"),
        "POP_JUMP_IF_FALSE": branch("false", FORWARD, "condition:bool"),
        "END_FOR": Row(A.END_LOOP, "end:phantom --"),
        "YIELD_VALUE": yielding("receiver"),
    },
    null_goes_before_callable=False,
    branches_need_bool=True,
    exposes_incomplete_frames=False,
    skipped_after_loop=("END_FOR", "POP_TOP"),
    comparisons=_COMPARISONS,
    idioms={**py312.VERSION.idioms, **_IDIOMS},
)
