"""The standard library's code objects, and what it means for one to come back identical."""

import sysconfig
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType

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
    root = Path(sysconfig.get_path("stdlib"))
    packages = [folder for folder in root.iterdir() if folder.is_dir() and folder.name != "site-packages"]
    paths = sorted([*root.glob("*.py"), *(path for folder in packages for path in folder.rglob("*.py"))])
    for path in paths[::every]:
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
