"""Make one set of results from those of several runs: shards on other machines, or runs that append."""

import os
from collections.abc import Iterable, Sequence
from itertools import compress

from clew.checked.results import (
    IMPORTING,
    LOCK_SUFFIX,
    Lines,
    Progress,
    Results,
    abridged,
    bits_of,
    fingerprint_of,
    unite,
)
from clew.errors import ClewError
from clew.mutation.changes import Change


def _reached(results: Results) -> Lines:
    """Return the lines on which any of the tests may depend."""
    lines: Lines = {}
    for record in results.tests.values():
        unite(lines, record.ran)
        unite(lines, record.checked)
    return lines


def _is_all_traced(results: Results) -> bool:
    """Whether trials have shown that the tests run no line other than those that they were seen to."""
    return results.tried.get(results.suite(), Progress(0, False)).escapes


def _cleared(results: Results, survivors: Iterable[Change]) -> Lines:
    """Return the checked lines that have no survivor. A run tries those that it checks, and stops at a line's first."""
    lines: Lines = {}
    for record in results.tests.values():
        unite(lines, record.checked)
    for change in survivors:
        lines[change.path] = lines.get(change.path, 0) & ~(1 << change.line)
    return lines


def combined(parts: Sequence[Results]) -> Results:
    """Merge runs of different tests. A change survives them all if it survives each run that may reach its line."""
    whole = Results()
    for part in parts:
        whole.merge(part)
    traced = [_is_all_traced(part) for part in parts]
    if all(traced):
        whole.tried[whole.suite()] = Progress(0, True)
    found = [part.survivors.get(part.suite()) for part in parts]
    if whole.suite() in whole.survivors or all(each is None for each in found):
        return whole
    reaches, survived = [_reached(part) for part in parts], [set(each or ()) for each in found]
    cleared = [{} if each is None else _cleared(part, each) for part, each in zip(parts, found, strict=True)]
    kept, untried = [], set()
    for change in sorted(set().union(*survived)):
        path, span = change.path, bits_of(range(change.start[0], change.end[0] + 1))
        seen = [lines.get(path, 0) & span for lines in reaches]
        # A line that nothing was seen to run has no code of its own, as when it holds a constant of a longer statement.
        may_reach = (
            is_seen or not (any(seen) and is_traced and path in part.files)
            for part, is_seen, is_traced in zip(parts, seen, traced, strict=True)
        )
        if all(change in some for some in compress(survived, may_reach)):
            kept.append(change)
        elif not any(lines.get(path, 0) >> change.line & 1 for lines in cleared):
            untried.add(f"{path}:{change.line}")
    whole.survivors = {whole.suite(): kept}
    if untried:
        places = abridged(sorted(untried))
        whole.caveats.append(f"some survivors are not shown, as another run's tests did not try them: {places}")
    return whole


def append(new: Results, path: str, home: str) -> tuple[Results, list[str]]:
    """Add to the stored results. Return them, and the files whose change has made some of them stale."""
    from filelock import FileLock

    try:
        with FileLock(os.path.realpath(path) + LOCK_SUFFIX):
            stored = Results.load(path) if os.path.exists(path) else Results()
            now = {each: new.files.get(each) or fingerprint_of(os.path.join(home, each)) for each in stored.files}
            edited = [
                each
                for each, then in stored.files.items()
                if now[each] != then and (now[each] or not os.path.isabs(each))
            ]
            changed = stored.forget_stale(home, edited)
            for test in new.tests.keys() & stored.tests.keys() - {IMPORTING}:
                if not stored.tests[test].support:  # it cannot be shown to be of the same test
                    del stored.tests[test]
            if new.survivors and new.tests.keys() >= stored.tests.keys():
                stored.survivors, stored.tried = {}, {}
            stored = combined([stored, new])
            stored.save(path)
    except OSError as error:
        raise ClewError(f"cannot lock {path}: {error.strerror}") from None
    return stored, changed
