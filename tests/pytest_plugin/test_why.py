"""`pytest --why`."""

import re
from xml.etree import ElementTree

import pytest

from tests.checked.project import Project

SHOP = '''\
RATE = 0.2

def tax(net):
    return round(net * RATE)

def total(price, count):
    audit = count + 1
    net = price * count
    if count > 100:
        net -= 5
    return net + tax(net)

def parse(text):
    """
    >>> parse("a=1")
    2
    """
    key, _, value = text.partition("=")
    return int(value)

def name():
    return "shop"
'''
TESTS = """\
import unittest
import pytest
import shop

def test_tax():
    assert shop.tax(10) == 2

def test_bulk():
    assert shop.name() == "shop"
    assert shop.total(1, 20) == 18

def test_raises():
    shop.parse("a:1")

@pytest.fixture
def parsed():
    return shop.parse("")

def test_fixture(parsed):
    pass

class Case(unittest.TestCase):
    def tearDown(self):
        self.name = shop.name()

    def test_method(self):
        self.assertEqual(shop.parse("a=1"), 3)
"""


@pytest.fixture(scope="module", params=[(), ("-p", "xdist.plugin", "-n", "1")], ids=["alone", "xdist"])
def whys(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("why"), {"shop.py": SHOP, "test_shop.py": TESTS})
    run = project.pytest("--why", "--doctest-modules", "-vv", "--junitxml=junit.xml", *request.param)
    assert "4 failed, 1 passed, 1 error" in run.stdout, run.stdout + run.stderr
    assert not (project.root / ".checked").exists()
    whys = dict(re.findall(r"(\S+) _+\n.*?^-+ why -+\n(.*?)(?=^[_=]{3}|^-+ gen)", run.stdout, re.MULTILINE | re.DOTALL))
    cases = ElementTree.parse(project.root / "junit.xml").iter("testcase")
    noted = {case.get("name"): each.text for case in cases for each in case}
    assert len(noted) == len(whys)
    assert all(why.strip() in noted[test.removeprefix("Case.")] for test, why in whys.items())
    return whys


def suspects(why):
    return [int(line) for line in re.findall(r"^  shop.py:(\d+) ", why, re.MULTILINE)]


def test_lines_that_passing_tests_vouch_for_come_last(whys):
    ranked = suspects(whys["test_bulk"])
    assert set(ranked[:3]) == {8, 9, 11}
    assert set(ranked[3:]) == {1, 4, 7, 22}
    assert "\nin total\n  shop.py:" in whys["test_bulk"]
    assert "depends on 4 of the 6 lines" in whys["test_bulk"]


def test_the_chain_follows_the_suspects_and_starts_at_the_assertion(whys):
    chain = whys["test_bulk"].partition("\n\n")[2]
    assert chain.startswith("test_shop.py:10 ")
    assert re.search(r"shop.py:9 +control .* if count > 100: +→ False", chain)
    assert "name()" not in chain


@pytest.mark.parametrize("test", ["test_raises", "test_fixture", "Case.test_method", "shop.parse"])
def test_every_kind_of_failure_leads_to_its_lines(whys, test):
    assert set(suspects(whys[test])) >= {18, 19}


def test_a_run_that_outgrows_the_memory_gets_suspects_and_a_chain(tmp_path):
    files = {
        "pyproject.toml": "[tool.clew]\nmemory = 1",
        "shop.py": "def count():\n    n = 0\n    for _ in range(200_000):\n        n += 1\n    return n",
        "test_it.py": "import shop\ndef test(): assert shop.count() == 0",
    }
    output = Project(tmp_path, files).pytest("--why").stdout
    assert set(suspects(output)) == {2, 3, 4, 5}
    assert "n = 200000" in output
