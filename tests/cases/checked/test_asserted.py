import asyncio
import operator

import pytest
from pytest import fail as stop

import verifiers
from subject import asserted
from verifiers import Mismatch, give_up, note

assert asserted.by_module() == 10

def test_assert():
    asserted.ignored()
    asserted.asserts_itself()
    assert asserted.plain() == 1, asserted.only_in_message()
    assert asserted.first_of_or() or asserted.plain()
    assert 1 < asserted.chained() < 3
    assert asserted.is_none() is None
    assert asserted.pair()[0] == 1

def test_assert_in_subject():
    assert asserted.asserts_in_branch(1) == 1
    with pytest.raises(AssertionError):
        asserted.refuses(0)

def test_helpers():
    verifiers.same(asserted.by_helper(), 3)
    verifiers.must_equal(asserted.by_raise(), 4)
    verifiers.approve(asserted.by_named_oracle())
    operator.index(asserted.by_untraced_oracle())

def test_branches():
    if asserted.by_fail() != 5:
        pytest.fail("wrong")
    if asserted.by_alias() != 6:
        stop("wrong")
    if asserted.by_subclass() != 7:
        raise Mismatch("wrong")
    if asserted.by_failing_function() != 8:
        give_up("wrong")
    for problem in asserted.by_loop():
        pytest.fail(problem)

def test_no_oracle():
    if asserted.only_steers_the_test():
        note("odd")
    try:
        asserted.swallowed("x")
    except ValueError:
        pass

def test_handlers():
    try:
        asserted.by_handler("x")
        assert False
    except ValueError:
        pass
    try:
        asserted.by_else("x")
    except ValueError:
        pass
    else:
        pytest.fail("did not raise")

@pytest.fixture
def watchful():
    yield
    assert asserted.by_fixture_teardown() == 9

def test_teardown(watchful):
    pass

def test_fails():
    assert asserted.by_failing_test() == 11
    assert False

@pytest.mark.xfail
def test_is_expected_to_fail():
    assert asserted.by_expected_failure() == 0

def test_skips():
    assert asserted.by_skipped_test() == 13
    pytest.skip()

@pytest.fixture
def broken():
    yield
    raise OSError

def test_fails_in_teardown(broken):
    assert asserted.by_failing_teardown() == 14

def test_coroutine():
    async def main():
        assert asserted.by_coroutine() == 18

    asyncio.run(main())
