"""The programs that the tests of `clew.flow` run."""

import re
import sys
from pathlib import Path

_HERE = Path(__file__).parent


def cases(folder):
    """Return by name the sources in folders of `tests/cases` that this interpreter can read."""
    paths = sorted((_HERE.parent / "cases").glob(f"{folder}/*.py"))
    return {path.stem: path.read_text(encoding="utf-8") for path in paths if _is_readable(path.name)}


def _is_readable(name):
    """A name that starts with `py312` needs Python 3.12 or later, and so on."""
    needs = re.match(r"py3(\d+)", name)
    return not needs or int(needs[1]) <= sys.version_info.minor


def sections(filename):
    """Return by title the programs of a file here, each of which starts at a `## title` line."""
    parts = re.split(r"^## (.*)\n", (_HERE / filename).read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {title: source for title, source in zip(parts[1::2], parts[2::2], strict=True) if _is_readable(title)}


def labelled(source, label):
    """Return the numbers of the lines that end in a comment that is `label`."""
    return {number for number, line in enumerate(source.split("\n"), 1) if line.endswith(f"# {label}")}
