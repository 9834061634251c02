"""The check of the engine's layers can fail."""

import pytest

from tools.engine_layers import ROOT, faults, read

FILES = read(ROOT / "src/clew/tracing/engine")
GUIDE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_the_engine_passes():
    assert list(faults(FILES, GUIDE)) == []


@pytest.mark.parametrize(
    ("path", "added", "message"),
    [
        ("graph/fold.c", '#include "runtime/state.h"', "includes runtime/state.h, which is above it"),
        ("shadow/slots.c", "void\nf(void)\n{\n    classes_forget();\n}", "calls classes_forget of semantics/classes.c"),
        ("graph/sets.c", "void\nf(void)\n{\n    graph_fail();\n}", "graph.c, sets.c call each other in a circle"),
        ("graph/graph.c", "void\nf(PyObject *value)\n{\n}", "has PyObject"),
        ("runtime/run.c", "#if PY_VERSION_HEX < 1", "has #if, which belongs in port/"),
        ("semantics/items.c", "static int count;", "has the variable count"),
        ("semantics/items.c", "void\nf(void)\n{\n    static Node last = 0;\n}", "has the variable last"),
    ],
)
def test_a_breach_is_found(path, added, message):
    fault, *_ = faults(FILES | {path: f"{FILES[path]}\n{added}\n"}, GUIDE)
    assert message in fault
