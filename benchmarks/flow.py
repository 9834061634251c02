"""What graphs and dataflow cost: beside `ast.parse` and peers on the standard library, and as functions grow.

python -m benchmarks.flow [--every N] [--peers]
"""

import argparse
import ast
import contextlib
import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.harness import cpu_seconds, install
from benchmarks.scopes import valid_sources
from clew.flow import analyze, build

Job = Callable[[str], Callable[[], object]]
"""Prepares, from a file's text, the work that is to be timed."""


def on_tree(work: Callable[[ast.Module], object], parse: Callable[[str], ast.Module] = ast.parse) -> Job:
    return lambda source: partial(work, parse(source))


def neighbours(tree: ast.Module) -> object:
    return [(node.next, node.prev) for graph in build(tree).values() for node in graph.index.values()]


def chains(tree: ast.Module) -> object:
    return analyze(tree).uses(tree)  # The first such question finds every chain.


def outermost_functions(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield child
        else:
            yield from outermost_functions(child)


def peers() -> dict[str, Job]:
    sys.path.insert(0, str(install("diastatic-malt", "beniget")))
    import beniget
    import gast
    from malt.pyct import cfg, naming, qual_names, transformer
    from malt.pyct.static_analysis import activity, liveness, reaching_definitions, reaching_fndefs

    def malt(*analyses: Callable[..., object]) -> Job:
        def work(functions: list[ast.AST]) -> None:
            for function in functions:
                graphs = cfg.build(function)
                if analyses:
                    entity = transformer.EntityInfo("f", None, None, (), {})
                    context = transformer.Context(entity, naming.Namer({}), None)
                    activity.resolve(qual_names.resolve(function), context)
                    for analysis in analyses:
                        analysis(function, context, graphs)

        return lambda source: partial(work, list(outermost_functions(ast.parse(source))))

    return {
        "diastatic-malt: graphs": malt(),
        "diastatic-malt: reaching definitions": malt(reaching_definitions.resolve),
        "diastatic-malt: liveness": malt(reaching_fndefs.resolve, liveness.resolve),
        "beniget: def-use chains": on_tree(lambda tree: beniget.DefUseChains().visit(tree), gast.parse),
    }


def compare(jobs: dict[str, Job], every: int) -> None:
    spent, parsing, files = Counter[str](), Counter[str](), Counter[str]()
    gc.freeze()
    for _, source in valid_sources(every):
        gc.collect()
        baseline = cpu_seconds(partial(ast.parse, source), repeat=1)
        for name, job in jobs.items():
            try:
                work = job(source)
                gc.collect()
                with contextlib.redirect_stdout(None):
                    spent[name] += cpu_seconds(work, repeat=1)
            except Exception:
                if name.startswith("clew"):
                    raise
            else:
                parsing[name] += baseline
                files[name] += 1
    for name in jobs:
        print(f"{name:45} {spent[name] / parsing[name]:6.2f} parses, on the {files[name]} files that it finished")


SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "statements, each a new variable": (10_000, lambda n: f" v{n + 1} = f(v{n})\n"),
    "statements, in `if`, `for` and `try`": (
        10_000 // 5,
        lambda n: f" for i in v{n % 50}:\n  try:\n   if i: v{n % 47} = f(i)\n  finally: g()\n",
    ),
    "`elif` branches": (1_000, lambda n: f" {'elif' if n else 'if'} v0 == {n}: v1 = {n}\n"),
}


def everything(tree: ast.Module) -> object:
    graph = analyze(tree).graphs[tree.body[0]]
    return graph.stmt_next, graph.stmt_prev, graph.dominators, graph.control_dependence


def scale() -> None:
    for name, (size, piece) in SHAPES.items():
        small, large = (
            cpu_seconds(partial(everything, ast.parse("def main(v0):\n" + "".join(map(piece, range(count))))))
            for count in (size // 10, size)
        )
        print(f"{name:45} {large:6.3f} s, which is {large / small:.1f} times as long as a tenth of them")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    parser.add_argument("--peers", action="store_true", help="install diastatic-malt and beniget, and time them too")
    options = parser.parse_args()
    jobs = {
        "clew: graphs": on_tree(build),
        "clew: graphs, and every `next` and `prev`": on_tree(neighbours),
        "clew: liveness and reaching definitions": on_tree(analyze),
        "clew: those, and every def-use chain": on_tree(chains),
    }
    compare(jobs | (peers() if options.peers else {}), options.every)
    scale()


if __name__ == "__main__":
    main()
