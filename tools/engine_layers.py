"""Check that the engine's includes and calls go downward only, and that each layer keeps to what it may know.

python -m tools.engine_layers [ENGINE_DIRECTORY]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from clew.graph import reachable

ROOT = Path(__file__).parent.parent
LAYERS = ("port", "graph", "shadow", "semantics", "runtime")
STATE = "runtime/state.c"

# What may stand only in some places, by the beginning of their paths.
_CONFINED = {
    r"^\s*#\s*(if|elif)|__attribute__|__builtin_|__declspec|_Thread_local|\b_Py[A-Z_]\w*": ("port/",),
    r"\bPy[A-Z_]\w*|cpython\.h": ("port/", "shadow/", "semantics/", "runtime/"),
}
_FUNCTION = re.compile(r"^(static )?[\w *]+\n(\w+)\(", re.MULTILINE)
_VARIABLE = re.compile(
    r"^(?:\s*static|(?!typedef|extern|enum)\w+) [^(\n]*?(\w+)(?:\[[^\]\n]*\])*(?: =|;)", re.MULTILINE
)
_CONSTANT = re.compile(r"\b(const|THREAD_LOCAL|sig_atomic_t|PyTypeObject|PyModuleDef)\b")


def read(engine: Path) -> dict[str, str]:
    """Return each file without its comments."""
    paths = sorted(engine.glob("**/*.[ch]"))
    return {path.relative_to(engine).as_posix(): re.sub(r"(?s)/\*.*?\*/", "", path.read_text()) for path in paths}


def unit(path: str) -> str:
    return path.rpartition(".")[0]


def calls(files: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Yield each file with a function of another that it names, and that other."""
    homes = {
        name: path
        for path, text in files.items()
        for static, name in _FUNCTION.findall(text)
        if path.endswith(".h") or not static
    }
    for path, text in files.items():
        own = {name for _, name in _FUNCTION.findall(text)}
        bodies = "".join(re.findall(r"(?ms)^\{.*?^\}", text))
        for name in set(re.findall(r"(?<![.>\w])(\w+)\(", bodies)) & homes.keys() - own:
            yield path, name, homes[name]


def circles(files: dict[str, str]) -> set[frozenset[str]]:
    """Return the sets of units that call each other. A unit is a source file with its header."""
    units = sorted(set(map(unit, files)))
    edges: list[list[int]] = [[] for _ in units]
    for caller, _, callee in calls(files):
        edges[units.index(unit(caller))].append(units.index(unit(callee)))
    ahead = [set(reachable(edges, [index])) for index in range(len(units))]
    groups = ({units[other] for other in each if index in ahead[other]} for index, each in enumerate(ahead))
    return {frozenset(group) for group in groups if len(group) > 1}


def faults(files: dict[str, str], guide: str) -> Iterator[str]:
    height = {path: LAYERS.index(path.partition("/")[0]) for path in files}
    for path, text in files.items():
        for included in re.findall(r'#include "(.*)"', text):
            if height.get(included, len(LAYERS)) > height[path]:
                yield f"{path} includes {included}, which is above it"
        for pattern, places in _CONFINED.items():
            if not path.startswith(places) and (found := re.search(pattern, text, re.MULTILINE)):
                yield f"{path} has {found[0].strip()}, which belongs in {' or '.join(places)}"
        for found in _VARIABLE.finditer(text):
            if path != STATE and not _CONSTANT.search(found[0]):
                yield f"{path} has the variable {found[1]}, and all state belongs in {STATE}"
    for caller, name, callee in calls(files):
        if height[callee] > height[caller]:
            yield f"{caller} calls {name} of {callee}, which is above it"
    explained = [paragraph for paragraph in guide.split("\n\n") if "circle" in paragraph]
    for circle in circles(files):
        names = sorted(f"{each.partition('/')[2]}.c" for each in circle)
        if not any(all(f"`{name}`" in paragraph for name in names) for paragraph in explained):
            yield f"{', '.join(names)} call each other in a circle, and docs/architecture.md does not say why"


def main() -> int:
    files = read(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "src/clew/tracing/engine")
    found = list(faults(files, (ROOT / "docs/architecture.md").read_text(encoding="utf-8")))
    print(*found or [f"The engine's {len(files)} files include and call downward only."], sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
