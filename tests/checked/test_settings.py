"""coverage.py's settings, each against coverage.py itself."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from coverage import Coverage

from clew.checked.analysis import analyse
from clew.checked.combining import combined
from clew.checked.project import Project as Settings
from clew.checked.results import Results
from clew.cli import main
from tests.checked.project import PRICES, Project

FILES = {
    "src/shop/__init__.py": "",
    "src/shop/prices.py": PRICES,
    "src/shop/part10.py": "whole = 1\n",
    "src/shop/part9.py": "def never(x):\n    if x:\n        return 1\n    return 2  # rare\n",
    "src/shop/part9.old.py": "junk = 1\n",
    "src/shop/inner/loose.py": "loose = 1\n",
    "shop/data.csv": "1\n",
    "other.py": "other = 1\n",
    "tests/test_shop.py": "import other\nfrom shop import part10, prices\ndef test_it():\n"
    "    assert prices.price(2) + part10.whole == 5\n",
    "tuner.py": """
        import coverage
        class Tuner(coverage.CoveragePlugin):
            def configure(self, config):
                config.set_option("run:source", ["src/shop"])
                config.set_option("report:omit", ["*/part10.py"])
                config.set_option("report:exclude_lines", ["rare"])
        def coverage_init(registry, options):
            registry.add_configurer(Tuner())
    """,
}
MEASURING = {
    "include": "[run]\ninclude = other.py, */prices.py\n[report]\ninclude = src/*",
    "include with source": "[run]\nsource = src/shop\ninclude = other.py\nomit = */part10.py",
    "source_pkgs": "[run]\nsource_pkgs = shop\nsource = other\nbranch = true",
    "namespaces": "[run]\nsource_dirs = src\n[report]\ninclude_namespace_packages = true",
    "plugins": "[run]\nplugins = tuner",
}


def both(project, *flags):
    """Return clew's report and coverage.py's, of one run."""
    ours = project.measure("-p", "pytest_cov", "--cov", "--cov-report=json", "--checked", *flags, PYTHONPATH="src")
    return ours, json.loads((project.root / "coverage.json").read_text())


def assert_same(ours, theirs):
    assert ours["files"].keys() == {Path(each).as_posix() for each in theirs["files"]}
    for path, file in theirs["files"].items():
        own = ours["files"][Path(path).as_posix()]
        assert len(own["checked"] + own["unchecked"] + own["missing"]) == file["summary"]["num_statements"]
        assert (own["missing"], own.get("missing_branches")) == (file["missing_lines"], file.get("missing_branches"))
    assert ours["totals"]["percent_covered"] == pytest.approx(theirs["totals"]["percent_covered"])
    assert ours["caveats"] == []


@pytest.mark.parametrize("setting", MEASURING)
def test_the_same_files_and_statements(tmp_path, setting):
    assert_same(*both(Project(tmp_path, FILES | {".coveragerc": MEASURING[setting]})))


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    settings = "[run]\nsource = src/shop"
    project = Project(tmp_path_factory.mktemp("settings"), FILES | {"elsewhere.ini": settings})
    both(project, "--cov-config=elsewhere.ini", "--cov-branch")
    return project.root


SORTS = [f"sort = {each}" for each in ("Name", "-name", "Stmts", "-miss", "+branch", "-brpart", "Cover")]


@pytest.mark.parametrize("setting", ["", "skip_covered = true", "skip_empty = true", "show_missing = true", *SORTS])
def test_the_same_table(measured, monkeypatch, capsys, setting):
    def table():
        head, *rows = capsys.readouterr().out.replace("\\", "/").splitlines()
        return bool(re.search("Missing|lines", head)), [row.split()[:3] for row in rows if row.startswith("src")]

    monkeypatch.chdir(measured)
    Path(".coveragerc").write_text(f"[report]\nfail_under = 100\n{setting}")
    assert main(["report"]) == 0
    ours, coverage = table(), Coverage()
    coverage.load()
    coverage.report()
    assert ours == table()


@pytest.mark.parametrize("is_relative", [False, True])
def test_the_same_paths_in_xml(measured, monkeypatch, is_relative):
    def paths(name):
        root = ElementTree.parse(name)
        return [each.text for each in root.iter("source")], [each.get("filename") for each in root.iter("class")]

    monkeypatch.chdir(measured)
    Path(".coveragerc").write_text(f"[run]\nsource = src/shop\nrelative_files = {is_relative}")
    assert main(["report", "--format=xml"]) == 0
    coverage = Coverage(data_file=None)
    coverage.combine([".coverage"], keep=True)  # makes its paths relative, if they are to be
    coverage.xml_report(outfile="coverage.xml")
    assert paths("checked.xml") == paths("coverage.xml")


BRANCHES = """\
import asyncio, contextlib
def fee(weight):
    cost = 5
    if weight > 10:
        cost += 2
    return cost
