"""What may matter on any run includes what mattered on one. CLEW_EXAMPLES=1000 makes a long run with new programs."""

import ast
import os

from hypothesis import HealthCheck, given, settings

import clew
from clew.flow import static_slice
from tests.tracing.generated import programs

EXAMPLES = os.environ.get("CLEW_EXAMPLES")


@settings(
    max_examples=int(EXAMPLES or 15),
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(template=programs())
def test_a_static_slice_contains_the_dynamic_one(template, tmp_path):
    source = template.replace("#", "7")
    static = static_slice(ast.parse(source), variable="result")
    assert static.assumptions == ()
    (path := tmp_path / f"program_{abs(hash(source))}.py").write_text(source, encoding="utf-8")
    (dynamic,) = clew.slice_module_at_return(str(path)).lines.values()
    assert set(dynamic) - set(static.lines) == set(), source
