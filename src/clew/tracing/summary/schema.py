"""The format of a summary. The writer, the verifier, the printer and the engine's constants all come from here.

A summary is an array of 32-bit words. The first is the place of the failure table, and segments follow. A probe names
a segment by its place. A segment is a `Header` and then operations up to an END. They read and write *registers*, each
of which holds a node of the dependence graph, and look at *operands*, which are objects that probes hand over.

An operation is a word that names it, and then its fields. A *step* begins an instruction that may run other code. It
has flags in the upper bits of its first word, and is the last operation that its segment runs.

The failure table is a count and then a `Failure` for each instruction that can raise and has no probe.
"""

from enum import Enum
from typing import Any, NamedTuple

NOTHING, SCRATCH, FIRST_LOCAL = range(3)
"""The register that is always empty, one that is never read, and that of the first local variable."""
FLAG_SHIFT = 8
HANDLER = 1 << 30
"""In a header's operand: the probe is the first of an exception handler."""


class Header(NamedTuple):
    has_run: int
    tail: int
    """The place of a segment for the next probe to run before its own, or 0."""
    operand: int
    """The one that its probe hands over."""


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
    operands: int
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
    lines: dict[int, tuple[int, ...]]
    """The lines that each segment, or each failure, shows to have run, by the place of its flag."""


class Field(Enum):
    """What a word of an operation is. The letter stands for it in the engine's assertions."""

    SOURCE = "r"  # a register that is read
    TARGET = "w"  # one that is written
    REGION = "g"  # the first of two registers: the branch that last led into a region, and the guard at that time
    SOURCES = "R"  # a count, and then that many
    TARGETS = "W"
    REGIONS = "G"
    SITE = "s"
    OBJECT = "o"  # an index of `objects`
    NAME = "n"  # the same, of a string
    MODEL = "m"  # the same, of a model
    OPERAND = "p"
    CURSOR = "c"  # the state of a loop over a list or a tuple, or 0 for none
    WATCH = "h"  # one of the code's watched lines
    NUMBER = "i"
    FLAG = "b"


LISTS = {Field.SOURCES: Field.SOURCE, Field.TARGETS: Field.TARGET, Field.REGIONS: Field.REGION}


class Operation(NamedTuple):
    name: str
    code: int
    fields: dict[str, Field]
    is_step: bool


# NAME field:TYPE...  -- what it does. `$0` is operand 0.
_PLAIN = """
END
ENTER     region:REGION                                         -- take control from the region
NODE      site:SITE result:TARGET on:SOURCES                    -- make a node
BRANCH    site:SITE result:TARGET on:SOURCES decides:REGIONS    -- make a node, and give it control of the regions
CATCH     result:TARGET decides:REGIONS                         -- the same, for the exception that has just arrived
CONSTANT  operand:OPERAND value:OBJECT                          -- supply an operand that needs no probe
GLOBAL    result:TARGET name:NAME
NAME      result:TARGET name:NAME handed:FLAG or_global:FLAG    -- look in $1 if handed, or else in the namespace
NAMESPACE                                                       -- find the namespace of a module or class body
ADOPT     keywords:FLAG                                         -- $0 is the *args, or the **kwargs
BUILD     keys:OBJECT shape:SOURCE items:SOURCES                -- $0 is a new list, tuple or dict
DEFINED   by:SOURCE                                             -- $0 has defaults, or is a special method
GATHERED  result:TARGET                                         -- $0 is a class or dict made of a namespace
MIGHT     branch:SOURCE where:NUMBER name:NAME                  -- a branch passed over a write; see WHERE
CHECK     value:SOURCE                                          -- an oracle has read it
HIT       watch:WATCH watchpoint:NUMBER is_lap:FLAG             -- a watched line begins to run
WATCH     watch:WATCH watchpoint:NUMBER value:SOURCE deep:FLAG  -- it has this value, which is $0 if deep
SEED      watch:WATCH watchpoint:NUMBER result:TARGET           -- a forward slice starts here
CAPTURE   value:SOURCE search:FLAG runs:NUMBER                  -- keep $0 to show, and perhaps search it for secrets
SECRET    value:SOURCE name:NAME                                -- $0 goes by a name that marks it as secret
"""
_STEP_FIELDS = "site:SITE result:TARGET on:SOURCES"
_STEPS = """
STEP                                                            -- one that looks at no object
RETURN           guards:REGION
YIELD            delivers:FLAG
LOAD_CELL
STORE_CELL
STORE_NAME       name:NAME is_global:FLAG
DELETE_NAME      name:NAME is_global:FLAG
LOAD_ATTRIBUTE   name:NAME
STORE_ATTRIBUTE  name:NAME
DELETE_ATTRIBUTE name:NAME
LOAD_SUPER       name:NAME
LOAD_ITEM
STORE_ITEM       value:SOURCE
DELETE_ITEM
CONTAINS
OPERATE          methods:OBJECT flags:NUMBER
TEST
ITERATE          cursor:CURSOR
NEXT             cursor:CURSOR item:TARGET
UNPACK           star:NUMBER items:TARGETS
CALL             keywords:OBJECT arguments:SOURCES              -- $0 is the callable, and the arguments follow
CALL_STAR
APPLY            model:MODEL arguments:SOURCES                  -- the same, for an instruction that has a model
MATCH_KEYS
MATCH_CLASS      positional:NUMBER
"""

WHERE = ("ITEMS", "ATTRIBUTE", "GLOBAL", "NAME", "ITEMS_OF_GLOBAL", "ITEMS_OF_ATTRIBUTE", "CELL")
"""For MIGHT: all that $0 holds, its attribute, a global, a name of the namespace, all that a global or the attribute
holds. A cell stands for its object, except in the last."""

FLAGS = {
    name: 1 << bit
    for names in (
        "CATCHING DISCARDED AWAITING RERAISING GATHERING",  # of a step
        "SILENT COROUTINE STAR STAR_STAR HIDDEN",  # of a layout
        "SHALLOW IN_PLACE COMPARES",  # of an operator
        "FEEDS_BACK ORACLE HAS_CALLBACK",  # of a model
    )
    for bit, name in enumerate(names.split())
}
STEP_FLAGS = tuple(FLAGS)[:5]


def _operations() -> dict[str, Operation]:
    found: dict[str, Operation] = {}
    for text, common in ((_PLAIN, ""), (_STEPS, _STEP_FIELDS)):
        for line in text.strip().splitlines():
            name, *own = line.partition("--")[0].split()
            fields = {label: Field[kind] for label, kind in (each.split(":") for each in (*common.split(), *own))}
            found[name] = Operation(name, len(found), fields, bool(common))
    return found


OPERATIONS = _operations()
