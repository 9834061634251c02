"""Random programs do what CPython makes of the same source. `python -m benchmarks.expr agreement` runs more."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clew.expr import to_function
from tests.expr import differential
from tests.expr.translation import parse

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.mark.parametrize("compare", differential.COMPARISONS)
@settings(max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(random=st.randoms(use_true_random=False) | st.randoms(use_true_random=True))
def test_same_results_and_side_effects(compare, random):
    source, ours, theirs = compare(random)
    assert ours == theirs, source


@pytest.mark.parametrize("body", ["a, b, c = c, a, b", "a, b, a = b, c, a", "a, a = b, c", "a, b = b, a"])
def test_a_rotation_needs_no_tuple_but_means_the_same(body):
    source = f"def main(a, b, c):\n    {body}\n    return a, b, c"
    assert to_function(parse(source))(1, 2, 3) == differential.define(source)(1, 2, 3)


def test_the_comparison_sees_a_change_of_order():
    swapped = to_function(parse("lambda a, b, c: [g(), f()][::-1]"))
    assert differential.outcomes(swapped) != differential.outcomes(
        differential.define("main = lambda a, b, c: [f(), g()]")
    )
