"""What clew costs before it has done anything, in whole-process CPU time.

python -m benchmarks.start [--repeat N]

It is installed from this checkout as a user has it, since pytest reads the list of a plugin's files.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from benchmarks.harness import install, measure

_ROOT = Path(__file__).resolve().parent.parent
_PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "test_one.py")
_PAIRS = {
    "clew slice on a one-line script": (("one.py",), ("-m", "clew", "slice", "--var", "x", "one.py")),
    "pytest, with clew installed and not asked for": (_PYTEST, _PYTEST),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeat", type=int, default=25)
    repeat, pytest = parser.parse_args().repeat, str(install("pytest"))
    with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryDirectory() as clew:
        subprocess.run([sys.executable, "-m", "pip", "-q", "install", "--no-deps", "--target", clew, _ROOT], check=True)
        venv.create(bare := Path(directory, ".bare"), symlinks=True)
        python = bare / "bin" / "python"
        Path(directory, "one.py").write_text("x = 1\n")
        Path(directory, "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
        paths = (pytest, os.pathsep.join([pytest, clew]))
        environments = [os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""} for path in paths]
        for label, pair in _PAIRS.items():
            sides = [([python, *words], each) for words, each in zip(pair, environments, strict=True)]
            runs = [[measure(command, cwd=directory, env=each) for command, each in sides] for _ in range(repeat)]
            if failed := [run for both in runs for run in both if run.status]:
                raise SystemExit(failed[0].output)
            without, with_clew = (1000 * min(run.cpu_seconds for run in each) for each in zip(*runs, strict=True))
            print(f"{label}: {with_clew:.0f} ms against {without:.0f}, so {with_clew - without:.0f} ms more")


if __name__ == "__main__":
    main()
