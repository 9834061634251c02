"""Does every code object of the standard library verify, and come back identical through every representation?

python -m benchmarks.bytecode_corpus [--every N]
"""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from types import CodeType

from benchmarks.harness import standard_library
from clew.bytecode import Bytecode, BytecodeError, ConcreteBytecode, ControlFlowGraph, verify

_ATTRIBUTES = [name for name in dir(CodeType) if name.startswith("co_")]
_COMPARED = [name for name in _ATTRIBUTES if name not in ("co_lnotab", "co_lines", "co_positions", "co_branches")]

ROUTES: dict[str, Callable[[CodeType], CodeType]] = {
    "abstract": lambda code: Bytecode.from_code(code).to_code(),
    "graph": lambda code: ControlFlowGraph.from_bytecode(Bytecode.from_code(code)).to_code(verify=False),
    "concrete": lambda code: ConcreteBytecode.from_code(code).to_code(),
    "prefixes": lambda code: (
        ConcreteBytecode.from_code(code, extended_arg=True).to_bytecode().to_concrete_bytecode().to_code()
    ),
}


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object and all those inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def library_code(every: int = 1) -> Iterator[CodeType]:
    """Yield the code objects of every Nth file of the standard library."""
    for path in islice(standard_library(), 0, None, every):
        try:
            with warnings.catch_warnings(action="ignore"):
                module = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            continue
        yield from nested(module)


def differences(code: CodeType, other: CodeType) -> list[str]:
    """Name the attributes that differ. Constants are also compared by type, and as text for the sake of -0.0."""
    found = [name for name in _COMPARED if getattr(code, name) != getattr(other, name)]
    pairs = zip(code.co_consts, other.co_consts, strict=False)
    return found + ["a constant" for ours, theirs in pairs if ours is not theirs and repr(ours) != repr(theirs)]


def faults(code: CodeType) -> Iterator[str]:
    """Yield whatever goes wrong with one code object."""
    try:
        verify(code)
        for name, route in ROUTES.items():
            if found := differences(code, route(code)):
                yield f"{name}: {', '.join(found)} changed"
    except BytecodeError as error:
        yield str(error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    tally: Counter[str] = Counter()
    for code in library_code(parser.parse_args().every):
        found = list(faults(code))
        for fault in found:
            print(f"{code.co_filename}:{code.co_firstlineno} {code.co_qualname}: {fault}", flush=True)
        tally.update(all=1, bad=bool(found))
        tally["reserving"] += not found and max(1, Bytecode.from_code(code).compute_stacksize()) < code.co_stacksize
    print(
        f"{sys.version.split()[0]}: {tally['all'] - tally['bad']} of {tally['all']} code objects verify and come back "
        f"identical; {tally['reserving']} reserve more stack than their reachable code needs"
    )
    return bool(tally["bad"])


if __name__ == "__main__":
    sys.exit(main())
