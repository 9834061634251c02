"""What why-chains and recordings cost, beside the plain run: CPU time, peak memory and disk.

python -m benchmarks.views_recording [--seconds 5] [NAME...]     each program, scaled to take that long untraced
python -m benchmarks.views_recording --growth [NAME...]          that long, and a tenth of it
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Process, measure
from benchmarks.tracing_speed import NAMES, commands

_CLEW = [sys.executable, "-m", "clew"]
_QUESTION = ["why", "--var", "result", "--format", "json", "--steps", "60", "-o"]


def _run(command: list[str], directory: Path) -> Process:
    ended = measure(command, cwd=directory)
    if ended.status:
        raise SystemExit(f"{' '.join(command)} failed:\n{ended.output}")
    return ended


def _lines(causes: list[dict]) -> set[tuple[str, int]]:
    return {line for each in causes for line in ((Path(each["path"]).name, each["line"]), *_lines(each["causes"]))}


def _report(name: str, scale: float, directory: Path) -> None:
    plain_command, sliced = commands(name, scale)
    program = sliced[sliced.index("-o") + 2 :]
    plain = _run(plain_command, directory)
    live = _run([*_CLEW, *_QUESTION, "live.json", *program], directory)
    recorded = _run([*_CLEW, "record", *program], directory)
    asked = _run([*_CLEW, *_QUESTION, "asked.json", "--from", "run.clew"], directory)
    chains = [_lines(json.loads((directory / each).read_text())["causes"]) for each in ("live.json", "asked.json")]
    if chains[0] != chains[1] or (name == "objects" and ("objects.py", 1) not in chains[0]):
        raise SystemExit(f"{name}: the chains differ, or lack the first line: {chains}")
    print(
        f"{name:10} plain {plain.cpu_seconds:5.2f} s"
        f" | why {live.cpu_seconds:5.1f} s, {live.cpu_seconds / plain.cpu_seconds:4.1f}x, {live.peak_megabytes:3.0f} MB"
        f" | record {recorded.cpu_seconds:5.1f} s, {recorded.peak_megabytes:3.0f} MB,"
        f" file {(directory / 'run.clew').stat().st_size / 2**20:6.1f} MB"
        f" | from it {asked.cpu_seconds:5.2f} s, {asked.cpu_seconds / recorded.cpu_seconds:4.2f} of that,"
        f" {asked.peak_megabytes:3.0f} MB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=("objects", *NAMES))
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--growth", action="store_true")
    options = parser.parse_args()
    print(f"Python {sys.version.split()[0]}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names:
            scale = options.seconds / _run(commands(name, 1)[0], Path(folder)).cpu_seconds
            for share in (0.1, 1) if options.growth else (1,):
                _report(name, scale * share, Path(folder))


if __name__ == "__main__":
    main()
