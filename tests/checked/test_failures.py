"""Which lines are suspects, and their order."""

import pytest

from clew.checked.failures import Failure, Findings
from clew.checked.results import Record, Results, bits_of

SOURCE = '''\
import re
DIGITS = """[0-9]
    +"""
NUMBER = re.compile(DIGITS, re.X)
UNUSED = 1

def parse(text):
    try:
        text = text + ""
        if NUMBER.match(text):
            return int(text)
    except KeyError:
        pass

def __repr__():
    return str(1) + str(2) + str(3)
'''


@pytest.fixture
def suspects(tmp_path):
    (tmp_path / "m.py").write_text(SOURCE)
    results = Results(tests={"t": Record(False, {"m.py": bits_of([8, 9, 10, 11, 12, 16])})})

    def ranked(*traceback):
        failure = Failure("t", {("m.py", 9): 1, ("m.py", 11): 0}, set(), "", [], {("m.py", each) for each in traceback})
        return [each.line[1] for each in Findings([failure], results, str(tmp_path), False).all[0].suspects]

    return ranked


def test_named_constants_and_an_empty_handler_are_suspects(suspects):
    assert sorted(suspects()) == [2, 3, 4, 9, 10, 11, 12, 16]


def test_the_guard_of_the_line_that_raised_goes_up(suspects):
    assert suspects().index(10) > suspects(11).index(10) == 0


def test_a_function_with_no_line_in_the_slice_goes_down(suspects):
    assert suspects().index(16) > suspects().index(10)
