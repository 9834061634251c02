import asyncio
import re
import unittest

import pytest

from subject import unseen

def test_messages():
    with pytest.raises(ValueError):
        unseen.any_message(5)
    with pytest.raises(unseen.LimitError, match="matched"):
        unseen.matched_message()
    with pytest.raises(unseen.LimitError) as caught:
        unseen.printed_message()
    assert str(caught.value) == "printed"
    assert unseen.caught_message() == "caught"

def test_glances():
    assert unseen.some_total([1]) is not None
    assert isinstance(unseen.some_float(), float)
    found = re.search("need", unseen.searched())
    assert found is not None

def test_crash():
    assert asyncio.run(unseen.answer()) == 42

def test_skipped_methods():
    cart, other = unseen.Cart(), unseen.Cart()
    cart.add("x", 1)
    other.keep(1)
    assert (cart.items, other.items) == (["x"], [])

class Case(unittest.TestCase):
    def test_it(self):
        self.assertIsNotNone(unseen.some_for_unittest())
        with self.assertRaises(ValueError):
            unseen.unittest_message()
        with self.assertRaisesRegex(ValueError, "read"):
            unseen.unittest_matched_message()
