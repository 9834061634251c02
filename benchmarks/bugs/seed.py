"""Seed faults of one token, at random, in the last release of each package. Keep those that make a test fail.

python -m benchmarks.bugs.seed [PACKAGE...] > benchmarks/bugs/seeded.jsonl

The tokens are chosen here with no use of clew's own operators. A kind is drawn first, so that names do not prevail.
"""

import ast
import io
import json
import random
import sys
import tempfile
import tokenize
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.bugs.packages import RELEASES, Bug, Checkout

_EACH, _MOST_TRIES = 3, 10
_FAMILIES = [
    each.split() for each in ("< <= > >= == !=", "+ - * //", "+= -=", "and or", "True False", "break continue")
]


def _faults(sources: dict[str, str]) -> dict[str, list[tuple[str, tokenize.TokenInfo, list[str]]]]:
    """Return, by kind, each token in the body of a function with what it could become."""
    found = defaultdict(list)
    for path, text in sources.items():
        names, reads = {}, set()
        for function in (each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.FunctionDef)):
            nodes = [each for each in ast.walk(function) if isinstance(each, ast.Name)]
            own = {each.id for each in nodes if isinstance(each.ctx, ast.Store)}
            own |= {each.arg for each in function.args.args} - {"self", "cls"}
            names |= dict.fromkeys(range(function.body[0].lineno, function.end_lineno + 1), own)
            reads |= {(each.lineno, each.col_offset) for each in nodes if isinstance(each.ctx, ast.Load)}
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            word, own = token.string, names.get(token.start[0])
            family = next((each for each in _FAMILIES if word in each), None)
            if own is not None and family:
                found["operator" if token.type == tokenize.OP else "keyword"].append((path, token, family))
            elif own is not None and word.isdecimal():
                found["number"].append((path, token, [str(int(word) + 1), str(int(word) - 1)]))
            elif own and word in own and len(own) > 1 and token.start in reads:
                found["name"].append((path, token, sorted(own)))
    return found


def _bugs(package: str) -> Iterator[Bug]:
    release, chance = RELEASES[package].split()[-1], random.Random(package)
    with tempfile.TemporaryDirectory() as directory:
        checkout = Checkout(package, release, release, Path(directory))
        passing = {test for test, error in checkout.outcomes().items() if not error}
        faults = _faults(checkout.old)
        for _ in range(_MOST_TRIES):
            path, token, words = chance.choice(faults[chance.choice(sorted(faults))])
            word = chance.choice([each for each in words if each != token.string])
            line = (token.line[: token.start[1]] + word + token.line[token.end[1] :]).rstrip("\n")
            bug = Bug(package, release, release, [], [(path, token.start[0])], line)
            checkout.seed(bug)
            if failing := [test for test, error in checkout.outcomes(seconds=20).items() if error and test in passing]:
                yield bug._replace(
                    failing=[each for each in failing if each.split("::")[0] == failing[0].split("::")[0]]
                )


if __name__ == "__main__":
    for name in sys.argv[1:] or RELEASES:
        for bug in islice(_bugs(name), _EACH):
            print(json.dumps(bug), flush=True)
