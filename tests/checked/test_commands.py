"""`clew report` and `clew combine`, and the reports themselves, on stored results."""

import gzip
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from clew.checked.results import ASSUMING, IMPORTING, Record, Results, fingerprint
from clew.cli import main
from clew.report.checked.tables import percentage
from tests.browser import Browser
from tests.checked.project import PRICES, VERDICTS
from tests.systems import needs

HOSTILE = "test_<img src=x>[</script>\x1b]"


def bits(*lines):
    return sum(1 << line for line in lines)


def small(path="prices.py"):
    tests = {
        IMPORTING: Record(True, {path: bits(1)}),
        "test_price": Record(True, {path: bits(2, 3, 5)}, {path: bits(1, 3, 5)}),
        HOSTILE: Record(True, {path: bits(2, 3, 5)}),
    }
    return Results({path: fingerprint(PRICES.encode())}, tests, lacks_branches=True)


def large(path="prices.py"):
    tests = {"test_large": Record(True, {path: bits(2, 3, 4)}, {path: bits(3, 4)})}
    return Results({path: fingerprint(PRICES.encode())}, tests, lacks_branches=True)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prices.py").write_text(PRICES)
    small().save(".checked")


def verdicts():
    assert main(["report", "--format", "json"]) == 0
    return json.loads(Path("checked.json").read_text())["files"]


def test_the_table(capsys):
    assert main(["report", "--fail-under", "60"]) == 0
    assert capsys.readouterr().out.splitlines()[::2] == [
        "Name       Stmts  Miss  Unchecked  Covered  Checked  Gap",
        "prices.py      5     1          1      80%      60%  20%",
        "TOTAL          5     1          1      80%      60%  20%",
    ]
    assert main(["report", "--fail-under", "60.1"]) == 1


def test_like_assumptions_are_told_once(capsys):
    (results := small()).caveats = [f"{ASSUMING}{each} has no model" for each in ("b.f", "a.g")] + ["x has gone"]
    results.save(".checked")
    assert main(["report"]) == 0
    assert capsys.readouterr().err == f"clew: {ASSUMING}each of a.g, b.f has no model\nclew: x has gone\n"


def test_only_all_and_none_are_round():
    assert [percentage(each, 0) for each in (0, 0.01, 99.99, 100)] == ["0%", "1%", "99%", "100%"]


def test_xml_and_lcov_hit_what_is_checked():
    Path(".coveragerc").write_text("[run]\nrelative_files = true")
    assert main(["report", "--format", "xml", "--format", "lcov:a/b.info"]) == 0
    hits = {int(line.get("number")): line.get("hits") for line in ElementTree.parse("checked.xml").iter("line")}
    assert hits == {1: "1", 2: "0", 3: "1", 4: "0", 5: "1"}
    assert "DA:2,0\nDA:3,1\n" in Path("a/b.info").read_text()


@needs("file names with control characters")
def test_names_stay_text(capsys):
    name = "a|b_*\x1b.py"
    Path(name).write_text(PRICES)
    small(name).save(".checked")
    assert main(["report", "--format", "markdown", "--format", "term"]) == 0
    assert r"| a\|b\_\*␛.py | 5 |" in Path("checked.md").read_text(encoding="utf-8")
    assert "\x1b" not in capsys.readouterr().out


def test_combining_maps_paths_and_keeps_its_inputs():
    Path(".coveragerc").write_text("[paths]\nsource =\n  .\n  /ci/*/lib\n  C:\\build")
    small("/ci/7/lib/prices.py").save(".checked.linux")
    large("C:\\build\\prices.py").save(".checked.windows")
    assert main(["combine"]) == 0
    assert verdicts() == {"prices.py": {"checked": [1, 3, 4, 5], "unchecked": [2], "missing": []}}
    assert Path(".checked.linux").exists()


def test_line_endings_are_no_change():
    Path("prices.py").write_bytes(PRICES.replace("\n", "\r\n").encode())
    assert verdicts() == {"prices.py": VERDICTS}


def stored(**changes):
    return gzip.compress(json.dumps(json.loads(small().to_json()) | changes).encode())


@pytest.mark.parametrize(
    ("name", "content", "command", "message"),
    [
        (".checked", stored()[:-9], "report", ".checked is damaged"),
        (".checked", b"", "report", ".checked is damaged"),
        (".checked", stored(tests={"a": 1}), "report", ".checked is damaged"),
        (".checked", stored(version=4), "report", "newer than this clew reads"),
        (".checked", stored(files={"gone.py": ""}), "report", "cannot read gone.py"),
        ("prices.py", b"x = 1", "report", "prices.py has changed since it was measured"),
        (".coveragerc", b"[report]\nomit = *.py", "report", "leave no measured file"),
        (".coveragerc", b"[report]\nprecision = x", "report", "coverage.py: "),
        ("other", b"", "report absent", "there are no results at absent"),
        ("other", b"", "report --format json:other/file", "cannot write other/file"),
        ("other", b"", "combine", "nothing matches .checked.*"),
        ("other", stored(files={"prices.py": "0"}), "combine .checked other", "different versions of prices.py"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(capsys, name, content, command, message):
    Path(name).write_bytes(content)
    before = Path(".checked").read_bytes()
    assert main(command.split()) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert Path(".checked").read_bytes() == before


@pytest.mark.browser
def test_the_pages():
    Path("a.py").write_text("import os  # <script>alert(1)</script>\n")
    results = small()
    results.merge(Results({"a.py": fingerprint(Path("a.py").read_bytes())}))
    results.save(".checked")
    assert main(["report", "--format", "html"]) == 0
    shown = HOSTILE.replace("\x1b", "␛")
    with Browser() as browser:
        browser.open("htmlchecked/index.html")
        assert browser.texts("tbody a") == ["a.py", "prices.py"]
        browser.click("th button", "Statements")
        browser.click("th button", "Statements")
        assert browser.texts("tbody a") == ["prices.py", "a.py"]
        browser.click("th button", "File")
        assert browser.texts("tbody a") == ["a.py", "prices.py"]
        browser.click("#filter")
        browser.call("Input.insertText", text="PRI")
        assert browser.texts("tbody tr:not([hidden]) a") == ["prices.py"]
        assert browser.texts("#idle li") == [shown]
        browser.click("tbody a", "prices.py")
        browser.wait_for_load()
        assert browser.texts(".sign") == ["✓", "?", "✓", "✗", "✓"]
        browser.click("#L5")
        assert browser.texts("#checked-by li") == ["test_price"]
        assert browser.texts("#run-by li") == [shown, "test_price"]
        browser.press("p")
        assert browser.texts("#verdict") == ["Line 4: missing"]
        browser.press("p")
        assert browser.texts("#verdict") == ["Line 2: unchecked"]
        assert browser.texts("#checked-by li") == []
        browser.press("j", "j")
        assert browser.texts("#note") == ["It never ran."]
