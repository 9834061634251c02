"""Run the suite in tests/cases/checked, whose subject's lines carry their verdicts."""

import re
import shutil
from pathlib import Path

import pytest

from tests.checked.project import Project

CASES = Path(__file__).parent.parent / "cases" / "checked"
FAILING = {"test_fails", "test_fails_in_teardown", "test_fails_in_subtest"}


@pytest.fixture(scope="module", params=["rewrite", "plain"])
def suite(request, tmp_path_factory):
    project = Project(shutil.copytree(CASES, tmp_path_factory.mktemp("cases") / "checked"), {})
    doctests = ("--doctest-modules", "--ignore=subject/never_imported.py")
    run = project.pytest("--checked=subject", "--checked-report=json", *doctests, f"--assert={request.param}")
    assert set(re.findall(r"^(?:FAILED|ERROR|SUBFAILED).*::(\w+)", run.stdout, re.MULTILINE)) == FAILING, run.stdout
    return project.report()


@pytest.mark.parametrize("path", sorted(CASES.glob("subject/[a-z]*.py")), ids=lambda path: path.stem)
def test_each_line_gets_its_verdict(suite, path):
    file = suite["files"][f"subject/{path.name}"]
    found = {line: verdict for verdict in ("checked", "unchecked", "missing") for line in file[verdict]}
    wrong = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        label = re.search(r"# (checked|unchecked|missing|weak|needed)$", line)
        if (number not in file.get(label[1], ())) if label else (found.get(number) == "unchecked"):
            wrong.append(f"{number} is {found.get(number)}: {line}")
    assert not wrong, "\n".join(wrong)


def test_tests_that_check_nothing_are_listed(suite):
    assert suite["tests_checking_nothing"] == [
        "test_asserted.py::test_no_oracle",
        "test_channels.py::test_sets_fixtures_up",
        "test_channels.py::test_unread",
    ]
    assert suite["caveats"] == []
