import dis
import re

import pytest

from clew.cli import main

SOURCE = """\
__import__("sys").exit("the file was run")

class Cart:
    def total(self, prices):
        try:
            return max(prices) if prices else "<b>\\x1b"  # \x1b[31m
        except TypeError:
            return lambda: 0
"""


@pytest.fixture
def clew(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.py").write_text(SOURCE)
    return lambda *arguments: (main(["dis", *arguments]), *capsys.readouterr())


def test_listing_has_each_instruction_with_its_depth_and_source(clew):
    status, out, _ = clew("shop.py:Cart.total")
    cart = next(each for each in compile(SOURCE, "", "exec").co_consts if hasattr(each, "co_code"))
    total = next(each for each in cart.co_consts if hasattr(each, "co_code"))
    rows = re.findall(r"^ +(\d+) +(\d+)  (\w+)", out, re.MULTILINE)
    assert status == 0
    assert [(int(offset), name) for offset, _, name in rows] == [
        (each.offset, each.opname) for each in dis.Bytecode(total)
    ]
    assert {depth for _, depth, name in rows if name == "CHECK_EXC_MATCH"} == {"3"}
    assert "7 |         except TypeError:" in out
    assert "\x1b" not in out


def test_every_target_is_a_block(clew):
    out = clew("shop.py:Cart.total")[1]
    handler = re.search(r"exceptions go to (B\d+), keeping 0", out)[1]
    assert re.search(rf"^{handler}:.*\n.*PUSH_EXC_INFO", out, re.MULTILINE)
    assert set(re.findall(r" to (B\d+)", out)) < set(re.findall(r"^(B\d+):", out, re.MULTILINE))


def test_a_whole_file_shows_nested_code(clew):
    titles = re.findall(r"^(\S+) \(line", clew("shop.py")[1], re.MULTILINE)
    assert titles == ["<module>", "Cart", "Cart.total", "Cart.total.<locals>.<lambda>"]


@pytest.mark.parametrize(
    ("format", "start", "dashed"), [("dot", "digraph", "dashed"), ("mermaid", "flowchart", "-.->")]
)
def test_graphs(clew, format, start, dashed):
    out = clew("shop.py:Cart.total", "--format", format)[1]
    assert out.startswith(start)
    assert dashed in out
    assert "if false" in out


@pytest.mark.parametrize(
    ("target", "message"),
    [("shop.py:nothing", "Cart.total"), ("missing.py", "cannot read missing.py"), ("bad.py", "bad.py:1: syntax error")],
)
def test_errors(clew, tmp_path, target, message):
    (tmp_path / "bad.py").write_text("return")
    status, out, err = clew(target)
    assert (status, out) == (2, "")
    assert message in err
