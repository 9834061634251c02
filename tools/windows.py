"""Build a Windows wheel with MinGW, install it under Wine, and run the tests there.

python -m tools.windows [--python 3.13] [PYTEST_ARGUMENT...]

With no argument for pytest it runs TESTS there, and then those of tests/wine, which compare Windows with this system.
It needs Debian and micromamba. Python for Windows and Wine's drive are kept in .windows/.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from select import select

ROOT = Path(__file__).parent.parent.resolve()
HOME = (ROOT / ".windows").resolve()
COMPILER = "x86_64-w64-mingw32-gcc"
PACKAGES = {"wine": ["wine", "wine64"], COMPILER: ["gcc-mingw-w64-x86-64-win32"], "clang": ["clang"]}
TESTS = """
    slicing/test_cases.py transparency pytest_plugin checked/test_cases.py checked/test_processes.py
    report/test_terminal.py tracing/models/test_table.py tracing/test_file.py test_files.py test_windows.py
"""
"""Those that depend most on the system. Wine is slow to start a process."""
VERSION = "CLEW_WINDOWS_PYTHON"
"""The variable that tells tests/wine which Python to use."""


def run(*command: str | Path, cwd: Path = ROOT, **variables: str) -> None:
    subprocess.run(command, check=True, cwd=cwd, env=os.environ | variables)


def install_programs() -> None:
    if missing := [each for program, packages in PACKAGES.items() if not shutil.which(program) for each in packages]:
        apt = [*["sudo"] * bool(os.geteuid()), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run(*apt, "update")
        run(*apt, "install", "-y", "--no-install-recommends", *missing)


def on_drive(path: Path) -> str:
    return str(PureWindowsPath("Z:", path))


class Windows:
    """One version of conda-forge's Python for Windows."""

    def __init__(self, version: str) -> None:
        self.version, self.tag, self.home = version, version.replace(".", ""), HOME / version
        self.packages = self.home / "Lib" / "site-packages"
        folders = self.home, self.home / "Library" / "bin", self.home / "Scripts"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "PYTHON"))}
        self.environment = inherited | {
            "WINEPREFIX": str(HOME / "wine"),
            "WINEDEBUG": "-all",
            # Microsoft's C runtime, which comes with Python; no offer of Mono or Gecko; no debugger; and no drivers,
            # as each `stat` would wait for one.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,wbemprox,winedbg.exe,winedevice.exe=",
            "WINEPATH": ";".join(map(on_drive, folders)),
            "LC_ALL": "C.UTF-8",  # for the names of files; Python's code page is still 1252
        }

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wine's services would else start for each command."""
        quietly = {"env": self.environment, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        (HOME / "wine").mkdir(parents=True, exist_ok=True)
        subprocess.run(["wineserver", "--persistent"], **quietly)
        try:
            subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, **quietly)
            yield
        finally:
            subprocess.run(["wineserver", "--kill"], **quietly)

    def wine(self, *command: str | Path) -> int:
        """Python under Wine can use a pipe for a standard stream, but not a terminal or a file.

        A service that it starts may keep the pipe open for longer.
        """
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["wine", *command], cwd=ROOT, env=self.environment, **pipes) as process:
            process.stdin.close()
            while (is_ready := select([process.stdout], [], [], 1)[0]) or process.poll() is None:
                if is_ready and not os.write(1, process.stdout.read1()):
                    break
        return process.returncode

    def python(self, *arguments: str) -> None:
        if status := self.wine(self.home / "python.exe", *arguments):
            sys.exit(status)

    def create(self) -> None:
        if not (self.home / "python.exe").exists():
            where = "--platform", "win-64", "--prefix", self.home, "--channel", "conda-forge"
            run("micromamba", "create", "--quiet", "--yes", *where, f"python={self.version}", "pip")
        # Wine 8 aborts at a call of CopyFile2. Without it, `shutil` copies as it does before Python 3.12.
        (self.packages / "wine.pth").write_text('import _winapi; vars(_winapi).pop("CopyFile2", None)\n')

    def build_wheel(self, directory: Path) -> Path:
        """By way of the sdist and setup.py, as for any system. The headers for Windows are found before the host's."""
        run(
            *(sys.executable, "-m", "build", "--quiet", "--outdir", directory),
            CC=COMPILER,
            CFLAGS=f"-Werror -DNDEBUG -DMS_WIN64= -I{self.home / 'include'}",
            LDSHARED=f"{COMPILER} -shared -static-libgcc {self.home / f'python{self.tag}.dll'}",
            SETUPTOOLS_EXT_SUFFIX=f".cp{self.tag}-win_amd64.pyd",
        )
        tags = f"--python-tag=cp{self.tag}", f"--abi-tag=cp{self.tag}", "--platform-tag=win_amd64"
        run(sys.executable, "-m", "wheel", "tags", "--remove", *tags, *directory.glob("*.whl"))
        return next(directory.glob("*.whl"))

    def install(self, wheel: Path) -> None:
        """pip is slow under Wine, so it installs only what has a command. It still checks that the rest is there."""
        packages = self.packages
        system = "--python-platform=windows", f"--python-version={self.version}", "--only-binary=:all:"
        run(sys.executable, "-m", "uv", "pip", "install", "--quiet", *system, "--target", packages, f"{wheel}[test]")
        run(sys.executable, "-m", "uv", "pip", "uninstall", "--quiet", "--target", packages, "clew", "pytest")
        run(sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", wheel.parent, "pytest")
        wheels = map(on_drive, wheel.parent.glob("*.whl"))
        self.python("-m", "pip", "install", "--quiet", "--no-index", "--no-compile", *wheels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0], allow_abbrev=False)
    parser.add_argument("--python", default="3.13", metavar="VERSION")
    options, arguments = parser.parse_known_args()
    install_programs()
    windows = Windows(options.python)
    windows.create()
    with windows.running(), tempfile.TemporaryDirectory() as directory:
        windows.install(windows.build_wheel(Path(directory)))
        selection = arguments or ["-n", "auto", "--dist=worksteal", *(f"tests/{each}" for each in TESTS.split())]
        windows.python("-m", "pytest", "-q", "-rsfE", "-m", "not browser and not graphviz", *selection)
        if not arguments:
            run(sys.executable, "-m", "pytest", "-q", "tests/wine", **{VERSION: options.python})


if __name__ == "__main__":
    main()
