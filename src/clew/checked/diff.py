"""The lines that have changed since a commit's merge base with HEAD, whether or not they have been committed."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from clew.checked.results import Lines
from clew.errors import ClewError
from clew.files import decoded

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_DIFF = [
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--text",
    "--find-renames",
    "-l0",
    "--ignore-submodules",
]
_LINES = ["--unified=0", "--inter-hunk-context=0", "--ignore-cr-at-eol"]
_WHOLE_HISTORY = "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
_EVERY_LINE = -1


def _git(directory: str, *arguments: str, given: str = "", **variables: str) -> str:
    """Return what git prints. To fail without a word is to have no answer."""
    environment = os.environ | {"GIT_DIFF_OPTS": "", "GIT_LITERAL_PATHSPECS": "1", **variables}
    try:
        done = subprocess.run(
            ["git", *arguments], input=os.fsencode(given), capture_output=True, cwd=directory, env=environment
        )
    except OSError as error:
        raise ClewError(f"finding what has changed needs the git program: {error.strerror}") from None
    if done.returncode and done.stderr:
        raise ClewError(f"git cannot tell what has changed: {decoded(done.stderr).strip()}")
    return decoded(done.stdout)


def repository_root(home: str) -> str:
    return os.path.realpath(_git(home, "rev-parse", "--show-toplevel").removesuffix("\n"))


class Diff:
    """It finds the merge base as it is made, so that a mistake is told before the tests run."""

    def __init__(self, ref: str, home: str) -> None:
        self.ref, self._home, self._root = ref, home, repository_root(home)
        is_shallow = _git(home, "rev-parse", "--is-shallow-repository").strip() == "true"
        if not (commit := _git(home, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")):
            advice = f"this clone is shallow, so {_WHOLE_HISTORY}" if is_shallow else "fetch it with `git fetch`"
            raise ClewError(f"git has no commit {ref!r}; {advice}. A remote's branch goes by a name like origin/main")
        self._base = _git(home, "merge-base", commit.strip(), "HEAD").strip()
        if not self._base:
            reason = (
                f"this clone is shallow, so {_WHOLE_HISTORY}" if is_shallow else "name a commit of the same history"
            )
            raise ClewError(f"{ref!r} and HEAD have no merge base; {reason}")

    def _name(self, path: str) -> str:
        whole = Path(self._home, path).resolve()
        if not whole.is_relative_to(self._root) or "site-packages" in whole.relative_to(self._root).parts:
            raise ClewError(
                f"git cannot tell what has changed in {path}, which is not of this repository;"
                " install the project as editable, or map the copy to its source with coverage.py's [paths]"
            )
        return whole.relative_to(self._root).as_posix()

    def _changed_files(self, index: str) -> Iterator[list[str]]:
        """Yield the name of each, after its old name if it has been renamed."""
        words = iter(
            _git(self._root, *_DIFF, "--name-status", "-z", self._base, "--", GIT_INDEX_FILE=index).split("\0")
        )
        for status in filter(None, words):
            yield [next(words) for _ in range(2 if status[0] in "RC" else 1)]

    def _lines(self, names: list[str], index: str) -> int:
        if re.search(rb"\r(?!\n)", Path(self._root, names[-1]).read_bytes()):  # to git, that ends no line
            return _EVERY_LINE
        hunks = _HUNK.findall(_git(self._root, *_DIFF, *_LINES, self._base, "--", *names, GIT_INDEX_FILE=index))
        return sum(((1 << int(count or 1)) - 1) << int(first) for first, count in hunks)

    def lines(self, paths: Iterable[str]) -> Lines:
        """Return the changed lines of some measured files."""
        root, stored = self._root, {self._name(path): path for path in paths}
        with tempfile.TemporaryDirectory() as directory:
            # New files go into a copy of the index, so that one which was only moved is known for that.
            index = os.path.join(directory, "index")
            with suppress(FileNotFoundError):
                shutil.copy2(os.path.join(root, _git(root, "rev-parse", "--git-path", "index").rstrip("\n")), index)
            if new := stored.keys() & _git(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0"):
                adding = ("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
                _git(root, *adding, given="\0".join(new), GIT_INDEX_FILE=index)
            changed = (names for names in self._changed_files(index) if names[-1] in stored)
            return {stored[names[-1]]: self._lines(names, index) for names in changed}
