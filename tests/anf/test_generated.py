from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from tests.anf.generated import compiles, difference, program


@settings(max_examples=20, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=True), st.integers(0, 1000))
def test_generated_programs_print_the_same(choice, seed):
    prelude, source = program(choice)
    assume(compiles(source))
    assert difference(prelude, source, seed) is None
