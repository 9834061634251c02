"""Programs with a fault to find, and recordings that are asked in this process."""

import contextlib
import io
import shutil
from pathlib import Path

from clew.cli import main

CASES = Path(__file__).parent / "cases" / "questions"


def copy_cases(project):
    """Of the 200 prices in sales.csv, that of row 57 has a comma."""
    shutil.copytree(CASES, project.directory, dirs_exist_ok=True)
    shutil.copytree(CASES / "odd_row", project.directory, dirs_exist_ok=True)
    prices = ['"1,200.00"' if row == 57 else f"{5 + row * 7 % 43}.25" for row in range(200)]
    rows = (f"{row},{('EU', 'US', 'APAC')[row % 3]},{1 + row % 5},{price}\n" for row, price in enumerate(prices))
    project.write("id,region,qty,price\n" + "".join(rows), "sales.csv")


def recorded(project, *arguments, status=0, **options):
    ended = project.clew("record", *arguments, **options)
    assert ended.returncode == status, ended.stderr
    return project.directory / "run.clew"


def ask(path, *arguments):
    """Return the status of a question of a recording, and what it wrote to each stream."""
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(io.StringIO()) as errors:
        status = main([*arguments, "--from", str(path)])
    return status, output.getvalue(), errors.getvalue()


def answer(path, *arguments):
    status, output, errors = ask(path, *arguments)
    assert status == 0, errors
    return output


def refusal(path, *arguments):
    status, output, errors = ask(path, *arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1), output + errors
    return errors
