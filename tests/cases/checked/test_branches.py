import types
from unittest import mock

from subject import branches
from subject.branches import REGISTRY

def test_locals():
    assert branches.local(1) == 5
    assert branches.empty_loop([]) == 0
    assert branches.counter() == 0
    assert branches.may_be_unbound(False, False) == 1
    assert branches.asks_object(branches.Flag()) == 1

def test_objects():
    items, account = [], branches.Account()
    branches.appends(items, 0)
    account.deposit(0)
    account.withdraw(1)
    account.settle(0)
    assert (items, account.balance, account.entries) == ([], 0, [])

def test_aliases_and_early_returns():
    lines = []
    echo = branches.Echo(lines)
    echo.write("x")
    assert lines == []
    echo.hooker()(len, True)
    assert echo.hook is len
    assert branches.collects(0) == []
    branches.sign(-1)
    assert branches.sign(1) == 1

def test_handlers():
    tell = mock.Mock()
    branches.tells_of_numbers(types.SimpleNamespace(tell=tell), ["x"])
    tell.assert_not_called()

def test_globals():
    branches.registers("")
    branches.switches(False)
    assert REGISTRY == {}
    assert branches.mode == "slow"

def test_sequences():
    assert list(branches.yields([1, 2])) == []
    assert branches.comprehends([1, 2]) == []
    assert branches.searches([-1, 2, 7, 9]) == 7
    branches.searches_in_vain([1])

def test_silence(capsys, caplog, recwarn):
    callback = mock.Mock()
    branches.quiet(False)
    branches.silent(False)
    branches.calm(False)
    branches.calls_back(callback, False)
    assert capsys.readouterr().out == ""
    assert not caplog.records
    assert not recwarn.list
    callback.assert_not_called()
