"""How fast is it to read code, insert one instruction and write it, beside PyPI `bytecode`? And does that scale?

python -m benchmarks.bytecode_speed [--every N]
"""

import argparse
import importlib
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import CodeType, ModuleType

import clew.bytecode
from benchmarks.harness import cpu_seconds, install
from tests.bytecode.corpus import library_code

PEER = "bytecode==0.19.3"

_STATEMENTS: dict[str, Callable[[int], str]] = {
    "straight": lambda n: f"a = a + {n}",
    "locals": lambda n: f"v{n} = a",
    "branches": lambda n: f"if a > {n}: v{n % 2000} = a",
    "loops": lambda n: "for i in a: a = [i]",
    "handlers": lambda n: f"try: v{n} = a()\n except KeyError: pass",
}


def _edit(library: ModuleType, codes: Sequence[CodeType], **options: bool) -> None:
    for code in codes:
        bytecode = library.Bytecode.from_code(code)
        resume = next(place for place, item in enumerate(bytecode) if getattr(item, "name", None) == "RESUME")
        bytecode.insert(resume + 1, library.Instr("NOP"))
        bytecode.to_code(**options)


def _survives(library: ModuleType, code: CodeType) -> bool:
    try:
        _edit(library, [code])
    except Exception:
        return False
    return True


def _compare(every: int) -> None:
    sys.path.insert(0, str(install(PEER)))
    peer = importlib.import_module("bytecode")
    codes = [code for code in library_code(every) if _survives(peer, code)]
    # Small batches, taken in turn, spread any noise from the machine over all three.
    batches = [codes[start : start + 40] for start in range(0, len(codes), 40)]
    contenders = [(peer, {}), (clew.bytecode, {}), (clew.bytecode, {"verify": False})]
    times = [
        [cpu_seconds(partial(_edit, library, batch, **options)) for library, options in contenders] for batch in batches
    ]
    theirs, verified, unverified = map(sum, zip(*times, strict=True))
    print(
        f"{sys.version.split()[0]}, {len(codes)} code objects: the peer takes {theirs:.2f} s; "
        f"clew is {theirs / verified:.1f} times as fast with verification and {theirs / unverified:.1f} times without"
    )


def _through_graph(code: CodeType) -> None:
    clew.bytecode.ControlFlowGraph.from_bytecode(clew.bytecode.Bytecode.from_code(code)).to_code()


def _scale() -> None:
    print("microseconds per instruction, through a graph and verified, at about 10,000 and 100,000 instructions:")
    for shape, statement in _STATEMENTS.items():

        def function(statements: int, statement: Callable[[int], str] = statement) -> tuple[CodeType, int]:
            source = "def f(a):\n" + "".join(f" {statement(n)}\n" for n in range(statements))
            code = compile(source, "<generated>", "exec").co_consts[0]
            return code, len(clew.bytecode.verify(code))

        costs = []
        for size in (10_000, 100_000):
            code, length = function(size * 100 // function(100)[1])
            costs.append(1e6 * cpu_seconds(partial(_through_graph, code), repeat=2) / length)
        print(f"  {shape:9} {costs[0]:5.1f} {costs[1]:5.1f}  ({costs[1] / costs[0]:.1f} times)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--every", type=int, default=15, metavar="N", help="take every Nth file of the standard library"
    )
    parser.add_argument("--no-scaling", action="store_true", help="only compare with the peer")
    options = parser.parse_args()
    _compare(options.every)
    if not options.no_scaling:
        _scale()


if __name__ == "__main__":
    main()
