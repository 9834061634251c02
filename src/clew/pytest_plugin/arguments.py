"""What pytest's command line asks of clew."""

import argparse
import os
import shlex
from itertools import pairwise, zip_longest
from typing import NamedTuple

import pytest

from clew.checked.scope import TestNames


class Request(NamedTuple):
    sources: list[str]
    """One for each `--checked`. An empty one stands for the default."""
    why: bool
    shows_secrets: bool
    reports: list[str] | None
    minimum: str | None
    appends: bool
    confirms_checked: bool
    confirms_why: bool
    why_report: str | None
    budget: str | None
    diff: str | None
    branches: bool
    covered: list[str]
    """The sources of pytest-cov."""
    rcfile: str | None
    paths: list[str]
    """The words after a `--checked` that are pytest's."""


def request_of(config: pytest.Config) -> Request:
    """This is needed before other plugins are loaded, and so before pytest can parse its arguments."""
    groups = config.getini("addopts"), shlex.split(os.environ.get("PYTEST_ADDOPTS", "")), config.invocation_params.args
    pairs = [(str(word), place == len(group)) for group in groups for place, word in enumerate(group, 1)]
    tests, words, paths = TestNames(config.getini("python_files")), [], []
    for (word, is_last), (following, _) in zip_longest(pairs, pairs[1:], fillvalue=("-", False)):
        # `--checked` may take a value, but not the tests to run, nor a word from another place than its own.
        is_bare = word == "--checked" and not following.startswith("-") and (is_last or tests.selects_tests(following))
        words.append("--checked=" if is_bare else word)
        paths += [following] * is_bare
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--checked", dest="sources", action="append", nargs="?", const="", default=[])
    parser.add_argument("--why", action="store_true")
    parser.add_argument("--why-show-secrets", dest="shows_secrets", action="store_true")
    parser.add_argument("--checked-report", dest="reports", action="append")
    parser.add_argument("--checked-fail-under", dest="minimum")
    parser.add_argument("--checked-append", dest="appends", action="store_true")
    parser.add_argument("--checked-confirm", dest="confirms_checked", action="store_true")
    parser.add_argument("--why-confirm", dest="confirms_why", action="store_true")
    parser.add_argument("--why-report")
    parser.add_argument("--confirm-budget", dest="budget")
    parser.add_argument("--checked-diff", dest="diff")
    parser.add_argument("--checked-branch", "--cov-branch", dest="branches", action="store_true")
    parser.add_argument("--cov", dest="covered", action="append", nargs="?", const="", default=[])
    parser.add_argument("--cov-config", dest="rcfile")
    given = Request(**vars(parser.parse_known_args(words)[0]), paths=paths)
    why = given.why or given.confirms_why or given.why_report is not None
    return given._replace(sources=given.sources or [""] * (given.confirms_checked or given.diff is not None), why=why)


def give_back_paths(arguments: list[str], request: Request) -> None:
    """Keep pytest's own parser from taking them for values."""
    for place, (word, following) in enumerate(pairwise(arguments)):
        if word == "--checked" and following in request.paths:
            arguments[place] = "--checked="
