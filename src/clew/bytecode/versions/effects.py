"""What an instruction does, in terms that hold on every version."""

from enum import IntFlag, auto
from typing import Any, NamedTuple

from clew.symbols import Symbols

__all__ = ["Action", "Effect", "Kind", "Slot"]


class Action(Symbols):
    """What an instruction means. A comment gives its `Effect.detail`, if it has one."""

    NOTHING = auto()
    RESUME = auto()  # "start", "yield" or "delegate": what the frame resumes after
    POP = auto()
    COPY = auto()
    SWAP = auto()
    PUSH_NULL = auto()

    LOAD_CONSTANT = auto()  # the value, unless it is in `co_consts`; `FlatCode.operand` covers both
    LOAD_LOCAL = auto()
    STORE_LOCAL = auto()
    DELETE_LOCAL = auto()
    SAVE_LOCAL = auto()  # move a local, bound or not, to the stack
    LOCAL_PAIR = auto()  # two loads or stores in one; see `Op.halves`
    MAKE_CELL = auto()
    COPY_FREE_VARIABLES = auto()
    LOAD_CLOSURE = auto()  # the cell itself; where there is no such opcode, LOAD_LOCAL of the cell's slot
    LOAD_CELL = auto()
    STORE_CELL = auto()
    DELETE_CELL = auto()
    LOAD_GLOBAL = auto()
    STORE_GLOBAL = auto()
    DELETE_GLOBAL = auto()
    LOAD_NAME = auto()
    STORE_NAME = auto()
    DELETE_NAME = auto()
    LOAD_NAMESPACE = auto()
    LOAD_NAME_OR_CELL = auto()  # from the popped `namespace`, or the frame's if none is popped, else the cell
    LOAD_NAME_OR_GLOBAL = auto()
    LOAD_BUILD_CLASS = auto()
    SET_UP_ANNOTATIONS = auto()

    LOAD_ATTRIBUTE = auto()
    STORE_ATTRIBUTE = auto()
    DELETE_ATTRIBUTE = auto()
    LOAD_METHOD = auto()
    LOAD_SPECIAL_METHOD = auto()  # the name, such as "__enter__"
    LOAD_SUPER_ATTRIBUTE = auto()
    LOAD_SUPER_METHOD = auto()
    LOAD_ITEM = auto()
    STORE_ITEM = auto()
    DELETE_ITEM = auto()
    LOAD_SLICE = auto()
    STORE_SLICE = auto()

    UNARY = auto()  # "+", "-", "~" or "not"
    BINARY = auto()  # "+", "+=" and so on
    COMPARE = auto()  # "<", "==" and so on
    CONTAINS = auto()  # "in" or "not in"
    IS = auto()  # "is" or "is not"
    TRUTH = auto()

    BUILD_TUPLE = auto()
    BUILD_LIST = auto()
    BUILD_SET = auto()
    BUILD_DICT = auto()  # from `key`, `value` pairs, or from each `value` and a tuple of `keys`
    BUILD_STRING = auto()
    BUILD_SLICE = auto()
    BUILD_INTERPOLATION = auto()
    BUILD_TEMPLATE = auto()
    FORMAT = auto()  # the conversion to apply first: None, "s", "r" or "a"
    CONVERT = auto()  # "s", "r" or "a"
    LIST_TO_TUPLE = auto()
    APPEND = auto()  # to a list or a set
    EXTEND = auto()  # a list or a set
    ADD_ENTRY = auto()
    UPDATE = auto()  # "keywords" if a repeated key is an error
    UNPACK = auto()

    KEYWORD_NAMES = auto()  # for the next CALL
    PREPARE_CALL = auto()  # may perform the CALL that follows it, and skip that
    CALL = auto()
    CALL_UNPACKED = auto()
    MAKE_FUNCTION = auto()
    SET_FUNCTION_ATTRIBUTE = auto()  # the role of the slot that is not `function` names the attribute
    MAKE_TYPE_OBJECT = auto()  # "TypeVar", "ParamSpec", "TypeVarTuple", "Generic" or "TypeAliasType"
    SET_TYPE_DEFAULT = auto()
    IMPORT = auto()
    IMPORT_FROM = auto()
    IMPORT_STAR = auto()
    PRINT = auto()

    JUMP = auto()
    BRANCH = auto()  # when it jumps: "true", "false", "none" or "not none"
    RETURN = auto()  # the popped `value`, or the operand if nothing is popped
    GET_ITERATOR = auto()
    NEXT = auto()  # jumps when the iterator is exhausted
    END_LOOP = auto()

    RAISE = auto()
    RERAISE = auto()
    ENTER_HANDLER = auto()
    LEAVE_HANDLER = auto()
    MATCH_EXCEPTION = auto()
    SPLIT_EXCEPTION_GROUP = auto()
    MERGE_EXCEPTION_GROUP = auto()
    CONVERT_STOP_ITERATION = auto()  # starts the handler that the compiler puts around a generator
    ENTER_WITH = auto()  # "__enter__" or "__aenter__"
    EXIT_WITH = auto()  # on an exception; the normal exit is a CALL

    MAKE_GENERATOR = auto()
    YIELD = auto()
    WRAP_ASYNC_YIELD = auto()
    GET_DELEGATE = auto()  # the iterator of a `yield from`
    GET_AWAITABLE = auto()
    GET_ASYNC_ITERATOR = auto()
    GET_ASYNC_NEXT = auto()
    SEND = auto()  # jumps when the receiver returns
    END_SEND = auto()
    END_THROW = auto()
    END_ASYNC_LOOP = auto()

    LENGTH = auto()
    MATCH_SEQUENCE = auto()
    MATCH_MAPPING = auto()
    MATCH_KEYS = auto()
    MATCH_CLASS = auto()