def either(a, b):
    if (a and
            b):
        return 1
    with contextlib.nullcontext():
        if a: b = 2
        if b:
            a = 0
    for (x,
         y) in [(a, b)]:
        if x == 7:
            break
    else:
        a += 1
    while a < 3:
        a += 1
        if a == 9:  # pragma: no branch
            continue
    return a
def last(items):
    for each in items:
        match each:
            case [x,
                  y]:
                yield x + y
            case {"k": x} if x:
                yield x
            case str():
                raise ValueError
async def total():
    async def numbers():
        yield 1
    result = 0
    async for each in numbers():
        result += each
    try:
        if result:
            return result
    finally:
        if result > 5:
            result = 0
"""
TEST_BRANCHES = """
    import asyncio, ways
    def test_it():
        ways.fee(20)
        assert ways.fee(1) == 5
        assert ways.either(1, 0) == ways.either(0, 0) == 3
        assert list(ways.last([[1, 2], {"k": 0}, 4])) == [3]
        assert asyncio.run(ways.total()) == 1
"""


def test_branches(tmp_path):
    files = {"ways.py": BRANCHES, "test_ways.py": TEST_BRANCHES, ".coveragerc": "[run]\nsource = ways\nbranch = true"}
    ours, theirs = both(project := Project(tmp_path, files))
    assert_same(ours, theirs)
    verdicts = ours["files"]["ways.py"]
    taken = sorted(verdicts["checked_branches"] + verdicts["unchecked_branches"])
    assert taken == theirs["files"]["ways.py"]["executed_branches"]
    assert [4, 5] in verdicts["unchecked_branches"] and [4, 6] in verdicts["checked_branches"]
    project.write({"test_ways.py": "import ways\ndef test_it():\n    ways.fee(1)\n    assert ways.fee(20) == 7"})
    assert re.search(r"% +4->6; missing 8-25", project.pytest("--checked", "--checked-report=term-missing").stdout)


def test_runs_with_and_without_branches_count_statements_alone(measured, monkeypatch):
    monkeypatch.chdir(measured)
    Path(".coveragerc").write_text("")
    analysis = analyse(combined([Results.load(".checked"), Results(lacks_branches=True)]), Settings(str(measured)))
    assert analysis.counts.branches == 0
    assert analysis.results.caveats == ["branches are not counted, as some of the runs did not measure them"]


def test_our_gate_and_the_markers(tmp_path):
    tests = """
        import pytest, prices
        made = []
        @pytest.mark.no_cover
        def test_left_out():
            assert prices.price(11) == 0
        @pytest.mark.no_check
        def test_heavy():
            assert len(prices.price.__code__.co_code) < 100
            made.append(prices.maker())
        def test_traced_again():
            assert prices.price(2) + made[0]() == 5
    """
    maker = "def maker():\n    def made():\n        return 1\n    return made\n"
    project = Project(tmp_path, {"prices.py": PRICES + maker, "test_prices.py": tests})
    project.write({"pyproject.toml": "[tool.clew]\nfail_under = 90"})
    report = project.measure("-p", "pytest_cov", "--cov=prices", "--checked", "--strict-markers", status=1)
    assert list(report["files"]) == ["prices.py"] and report["tests_checking_nothing"] == []
    assert (report["files"]["prices.py"]["checked"], report["files"]["prices.py"]["missing"]) == (
        [1, 3, 5, 6, 8],
        [4, 7, 9],
    )
    assert "less than the required 90%" in project.python("-m", "clew", "report").stderr
    assert project.python("-m", "clew", "report", "--fail-under=0").returncode == 0


def test_test_code_among_the_sources_is_counted_apart(tmp_path):
    tests = """
        import prices
        def test_it():
            for count in (1, 2):
                if count > 5:
                    return
                assert count == 1 or prices.price(count) == 4
    """
    files = {"prices.py": PRICES, "test_prices.py": tests, "tests/__init__.py": "", "tests/test_left.py": "x = 1"}
    project = Project(tmp_path, files | {".coveragerc": "[run]\nsource = .\nbranch = true"})
    ours, theirs = both(project, "test_prices.py")
    assert ours["percent_covered_with_tests"] == pytest.approx(theirs["totals"]["percent_covered"])
    assert list(ours["files"]) == ["prices.py"] and ours["files"]["prices.py"]["unchecked"] == [2]
