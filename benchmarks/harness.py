"""What the benchmarks share: other people's packages, the standard library as a corpus, and clocks."""

import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_DOWNLOADS = Path(__file__).resolve().parent.parent / "build" / "benchmarks"


def _pip(directory: Path, command: Sequence[str], **variables: str) -> Path:
    """Fill `directory` by a pip command that ends in its destination flag, unless an earlier run did."""
    if not directory.exists():
        directory.parent.mkdir(parents=True, exist_ok=True)
        unfinished = tempfile.mkdtemp(dir=directory.parent)
        subprocess.run(
            [sys.executable, "-m", "pip", "--quiet", *command, unfinished], check=True, env=os.environ | variables
        )
        os.rename(unfinished, directory)
    return directory


def install(*requirements: str, dependencies: bool = True) -> Path:
    """Install packages from PyPI apart from the environment, and return the directory to put on the path."""
    directory = _DOWNLOADS / str(sys.implementation.cache_tag) / "+".join(requirements)
    return _pip(directory, ["install", *requirements, *([] if dependencies else ["--no-deps"]), "--target"])


def unpack_sdist(requirement: str, destination: Path, build_needs: Sequence[str] = ()) -> Path:
    """Unpack a fresh copy of a PyPI sdist under `destination`, and return its root.

    pip runs its build script to read its metadata, with `build_needs` in the place of what the script asks for.
    """
    name = requirement.partition("==")[0]
    command = ["download", requirement, "--no-deps", "--no-binary", name, *["--no-build-isolation"] * bool(build_needs)]
    variables = {"PYTHONPATH": str(install(*build_needs))} if build_needs else {}
    (archive,) = _pip(_DOWNLOADS / "sdists" / requirement, [*command, "--dest"], **variables).iterdir()
    with tarfile.open(archive) as sdist:
        sdist.extractall(destination, filter="data")
        return destination / sdist.getnames()[0].partition("/")[0]


def standard_library() -> Iterator[Path]:
    """Yield the running interpreter's source files in order. Its tests hold a few that are invalid on purpose."""
    root = Path(sysconfig.get_path("stdlib"))
    return (path for path in sorted(root.rglob("*.py")) if "site-packages" not in path.relative_to(root).parts)


def cpu_seconds(work: Callable[[], object], repeat: int = 3) -> float:
    """Return the least CPU time of `repeat` calls."""
    times = []
    for _ in range(repeat):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


@dataclass(frozen=True)
class Process:
    """A finished process: what it and its children cost, and what it wrote to either stream."""

    status: int
    cpu_seconds: float
    peak_megabytes: float
    output: str


def measure(command: Sequence[str | Path], **popen_options: Any) -> Process:
    """Run a command to its end."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace", **popen_options
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Process(child.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * bytes_per_unit / 2**20, output)
