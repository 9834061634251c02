import json

import pytest

from clew.cli import main

SOURCE = """\
raise SystemExit("never run")
class Cart:
    def total(self, prices):
        amount = 0
        for price in prices:
            amount += price
        return amount
def outer():
    def inner(): return lambda: 1, lambda: 2
"""


@pytest.fixture
def cfg(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, source=SOURCE):
        (tmp_path / "shop.py").write_text(source, encoding="utf-8")
        status = main(["cfg", *arguments])
        out, err = capsys.readouterr()
        assert (status, bool(err)) in [(0, False), (2, True)]
        return err or out

    return run


def test_text(cfg):
    assert cfg("shop.py:Cart.total").splitlines() == [
        "Cart.total (line 3)",
        "  0  line 3  (self, prices)       -> 1",
        "  1  line 4  amount = 0           -> 2",
        "  2  line 5  for price in prices  -> 3 (true), 4 (false)",
        "  3  line 6  amount += price      -> 2 (back)",
        "  4  line 7  return amount        -> exit",
    ]
    assert "  1  line 2  class Cart                     -> 2  [unreachable]" in cfg("shop.py:<module>")


def test_json_with_dataflow(cfg):
    (graph,) = json.loads(cfg("shop.py:Cart.total", "--format=json", "--live", "--reaching"))["graphs"]
    assert graph["nodes"][3] == {
        "id": 3,
        "line": 6,
        "code": "amount += price",
        "edges": [{"to": 2, "kinds": ["back"]}],
        "exit": False,
        "reachable": True,
        "live": ["amount", "price"],
        "reaching": {"amount": [4, 6], "price": [5], "prices": [3], "self": [3]},
    }


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("text", "live: amount, price\n"),
        ("dot", r"6: amount += price\llive: amount, price\l"),
        ("mermaid", "amount #43;= price<br>live"),
    ],
)
def test_each_view_shows_live_variables(cfg, format, expected):
    assert expected in cfg("shop.py", "--live", "--format", format)


def test_a_name_gives_every_graph_that_has_it(cfg):
    assert cfg("shop.py:outer.inner.<lambda>").count("outer.<locals>.inner.<locals>.<lambda> (line 9)") == 2


def test_explicit_only(cfg):
    source = "try: a()\nexcept: b()"
    assert "exception" in cfg("shop.py", source=source)
    assert cfg("shop.py", "--explicit-only", source=source).count("[unreachable]") == 2


def test_output_to_a_file(cfg, tmp_path):
    assert cfg("shop.py", "-o", "graph.txt") == ""
    assert (tmp_path / "graph.txt").read_text(encoding="utf-8") == cfg("shop.py")


@pytest.mark.parametrize(
    ("arguments", "source", "message"),
    [
        (["shop.py"], "x = 1\ndef (", "shop.py:2: syntax error: invalid syntax"),
        (["shop.py"], "def f():\n    break", "shop.py:2: syntax error: 'break' outside loop"),
        (["shop.py:g"], "def f(): pass", "shop.py has no function or class named 'g'; it has: <module>, f"),
        (["shop.py", "-o", "./shop.py"], "", "will not write over ./shop.py: it is source that this command reads"),
        (["shop.py", "-o", "no/graph.txt"], "", "cannot write no/graph.txt: its directory is missing or read-only"),
    ],
)
def test_errors(cfg, arguments, source, message):
    assert cfg(*arguments, source=source) == f"clew: {message}\n"
