import ast
import re
import subprocess
import sys

import pytest

from clew.flow import static_slice
from tests.flow.programs import labelled, sections

PROJECTS = sections("projects.txt")


def write(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(source, encoding="utf-8")


def sliced(folder, files):
    write(folder, files)
    first, source = next(iter(files.items()))
    return static_slice(ast.parse(source), variable="result", path=folder / first)


@pytest.mark.parametrize("title", PROJECTS)
def test_a_slice_follows_the_projects_imports(title, tmp_path):
    parts = re.split(r"^#: (.*)\n", PROJECTS[title], flags=re.MULTILINE)
    files = dict(zip(parts[1::2], parts[2::2], strict=True))
    found = sliced(tmp_path, files)
    lines = {path.relative_to(tmp_path.resolve()).as_posix(): set(lines) for path, lines in found.imported.items()}
    expected = {name: wanted for name, source in files.items() if (wanted := labelled(source, "in"))}
    assert lines | {"main.py": set(found.lines)} == expected
    assert found.assumptions == ()

    def result():
        command = [sys.executable, "-BS", "-c", "import main; print(main.result)"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout

    whole = result()
    write(tmp_path, {name: "".join(re.findall(r".*# in\n", source)) for name, source in files.items()})
    assert result() == whole


def test_what_is_not_followed_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("clew.flow._slicer._project._MOST_IMPORTED_LINES", 1)
    files = {
        "main.py": "import broken, first, second\nresult = broken.x + first.x + second.x",
        "broken.py": "x = = 1",
        "first.py": "import vendor\nx = eval(vendor.x)\n",
        "second.py": "x = 1",
    }
    assert sliced(tmp_path, files).assumptions == (
        "line 1: `broken` is not followed (broken.py:1: syntax error: invalid syntax)",
        "line 1: `second` is not followed (imports are followed for 1 lines)",
        "first.py:1: `vendor` is not followed, and is taken to reach only what it is given",
        "first.py:2: `eval` is taken to assign no variable",
    )


def test_a_package_under_src_is_found_from_elsewhere_in_its_project(tmp_path):
    files = {"tools/run.py": "from shop import x\nresult = x", "src/shop/__init__.py": "x = 1", "pyproject.toml": ""}
    assert sliced(tmp_path, files).imported == {tmp_path.resolve() / "src/shop/__init__.py": (1,)}


def test_an_installed_package_is_a_project_of_its_own(tmp_path):
    files = {"a/__init__.py": "import b\nfrom .c import x\nresult = b.x + x", "a/c.py": "x = 1", "b.py": "x = 2"}
    assert [path.name for path in sliced(tmp_path / "site-packages", files).imported] == ["c.py"]


@pytest.mark.parametrize(("path", "lines"), [("tool.py", (1, 2, 3, 4)), ("site-packages/tool.py", (1, 2))])
def test_an_installed_module_is_imported_and_not_run(path, lines, tmp_path):
    source = "def double(n):\n    return n * 2\nif __name__ == '__main__':\n    double(3)"
    assert static_slice(ast.parse(source), line=2, path=tmp_path / path).lines == lines
