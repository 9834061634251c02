"""A real report, whose merge repeats some orders."""

import json
import shutil

import pytest

from tests.questions import CASES, answer, recorded


def test_the_chain_shows_the_rows_multiply_and_the_slice_has_only_the_columns_that_count(project):
    pytest.importorskip("pandas", minversion="3")
    shutil.copytree(CASES / "merged_rows", project.directory, dirs_exist_ok=True)
    path = recorded(project, "report.py")
    chain = answer(path, "why", "--printed", "Revenue")
    assert ("o = <DataFrame (4, 8)>" in chain, "df = <DataFrame (6, 10)>" in chain) == (True, True)
    files = json.loads(answer(path, "slice", "--printed", "Revenue", "--format", "json"))["files"]
    assert files["rep/load.py"]["lines"] == [1, 2, 3, 4, 6, 7, 8, 10]
    assert files["rep/calc.py"]["lines"] == [1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 16]
