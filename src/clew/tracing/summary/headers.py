"""The engine's copy of the schema and of the catalogue's vocabulary. `make headers` writes it."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import fill

from clew.catalogue.vocabulary import EFFECTS, KINDS, SPECIALS
from clew.tracing.summary import schema
from clew.tracing.summary.schema import Field

_STEP = schema.OPERATIONS["STEP"].fields
_PREAMBLE = "/* Written by `make headers`, from {}. */\n#pragma once\n/* clang-format off */"


def _lines(parts: Iterable[str]) -> str:
    text = " ".join(part.replace(" ", "\0") for part in parts)
    return fill(text, 120, initial_indent="    ", subsequent_indent="    ").replace("\0", " ")


def _enumeration(prefix: str, names: Iterable[str], type_name: str) -> str:
    return f"typedef enum {{\n{_lines(f'{prefix}_{name},' for name in names)}\n}} {type_name};"


def _constants(values: Mapping[str, int]) -> str:
    return f"enum {{\n{_lines(f'{name} = {value},' for name, value in values.items())}\n}};"


def _strings(name: str, texts: Iterable[str]) -> str:
    quoted = _lines(f'"{text}",' for text in texts)
    return f"static const char *const {name}[] = {{\n{quoted}\n}};"


def _structure(name: str, fields: Iterable[str]) -> str:
    return f"typedef struct {{\n    uint32_t {', '.join(fields)};\n}} {name};"


def _operation(operation: schema.Operation) -> str:
    """Its lists, if it has any, follow the structure."""
    own = list(operation.fields.items())[len(_STEP) * _extends_step(operation) :]
    fields = [name + "[INPUT_COUNT]" * (kind is Field.INPUTS) for name, kind in own if kind not in schema.LISTS]
    start = "StepOp step; uint32_t " if _extends_step(operation) else "uint32_t word, "
    return (
        f"typedef struct {{ {(start + ', '.join(fields)).rstrip(', ')}; }} {operation.name.title().replace('_', '')}Op;"
    )


def _extends_step(operation: schema.Operation) -> bool:
    return operation.is_step and operation.name != "STEP"


def headers() -> dict[str, str]:
    """Return the text of each header, by its path within the engine."""
    registers = {name: getattr(schema, name) for name in ("NOTHING", "SCRATCH", "FIRST_LOCAL")}
    vocabulary = [
        _PREAMBLE.format("catalogue/vocabulary.py and summary/schema.py"),
        '#include "port/platform.h"',
        _enumeration("KIND", KINDS, "Kind"),
        _enumeration("SPECIAL", SPECIALS, "Special"),
        _enumeration("WHERE", schema.WHERE, "Where"),
        "typedef uint32_t Effect;\n" + _constants(EFFECTS),
        _constants(schema.FLAGS),
        _constants(registers),
    ]
    shapes = ("".join(kind.value for kind in each.fields.values()) for each in schema.OPERATIONS.values())
    form = [
        _PREAMBLE.format("summary/schema.py"),
        '#include "port/platform.h"',
        _enumeration("OP", schema.OPERATIONS, "Operation"),
        _constants({name: getattr(schema, name) for name in ("FLAG_SHIFT", "PROBE_SPACING", "INPUT_COUNT")}),
        _constants({"OPERATION_COUNT": len(schema.OPERATIONS)}),
        *(_structure(each.__name__, each._fields) for each in (schema.Header, schema.Failure, schema.Layout)),
        "\n".join(map(_operation, schema.OPERATIONS.values())),
        _strings("NAME_OF", schema.OPERATIONS),
        "/* The fields of each operation, as the letters of `Field`. */\n" + _strings("FIELDS_OF", shapes),
    ]
    return {"semantics/vocabulary.h": "\n\n".join(vocabulary) + "\n", "runtime/schema.h": "\n\n".join(form) + "\n"}


if __name__ == "__main__":
    for path, text in headers().items():
        Path(sys.argv[1], path).write_text(text, encoding="ascii")
