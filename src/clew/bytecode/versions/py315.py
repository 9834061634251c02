"""What CPython 3.15 changed."""

from clew.bytecode.versions import py314
from clew.bytecode.versions.effects import Action as A
from clew.bytecode.versions.py311 import FORWARD, INTEGER, NONE, RAISES, RUNS, details, resuming
from clew.bytecode.versions.py313 import yielding
from clew.bytecode.versions.table import Row

_ROWS = py314.VERSION.rows
_COMMON_CONSTANTS = {
    **py314.VERSION.common_constants,
    "BUILTIN_LIST": list,
    "BUILTIN_SET": set,
    "CONSTANT_NONE": None,
    "CONSTANT_EMPTY_STR": "",
    "CONSTANT_TRUE": True,
    "CONSTANT_FALSE": False,
    "CONSTANT_MINUS_ONE": -1,
}

# Iteration takes two slots: an iterator and NULL, or a sequence and an unboxed index.
_INDEX = "index:index/null"
_LOOP = f"iterator:iterator/indexed {_INDEX}"
_DELEGATE = f"receiver {_INDEX}"
_GET_DELEGATE = {"action": A.GET_DELEGATE, "stack": f"iterable -- receiver:indexed~iterable {_INDEX}"}

_IDIOMS = {
    "import": "IMPORT_NAME n+2",
    "yield": "YIELD_VALUE 0; RESUME 9",
    "start_yield_from": "GET_ITER 3",
    "start_await": "PUSH_NULL",
}

VERSION = py314.VERSION.revise(
    without="GET_YIELD_FROM_ITER",
    rows={
        "RESUME": _ROWS["RESUME"]._replace(cases=resuming(_DELEGATE)),
        "LOAD_COMMON_CONSTANT": _ROWS["LOAD_COMMON_CONSTANT"]._replace(cases=details(*_COMMON_CONSTANTS.values())),
        "IMPORT_NAME": _ROWS["IMPORT_NAME"]._replace(flag_bits=2),
        "GET_ITER": Row(
            A.GET_ITERATOR,
            f"iterable -- iterator:indexed~iterable {_INDEX}",
            INTEGER,
            RUNS,
            cases={0: {}, 1: _GET_DELEGATE, 2: _GET_DELEGATE, 3: _GET_DELEGATE}.get,
            arg_is_optional=True,
        ),
        "FOR_ITER": Row(A.NEXT, f"{_LOOP} | -- item", FORWARD, RUNS, taken=f"{_LOOP} | -- end:phantom"),
        "POP_ITER": Row(A.POP, f"iterator {_INDEX} --"),
        "YIELD_VALUE": yielding(_DELEGATE),
        "SEND": Row(A.SEND, f"{_DELEGATE} | sent -- yielded", FORWARD, RUNS, taken=f"{_DELEGATE} | sent -- result"),
        "END_SEND": Row(A.END_SEND, f"{_DELEGATE} result -- result"),
        "CLEANUP_THROW": Row(
            A.END_THROW, f"{_DELEGATE} sent exception:exception -- none:none null:null result", NONE, RAISES
        ),
    },
    runs_before_generator=True,
    raising_needs_resume=True,
    hidden_variables={name: kind for name, kind in py314.VERSION.hidden_variables.items() if name != ".0"},
    common_constants=_COMMON_CONSTANTS,
    generator_expressions_get_iterator=True,
    idioms={**py314.VERSION.idioms, **_IDIOMS},
)
