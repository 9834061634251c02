"""What `make test-all` runs. Each interpreter must be on the PATH, as `python3.12` and so on."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import nox

nox.options.error_on_missing_interpreters = True
nox.options.default_venv_backend = "venv"

ROOT = Path(__file__).parent.resolve()
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# The tests that run the engine, and the others that can tell one version of CPython from another.
ENGINE_TESTS = ("tests/tracing", "tests/slicing", "tests/transparency", "tests/checked", "tests/cli/test_slice.py")
LIBRARY_TESTS = tuple(
    f"tests/{each}" for each in ("anf", "bytecode", "catalogue", "expr", "flow", "mutation", "scopes")
)
# Those that rest on pytest, coverage.py and the libraries of the views.
FLOOR_TESTS = ("tests/checked/test_commands.py", "tests/pytest_plugin", "tests/tracing/test_file.py")
STRICT = {"CFLAGS": "-Werror"}


@cache
def sdist() -> Path:
    """Installing from this, and not from the checkout, keeps one build's objects out of the next."""
    directory = ROOT / ".nox" / "dist"
    shutil.rmtree(directory, ignore_errors=True)
    subprocess.run(
        [sys.executable, "-m", "build", "--sdist", "--outdir", directory], check=True, stdout=subprocess.DEVNULL
    )
    return next(directory.iterdir())


def install(session: nox.Session, env: dict[str, str]) -> None:
    session.install("--no-cache-dir", f"{sdist()}[test]", env=env)


def pytest(session: nox.Session, *arguments: str, env: dict[str, str] | None = None) -> None:
    session.run("python", "-m", "pytest", "-q", "-n", "auto", *(session.posargs or arguments), env=env)


@nox.session(python=PYTHONS[-1])
def everything(session: nox.Session) -> None:
    """All the tests, which need Chromium and `dot` too. `make test` has run the rest of them on the oldest Python."""
    install(session, STRICT)
    pytest(session)


@nox.session(python=["3.12", "3.13"])
def versions(session: nox.Session) -> None:
    """On 3.13 the engine runs under `python -X dev`, which checks each use of the allocator."""
    install(session, STRICT)
    pytest(session, *LIBRARY_TESTS)
    pytest(session, *ENGINE_TESTS, "-m", "not browser", env={"PYTHONDEVMODE": "1" * (session.python == "3.13")})


@nox.session(python="3.14")
def sanitizers(session: nox.Session) -> None:
    """The libraries, and then the engine under AddressSanitizer and UBSan, with its own assertions."""
    install(session, STRICT)
    pytest(session, *LIBRARY_TESTS)
    flags = "-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g -DCLEW_DEBUG"
    rebuild = ("--no-cache-dir", "--no-deps", "--force-reinstall", str(sdist()))
    session.install(*rebuild, env={"CC": "gcc", "CFLAGS": flags, "LDFLAGS": flags})
    runtimes = (
        subprocess.check_output(["gcc", f"-print-file-name={name}.so"], text=True) for name in ("libasan", "libstdc++")
    )
    # CPython leaves memory allocated at exit, and its own allocator would hide a freed object from the sanitizer.
    env = {
        "LD_PRELOAD": ":".join(map(str.strip, runtimes)),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "PYTHONMALLOC": "malloc",
    }
    slowest = "not labelled_programs and not charged and not test_read_only and not test_secrets"
    unloaded = "not test_a_process_cannot_tell"  # its processes have no LD_PRELOAD, and so no sanitizer
    pytest(
        session, *ENGINE_TESTS, "-m", "not browser and not address_limit", "-k", f"{slowest} and {unloaded}", env=env
    )


@nox.session(python=PYTHONS[0])
def floors(session: nox.Session) -> None:
    """The oldest release of each dependency that pyproject.toml allows, and a pytest that is too old to be served."""
    project = nox.project.load_toml(ROOT / "pyproject.toml")["project"]
    declared = (*project["dependencies"], *project["optional-dependencies"]["test"])
    oldest = [each.replace(">=", "==", 1) for each in declared if ">=" in each]
    session.install("--no-cache-dir", str(sdist()), *oldest, "pluggy==1.3.0", "pytest-cov", "pytest-xdist")
    pytest(session, *FLOOR_TESTS, "-m", "not browser")

    session.install("pytest==7.0.1", "pluggy==1.0.0")
    session.chdir(session.create_tmp())
    Path("test_plain.py").write_text("def test_plain():\n    assert 1 + 1 == 2\n")
    command = ("python", "-m", "pytest", "-c", os.devnull, "--noconftest", "-p", "clew", "test_plain.py")
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    session.run(*command, env=alone)
    if "pytest 8" not in str(session.run(*command, "--checked", env=alone, silent=True, success_codes=[4])):
        session.error("an old pytest was not told which release --checked needs")


@nox.session
def packaging(session: nox.Session) -> None:
    """`clew slice` works away from the checkout, installed from a wheel, from the sdist and from git."""
    elsewhere = Path(session.create_tmp()).resolve()
    session.run("python", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", str(elsewhere), str(sdist()))
    shutil.copy(ROOT / "examples" / "invoice.py", elsewhere)
    session.chdir(elsewhere)
    for origin in (next(elsewhere.glob("*.whl")), sdist(), f"git+{ROOT.as_uri()}"):
        session.install(os.fspath(origin))
        for form, expected in (("text", "percent_off = BULK_PERCENT"), ("html", "BULK_PERCENT")):
            output = session.run("clew", "slice", "--var", "total", "--format", form, "invoice.py", silent=True)
            if expected not in str(output):
                session.error(f"installed from {origin}, the {form} slice lacks the faulty line:\n{output}")
        session.run("python", "-m", "pip", "uninstall", "--quiet", "--yes", "clew")
