"""Slices through libraries: whether they are sound, and what they cost.

python -m benchmarks.libraries labelled [FILE...]    the labelled programs of tests/cases/libraries
python -m benchmarks.libraries cost                  whole-process CPU beside the plain run, cold and warm
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import install, measure

WORKLOADS = Path(__file__).parent / "workloads" / "libraries"
LABELLED = Path(__file__).parents[1] / "tests" / "cases" / "libraries"
_PACKAGES = """
    attrs beautifulsoup4 blinker cachetools click django fastapi flask httpx jsonschema lxml marshmallow more-itertools
    msgpack networkx orjson pandas pyparsing pyyaml rich sortedcontainers sqlalchemy tabulate tenacity toolz
"""


def packages() -> Path:
    return install(*_PACKAGES.split())


def run(*arguments: str | Path, cwd: str | None = None, **variables: str) -> float:
    """Run Python with the packages at hand, and return its CPU time."""
    environment = os.environ | {"PYTHONPATH": str(packages()), **variables}
    ended = measure([sys.executable, *arguments], cwd=cwd, env=environment)
    if ended.status:
        raise SystemExit(f"{arguments} failed:\n{ended.output}")
    return ended.cpu_seconds


def sliced(program: Path, variable: str, *options: str) -> tuple[dict[str, set[int]], list[str]]:
    """Slice a copy of a program in an empty folder. Return the lines by real path, and the assumptions."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(program, Path(folder, "main.py"))
        command = ["slice", "--var", variable, "--format", "json", "-o", "slice.json", *options, "main.py"]
        run("-m", "clew", *command, cwd=folder)
        found = json.loads(Path(folder, "slice.json").read_text())
        paths = {path: str(program if path == "main.py" else Path(folder, path).resolve()) for path in found["files"]}
    return {paths[path]: set(file["lines"]) for path, file in found["files"].items()}, found["assumptions"]


def labelled(programs: list[Path]) -> None:
    unsound = needless = included = 0
    for program in programs:
        lines = program.read_text().split("\n")
        needed, spare = ({at for at, line in enumerate(lines, 1) if line.endswith(each)} for each in ("# in", "# out"))
        found = sliced(program, "result")[0].get(str(program), set())
        if needed - found or spare & found:
            print(
                f"{program.stem}: misses {sorted(needed - found)}, needlessly has {sorted(spare & found)}", flush=True
            )
        unsound, needless, included = (
            unsound + bool(needed - found),
            needless + len(spare),
            included + len(spare & found),
        )
    print(f"{len(programs) - unsound} of {len(programs)} sound; {included} of {needless} needless lines included")


def cost() -> None:
    print(f"{'':20}{'plain':>8}{'cold':>8}{'warm':>8}")
    for program in sorted([*WORKLOADS.glob("with_*.py"), *WORKLOADS.glob("loop_*.py")]):
        command = ["-m", "clew", "slice", "--var", "result", program]
        with tempfile.TemporaryDirectory() as cache:
            cold = run(*command, cwd=cache, CLEW_CACHE_DIR=cache)
            pairs = [(run(program), run(*command, cwd=cache, CLEW_CACHE_DIR=cache)) for _ in range(2)]
        plain, warm = map(min, zip(*pairs, strict=True))
        print(f"{program.stem:20}{plain:6.2f} s{cold / plain:7.1f}x{warm / plain:7.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("labelled", "cost"))
    parser.add_argument("programs", nargs="*", type=Path, default=sorted(LABELLED.glob("*.py")))
    options = parser.parse_args()
    labelled(options.programs) if options.what == "labelled" else cost()


if __name__ == "__main__":
    main()
