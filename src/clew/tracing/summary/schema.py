"""The format of a summary. The writer, the verifier, the printer and the engine's constants all come from here.

A summary is an array of 32-bit words. The first is the place of the failure table, and segments follow. A segment is a
`Header` and then operations up to an END. They read and write *registers*, each of which holds a node of the dependence
graph, and look at *operands*, which are objects in the interpreter's own frame.

An operation is a word that names it, and then its fields. A *step* begins an instruction that may run other code. It
has flags in the upper bits of its first word, and is the last operation that its segment runs. One that is DEFERRED
need not make a node, because whatever uses its result also has its instructions and its inputs. The result then holds
only what it read of the heap, or for those of `PASSING_ON`, its first input.

The failure table is a count and then a `Failure` for each instruction that can raise and has no probe. Last comes the
probe table, with a word for every `PROBE_SPACING` bytes of code: the segment that a probe there runs, or 0.
"""

from enum import Enum
from typing import Any, NamedTuple

NOTHING, SCRATCH, FIRST_LOCAL = range(3)
"""The register that is always empty, one that is never read, and that of the first local variable."""
FLAG_SHIFT = 8
PROBE_SPACING = 4
INPUT_COUNT = 4


class Header(NamedTuple):
    has_run: int
    tail: int
    """The place of a segment for the next probe to run before its own, or 0."""
    exception: int
    """If its probe is the first of an exception handler, the operand that is the exception."""


class Failure(NamedTuple):
    offset: int
    """In the instrumented code."""
    segment: int
    place: int
    """Where in that segment the instruction comes."""
    site: int
    has_raised: int


class Layout(NamedTuple):
    """What the engine must know to make a frame. All but `flags` are counts."""

    sites: int
    registers: int
    slots: int
    """Of the interpreter's frame: the variables and then the stack."""
    arguments: int
    """The most that one call has."""
    cursors: int
    watches: int
    code_units: int
    flags: int
    positional_only: int
    positional: int
    keyword_only: int


class Summary(NamedTuple):
    """The summary of one code object. As a plain tuple, `marshal` can write it."""

    words: bytes
    objects: tuple[Any, ...]
    models: dict[int, str]
    """The objects that are to be replaced by the model of this name."""
    variables: tuple[str, ...]
    layout: tuple[int, ...]
    sites: list[tuple[int, ...]]
    """The offsets, in the original code, of each site's instructions."""
    lines: bytes
    """Pairs of 64-bit numbers: the place of a segment's or a failure's flag, and a line that it shows to have run."""


class Field(Enum):
    """What a word of an operation is. The letter stands for it in the engine's assertions."""

    SOURCE = "r"  # a register that is read
    TARGET = "w"  # one that is written
    REGION = "g"  # the first of two registers: the branch that last led into a region, and the guard at that time
    INPUTS = "4"  # INPUT_COUNT that are read, of which the last may be NOTHING
    SOURCES = "R"  # a count, and then that many
    TARGETS = "W"
    REGIONS = "G"
    SITE = "s"
    OBJECT = "o"  # an index of `objects`
    NAME = "n"  # the same, of a string
    MODEL = "m"  # the same, of a model
    OPERAND = "p"  # a slot of the interpreter's frame, counted from 1, or 0 for None
    OPERANDS = "P"
    CURSOR = "c"  # the state of a loop over a built-in container, or 0 for none
    WATCH = "h"  # one of the code's watched lines
    NUMBER = "i"
    FLAG = "b"


LISTS = {kind: Field(kind.value.lower()) for kind in Field if kind.value.isupper()}
"""The kind of each list's items. Lists are an operation's last fields."""


class Operation(NamedTuple):
    name: str
    code: int
    fields: dict[str, Field]
    is_step: bool