class Kind(IntFlag):
    """The set of things that a stack slot may hold. Only a subset of `OBJECT` is safe to hand to Python code."""

    NULL = auto()
    INDEX = auto()  # a loop's unboxed position in a sequence
    UNBOXED_LASTI = auto()
    PHANTOM = auto()  # counted in the depth at the end of a loop, but not always there
    LASTI = auto()
    NONE = auto()
    BOOL = auto()
    INT = auto()
    STR = auto()
    TUPLE = auto()
    LIST = auto()
    SET = auto()
    DICT = auto()
    CODE = auto()
    FUNCTION = auto()
    CELL = auto()
    ITERATOR = auto()
    INDEXED = auto()  # an iterator, or a sequence with its INDEX in the slot above
    EXCEPTION = auto()
    INTERPOLATION = auto()
    OTHER = auto()

    ANYTHING = (1 << 21) - 1
    OBJECT = ANYTHING & ~0b1111  # all but the first four


class Slot(NamedTuple):
    """One stack slot: its part in the instruction, and what it must hold (going in) or may hold (coming out).

    The role `_` marks a slot that is only reached over. A call's slots are `callable`, `self` (or NULL), each
    `argument`, and `keyword_names`; or `arguments` and `keywords` when they are unpacked. Where NULL goes before the
    callable, the first two are `method` (or NULL) and `callable_or_self`, which is `self` if there is a `method`.
    """

    role: str
    kind: Kind
    reuses: str | None = None
    """The role of a popped slot whose reference this one takes over on some runs."""


class Effect(NamedTuple):
    """What one opcode does, with one argument, along one edge. Slots are in stack order, the top last."""

    action: Action
    detail: Any
    peeks: tuple[Slot, ...]
    """The slots below `pops` that stay in place."""
    pops: tuple[Slot, ...]
    pushes: tuple[Slot, ...]
    sources: tuple[int | None, ...]
    """For each push, the index in `peeks + pops` of the slot that holds the same object, if one always does."""
    reads: tuple[int, ...]
    """Indices in `FlatCode.variables`, as are the next two. For the cell actions they mean the cell's contents."""
    writes: tuple[int, ...]
    clears: tuple[int, ...]
    can_raise: bool
    """Leaving aside `MemoryError` and whatever a trace function raises."""
    runs_code: bool
    """Whether arbitrary Python code may run, leaving aside finalisers."""
