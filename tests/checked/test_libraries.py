"""Verdicts on values that pass through libraries, and on the fields of one value."""

from tests.checked.project import Project

SHOP = """\
import sys
def quote(price):
    return dict(
        net=price,
        tax=price * 0.2,
        notes={"big": price > 5, "odd": price % 2},
    )
class Order:
    def __init__(self, price):
        self.price = price
        self.tax = price * 0.2
def greet(name):
    sys.stdout.buffer.write(b"hi " + name)
def size(n):
    return n + 6
"""
TESTS = """
    import jinja2, shop
    def test_fields():
        assert shop.quote(10)["net"] == 10
        assert shop.quote(10)["notes"]["big"]
    def test_template():
        assert jinja2.Template("{{ order.price }}").render(order=shop.Order(10)) == "10"
    def test_bytes(capsys):
        shop.greet(b"ann")
        assert capsys.readouterr().out == "hi ann"
    def pytest_generate_tests(metafunc):
        if "value" in metafunc.fixturenames:
            metafunc.parametrize("value", [shop.size(1)])
    def test_generated(value):
        assert value == 7
"""


def test_verdicts(tmp_path):
    report = Project(tmp_path, {"shop.py": SHOP, "test_shop.py": TESTS}).measure("--checked=shop")
    verdicts = report["files"]["shop.py"]
    assert (verdicts["unchecked"], verdicts["missing"], report["caveats"]) == ([11], [], [])
    lines = SHOP.splitlines()
    fields = [lines[each["line"] - 1][each["start"][1] : each["end"][1]] for each in verdicts["fields"]]
    assert fields == ["price * 0.2", "price % 2"]


def test_an_assumption_behind_a_verdict_is_a_caveat(tmp_path):
    files = {
        "opaque.py": "# clew: untraced\ndef first(items):\n    return items[0]\n",
        "shop.py": "def prices():\n    return [1, 2]\n",
        "test_shop.py": "import opaque, shop\ndef test_it():\n    assert opaque.first(shop.prices()) == 1\n",
    }
    (caveat,) = Project(tmp_path, files).measure("--checked=shop")["caveats"]
    assert caveat.startswith("some verdicts rest on an assumption: opaque.first has no model")
