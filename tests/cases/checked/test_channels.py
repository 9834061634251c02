import contextlib
import io
import unittest

import pytest
from click.testing import CliRunner

from subject import channels

def test_unread(capsys, caplog):
    channels.prints_unread()
    channels.logs_unread()

def test_capsys(capsys):
    channels.prints_before()
    capsys.readouterr()
    channels.prints()
    assert capsys.readouterr().out == "one\n"

def test_capfd(capfd):
    channels.writes_error()
    out, err = capfd.readouterr()
    assert err == "two"

def test_caplog_text(caplog):
    channels.logs_text()
    assert "text" in caplog.text

def test_caplog_records(caplog):
    channels.logs_cleared()
    caplog.clear()
    channels.logs_record()
    assert caplog.records[0].message == "record"

class Logs(unittest.TestCase):
    def test_logs(self):
        with self.assertLogs("subject.channels") as heard:
            channels.logs_unittest()
        self.assertEqual(len(heard.output), 1)

def test_streams():
    read, unread = io.StringIO(), io.StringIO()
    channels.writes(read)
    channels.writes_unread(unread)
    with contextlib.redirect_stdout(read):
        channels.prints_redirected()
    assert read.getvalue() == "threefive\n"

def test_files(tmp_path, tmpdir):
    channels.saves(tmp_path / "read")
    channels.saves_unread(tmp_path / "unread")
    channels.saves_legacy(tmpdir / "legacy")
    assert (tmp_path / "read").read_text() == "six"
    assert (tmpdir / "legacy").read() == "eight"

def test_command():
    assert CliRunner().invoke(channels.greet, ["you"]).output == "Hello you\n"

@pytest.fixture
def inner():
    return channels.for_inner_fixture()

@pytest.fixture
def outer(inner):
    return channels.for_function() + inner

@pytest.fixture(scope="module")
def yielded():
    yield channels.for_generator()

@pytest.fixture
def unread():
    return channels.for_unread_fixture()

@pytest.fixture
def requested():
    return channels.for_requested()

@pytest.fixture(params=[channels.for_fixture_parameter()])
def varied(request):
    return request.param

def test_sets_fixtures_up(lasting, yielded):
    pass

def test_fixtures(outer, lasting, yielded, unread, varied):
    assert (outer, lasting, yielded, varied) == (5, 2, 3, 8)

def test_requested(requested, request):
    assert request.getfixturevalue("requested") == 6

@pytest.mark.parametrize("found, wanted", [(channels.for_parameter(), 7)])
def test_parameters(found, wanted):
    assert found == wanted

class TestMethods:
    @pytest.fixture
    def own(self):
        return channels.for_method()

    def test_method(self, own, unread):
        assert own == 9

def test_monkeypatch(monkeypatch):
    monkeypatch.setattr(channels, "limit", channels.for_monkeypatch(), raising=False)
    assert channels.limit == 10
