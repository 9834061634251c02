import ast
from pathlib import Path

import pytest

from tests.anf.running import check

CASES = sorted((Path(__file__).parent.parent / "cases" / "anf").glob("*.py"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_prints_the_same_log(path):
    source = path.read_text(encoding="utf-8")
    try:
        ast.parse(source)
    except SyntaxError:
        assert path.name.startswith("py3")
        pytest.skip("needs a later Python")
    log = check(source, seeds=range(8))
    assert log
    assert "\nraised " not in log.replace("raised at creation", "")