# NAME field:TYPE...  -- what it does. Operands come before an operation's other fields, and in a list, after them.
_PLAIN = """
END
ENTER     region:REGION                                            -- take control from the region
NODE      site:SITE result:TARGET on:INPUTS                        -- make a node
BRANCH    site:SITE result:TARGET on:INPUTS decides:REGIONS        -- make a node, and give it control of the regions
CATCH     result:TARGET decides:REGIONS                            -- the same, for the exception that has just arrived
GLOBAL    result:TARGET name:NAME
NAME      handed:OPERAND result:TARGET name:NAME or_global:FLAG    -- look in what is handed, or else in the namespace
NAMESPACE                                                          -- find the namespace of a module or class body
ADOPT     object:OPERAND keywords:FLAG                             -- it is the *args, or the **kwargs
BUILD     object:OPERAND keys:OBJECT shape:SOURCE items:SOURCES    -- it is a new list, tuple or dict
DEFINED   object:OPERAND by:SOURCE                                 -- it has defaults, or is a special method
GATHERED  object:OPERAND result:TARGET                             -- it is a class or dict made of a namespace
MIGHT     object:OPERAND branch:SOURCE where:NUMBER name:NAME      -- a branch passed over a write; see WHERE
CHECK     value:SOURCE                                             -- an oracle has read it
HIT       watch:WATCH watchpoint:NUMBER is_lap:FLAG                -- a watched line begins to run
WATCH     object:OPERAND watch:WATCH watchpoint:NUMBER value:SOURCE
SEED      watch:WATCH watchpoint:NUMBER result:TARGET              -- a forward slice starts here
CAPTURE   object:OPERAND value:SOURCE search:FLAG runs:NUMBER      -- keep it to show, and perhaps search it for secrets
SECRET    object:OPERAND value:SOURCE name:NAME                    -- it goes by a name that marks it as secret
"""
_STEP_FIELDS = "site:SITE result:TARGET on:INPUTS"
_STEPS = """
STEP                                                               -- one that looks at no object
RETURN           object:OPERAND guards:REGION
YIELD            object:OPERAND delivers:FLAG
LOAD_CELL        cell:OPERAND
STORE_CELL       cell:OPERAND
STORE_NAME       name:NAME is_global:FLAG
DELETE_NAME      name:NAME is_global:FLAG
LOAD_ATTRIBUTE   owner:OPERAND name:NAME
STORE_ATTRIBUTE  owner:OPERAND object:OPERAND name:NAME
DELETE_ATTRIBUTE owner:OPERAND name:NAME
LOAD_SUPER       after:OPERAND owner:OPERAND name:NAME
LOAD_ITEM        container:OPERAND key:OPERAND
STORE_ITEM       container:OPERAND key:OPERAND object:OPERAND value:SOURCE
DELETE_ITEM      container:OPERAND key:OPERAND
CONTAINS         item:OPERAND container:OPERAND
OPERATE          left:OPERAND right:OPERAND operators:OBJECT more:OPERANDS  -- two more for each further operator
TEST             object:OPERAND
ITERATE          iterable:OPERAND cursor:CURSOR
NEXT             iterator:OPERAND cursor:CURSOR item:TARGET
UNPACK           iterable:OPERAND star:NUMBER items:TARGETS
CALL             callee:OPERAND receiver:OPERAND keywords:OBJECT arguments:SOURCES objects:OPERANDS
CALL_STAR        callee:OPERAND positional:OPERAND keywords:OPERAND
APPLY            callee:OPERAND model:MODEL arguments:SOURCES objects:OPERANDS  -- an instruction that has a model
MATCH_KEYS       subject:OPERAND keys:OPERAND
MATCH_CLASS      subject:OPERAND type:OPERAND names:OPERAND positional:NUMBER
"""

PASSING_ON = frozenset(("OPERATE", "TEST", "ITERATE"))
DEFERRABLE = PASSING_ON | {"LOAD_ATTRIBUTE", "LOAD_CELL", "LOAD_ITEM", "CONTAINS", "NEXT", "UNPACK"}

WHERE = ("ITEMS", "ATTRIBUTE", "GLOBAL", "NAME", "ITEMS_OF_GLOBAL", "ITEMS_OF_ATTRIBUTE", "CELL")
"""For MIGHT: all that $0 holds, its attribute, a global, a name of the namespace, all that a global or the attribute
holds. A cell stands for its object, except in the last."""

FLAGS = {
    name: 1 << bit
    for names in (
        "CATCHING DISCARDED AWAITING RERAISING GATHERING DEFERRED",  # of a step
        "SILENT COROUTINE STAR STAR_STAR HIDDEN",  # of a layout
        "SHALLOW IN_PLACE COMPARES",  # of an operator
        "FEEDS_BACK ORACLE HAS_CALLBACK",  # of a model
    )
    for bit, name in enumerate(names.split())
}
STEP_FLAGS = tuple(FLAGS)[:6]


def _operations() -> dict[str, Operation]:
    found: dict[str, Operation] = {}
    for text, common in ((_PLAIN, ""), (_STEPS, _STEP_FIELDS)):
        for line in text.strip().splitlines():
            name, *own = line.partition("--")[0].split()
            fields = {label: Field[kind] for label, kind in (each.split(":") for each in (*common.split(), *own))}
            found[name] = Operation(name, len(found), fields, bool(common))
    return found


OPERATIONS = _operations()


def probe_table_size(code_units: int) -> int:
    return 2 * code_units // PROBE_SPACING + 1
