"""What tracing costs: whole-process CPU time and peak memory under `clew slice`, beside the plain run.

python -m benchmarks.tracing_speed [NAME...]     the least of three runs of each, with a warm cache
python -m benchmarks.tracing_speed --growth      how the cost grows with the run's length and a list's size
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import geometric_mean

from benchmarks.harness import Process, install, measure

WORKLOADS = Path(__file__).parent / "workloads"
# The loops that take each about a second, or else one.
TUNED = {"richards": 20, "deltablue": 300, "nbody": 12, "chaos": 16, "generators": 6, "comprehensions": 50_000}
TUNED |= {"raytrace": 3, "hexiom": 200, "spectral_norm": 8, "pyflate": 2, "nqueens": 8, "deepcopy": 2000}
SEEN = {"scimark": 1, "mdp": 1, "async_generators": 2, "pprint": 1, "telco": 80, "logging": 4000}
HELD_OUT = {"richards_super": 12, "unpack_sequence": 35_000, "regex_compile": 5, "xml_etree": 2, "pathlib": 30}
HELD_OUT |= {"typing_runtime_protocols": 3500}
LOOPS = TUNED | SEEN | HELD_OUT
NAMES = tuple(LOOPS)
_SLICE = [sys.executable, "-m", "clew", "slice", "--var", "result", "-o", os.devnull]


def commands(name: str, scale: float) -> tuple[list[str], list[str]]:
    """Return the plain command and the traced one."""
    program, options = [str(WORKLOADS / f"{name}.py"), f"{scale:.0f}" if name == "big_list" else str(scale)], []
    if name in LOOPS:
        package = install("pyperformance==1.11.0", dependencies=False) / "pyperformance"
        directory = str(package / "data-files" / "benchmarks" / f"bm_{name}")
        program = [str(WORKLOADS / "pyperformance_program.py"), directory, str(max(round(LOOPS[name] * scale), 1))]
        options = ["--source", directory]
    return [sys.executable, *program], [*_SLICE, *options, *program]


def side_by_side(name: str, scale: float, repeat: int) -> tuple[Process, Process]:
    runs = [[measure(command) for command in commands(name, scale)] for _ in range(repeat)]
    for run in (each for pair in runs for each in pair):
        if run.status:
            raise SystemExit(f"{name} failed:\n{run.output}")
    plain, traced = (min(column, key=lambda run: run.cpu_seconds) for column in zip(*runs, strict=True))
    return plain, traced


def report(label: str, plain: Process, traced: Process) -> float:
    ratio = traced.cpu_seconds / plain.cpu_seconds
    time = f"{plain.cpu_seconds:6.2f} s {traced.cpu_seconds:6.2f} s {ratio:5.1f}x"
    before, after = plain.peak_megabytes, traced.peak_megabytes
    memory = f"{before:4.0f} MB {after:4.0f} MB {after / before:4.1f}x"
    print(f"{label:24} {time}   {memory}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    print(f"Python {sys.version.split()[0]}: CPU time and peak memory, each plain, traced and the ratio")
    if not options.growth:
        ratios = [report(name, *side_by_side(name, 1, options.repeat)) for name in options.names]
        print(f"geometric mean {geometric_mean(ratios):.1f}x, worst {max(ratios):.1f}x")
        return
    for name in options.names:
        for scale in (0.3, 3):
            report(f"{name} x{scale}", *side_by_side(name, scale, 1))
    for size in (10, 10_000_000):
        print(f"len, append and [0] on {size} items: {float(side_by_side('big_list', size, 1)[1].output):.2f} s traced")


if __name__ == "__main__":
    main()
