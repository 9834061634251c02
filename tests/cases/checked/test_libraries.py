import unittest
import warnings
from unittest import mock

import numpy.testing
import pytest

from subject import libraries

class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shared = libraries.set_up_class()

    def setUp(self):
        self.own = libraries.set_up()

    def test_values(self):
        same = self.assertEqual
        same(libraries.equal(), [1])
        self.assertTrue(libraries.true())
        self.assertIn("a", libraries.member())
        self.assertEqual((self.own, self.shared), (2, 3))
        libraries.message()

    def test_raises(self):
        with self.assertRaises(KeyError):
            libraries.raises_for_unittest()
        self.assertRaises(KeyError, libraries.raises_for_unittest_call)
        with self.assertWarns(DeprecationWarning):
            libraries.warns_unittest()

    def test_fails_in_subtest(self):
        self.assertEqual(libraries.in_failing_subtest(), 4)
        with self.subTest():
            self.fail()

def test_raises():
    with pytest.raises(ValueError, match="negative"):
        libraries.raises_in_with(-1)
    pytest.raises(ValueError, libraries.raises_in_call, 1)
    with pytest.raises(libraries.Refusal) as caught:
        libraries.refuses()
    assert caught.value.code == 3

def test_warns():
    libraries.warns_unheard()
    with pytest.warns(DeprecationWarning):
        libraries.warns()
    pytest.warns(DeprecationWarning, libraries.warns_in_call)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        libraries.warns_recorded()
    assert len(caught) == 1

def test_recwarn(recwarn):
    libraries.warns_recwarn()
    assert len(recwarn) == 1

def test_numbers():
    assert libraries.nearly() == pytest.approx(0.3)
    numpy.testing.assert_allclose(libraries.array(), [1, 2])

def test_mocks():
    heard, unheard, callback = mock.Mock(), mock.Mock(), mock.MagicMock()
    libraries.notifies(heard)
    libraries.notifies_unheard(unheard)
    libraries.notifies_read(callback)
    heard.send.assert_called_once_with("hello")
    assert callback.call_args == mock.call(5)

def test_autospec():
    callback = mock.create_autospec(lambda value: None)
    libraries.notifies_autospec(callback)
    callback.assert_called_with(5)

@mock.patch("subject.libraries.transport")
def test_patched(transport):
    libraries.uses_patched()
    transport.assert_called_once()

def test_doctest_by_hand():
    import doctest

    doctest.run_docstring_examples(">>> run_by_hand()\n6", vars(libraries))
