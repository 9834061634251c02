"""A-normal form over the standard library: does it all convert and compile, how much is named, and at what cost?

python -m benchmarks.anf [--every N] [--peer]
"""

import argparse
import ast
import gc
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from benchmarks.harness import cpu_seconds, install
from benchmarks.scopes import valid_sources
from clew.anf import convert, transform

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_WHOLE_VALUE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)


def nested_calls(tree: ast.AST) -> int:
    """Count the calls in function and lambda bodies that are not the whole value of their statement."""
    count, stack = 0, [(tree, False)]
    while stack:
        parent, inside = stack.pop()
        for child in ast.iter_child_nodes(parent):
            is_body = isinstance(child, ast.stmt) if isinstance(parent, _FUNCTIONS) else False
            within = inside or is_body or (isinstance(parent, ast.Lambda) and child is parent.body)
            is_whole = isinstance(parent, _WHOLE_VALUE) and child is parent.value
            count += within and isinstance(child, ast.Call) and not is_whole
            stack.append((child, within))
    return count


def once(work: Callable[[], object]) -> float:
    gc.collect()
    return cpu_seconds(work, repeat=1)


def check_and_time(every: int) -> int:
    totals: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for path, source in valid_sources(every):
        try:
            compile(source, path, "exec", dont_inherit=True)
        except SyntaxError:
            continue
        tree = ast.parse(source)
        totals["files"] += 1
        totals["parse"] += once(partial(ast.parse, source))
        totals["convert"] += once(partial(transform, tree))
        totals["bare"] += once(partial(transform, tree, cleanup=False))
        converted, left = convert(tree)
        reasons.update(entry.reason.name for entry in left)
        totals["before"] += nested_calls(tree)
        totals["after"] += nested_calls(converted)
        try:
            compile(converted, path, "exec", dont_inherit=True)
            text = ast.unparse(converted)
            if ast.unparse(transform(ast.parse(text))) != text:
                raise ValueError("a second conversion changes it")
        except (SyntaxError, ValueError) as error:
            totals["failures"] += 1
            print(f"{path}: {error}")
    print(f"{totals['files'] - totals['failures']} of {totals['files']} files convert, compile, unparse and stay put")
    print(f"{1 - totals['after'] / totals['before']:.2%} of {totals['before']} nested calls in functions are named")
    full, bare = totals["convert"] / totals["parse"], totals["bare"] / totals["parse"]
    print(f"conversion costs {full:.1f} parses, {bare:.1f} without clean-up")
    print("left in place:", ", ".join(f"{name} {count}" for name, count in reasons.most_common()))
    return bool(totals["failures"])


def beside_peer(every: int) -> int:
    """Time both converters function by function, on those that the peer accepts."""
    sys.path.insert(0, str(install("diastatic-malt")))
    from malt.pyct import transformer
    from malt.pyct.common_transformers import anf

    information = transformer.EntityInfo("f", None, None, (), None)
    totals: Counter[str] = Counter()
    for _, source in valid_sources(every):
        for function in (node for node in ast.walk(ast.parse(source)) if isinstance(node, _FUNCTIONS)):
            text = ast.unparse(function)
            start = time.process_time()
            tree = ast.parse(text).body[0]
            parsed = time.process_time()
            transform(tree)
            ours = time.process_time()
            totals["functions"] += 1
            try:
                anf.transform(tree, transformer.Context(information, None, None))
            except Exception:
                totals["refused"] += 1
                continue
            totals.update(parse=parsed - start, clew=ours - parsed, peer=time.process_time() - ours)
    print(f"diastatic-malt fails on {totals['refused']} of {totals['functions']} functions. On the others, in parses:")
    print(f"diastatic-malt {totals['peer'] / totals['parse']:.1f}, clew {totals['clew'] / totals['parse']:.1f}")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--peer", action="store_true", help="compare with PyPI's diastatic-malt instead")
    options = parser.parse_args()
    sys.exit((beside_peer if options.peer else check_and_time)(options.every))
