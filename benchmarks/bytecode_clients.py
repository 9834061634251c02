"""Do the tests of programs built on PyPI `bytecode` end the same with `clew.bytecode` in its place?

python -m benchmarks.bytecode_clients [CLIENT...]

Each client's tests come from its sdist, and run twice in a child process: with the peer, and with the alias. The client
`bytecode` is the peer's own suite. Only tests that need no network are run, and telemetry is switched off.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

import clew
from benchmarks.bytecode_speed import PEER
from benchmarks.harness import install, unpack_sdist

_ALIAS = """
import importlib, sys
import clew.bytecode
for name in ("bytecode", "cfg", "concrete", "flags", "instr", "utils"):
    sys.modules[f"bytecode.{name}"] = importlib.import_module(f"clew.bytecode.{name}")
sys.modules["bytecode"] = clew.bytecode
"""


@dataclass(frozen=True)
class Client:
    """A release on PyPI, and what it takes to run those of its tests that reach `bytecode`."""

    requirement: str
    tests: str
    """Arguments for pytest."""
    source: str
    """What to delete from the sdist, so that the installed package is the one that is tested."""
    needs: tuple[str, ...] = ()
    build_needs: tuple[str, ...] = ()
    """What its `setup.py` imports, if the versions that it asks for no longer work."""
    minors: range = range(11, 16)
    variables: dict[str, str] = field(default_factory=dict)
    tests_from: str | None = None
    """An earlier release, if this one's sdist has no tests."""
    expected: tuple[str, ...] = ()
    """The tests that the manual lists as ending differently."""


_DATADOG = ("TRACE", "INSTRUMENTATION_TELEMETRY", "REMOTE_CONFIGURATION", "CRASHTRACKING")
_DDTRACE = Client(
    "ddtrace==4.4.0",
    "--noconftest -p pytest_asyncio.plugin -o asyncio_mode=auto tests/internal/test_wrapping.py "
    "tests/internal/test_assembly.py tests/internal/bytecode_injection/test_injection.py "
    "tests/debugging/test_expressions.py tests/debugging/function/test_store.py",
    "ddtrace",
    ("mock", "pytest-asyncio"),
    ("setuptools<81", "setuptools-scm", "setuptools-rust", "cython", "cmake"),
    range(11, 15),
    {f"DD_{name}_ENABLED": "false" for name in _DATADOG},
)
_WRAPPING_ASYNC_GENERATORS = (
    "test_async_generator",
    "test_double_async_for_with_exception",
    "test_wrap_async_context_manager_exception_on_exit",
    "test_wrap_async_generator_send",
    "test_wrap_async_generator_throw_close",
)
CLIENTS = {
    "bytecode": Client(PEER, "tests", "src", expected=("test_to_code", "test_delitem", "test_encode_varint")),
    "enaml": Client(
        "enaml==0.19.0",
        "tests/core tests/test_compileall.py tests/test_encodings.py tests/test_f_string_notifs.py "
        "tests/test_inner_functions.py tests/test_template.py",
        "enaml",
        minors=range(11, 15),
    ),
    "pynguin": Client("pynguin==0.48.0", "tests/instrumentation tests/slicer", "src", ("hypothesis",)),
    "ddtrace": replace(_DDTRACE, requirement="ddtrace==4.16.0", tests_from=_DDTRACE.requirement),
    "ddtrace-4.4": replace(_DDTRACE, expected=_WRAPPING_ASYNC_GENERATORS),
    "aws-opentelemetry-distro": Client(
        "aws-opentelemetry-distro==0.22.0",
        "--noconftest tests/amazon/opentelemetry/distro/debugger/instrumentation_engine/"
        "test_bytecode_injection_engine.py",
        "src",
        minors=range(11, 12),
        variables={"OTEL_SDK_DISABLED": "true", "AWS_EC2_METADATA_DISABLED": "true"},
    ),
    "paxy": Client("paxy==0.3.0", "tests", "paxy", minors=range(12, 16)),
}


def _outcomes(client: Client, aliased: bool) -> dict[str, tuple[str, str]]:
    """Run the tests in a fresh copy, since clients cache what they compile. Return each outcome with its message."""
    packages = install(client.requirement, "pytest", *client.needs)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        root = unpack_sdist(client.tests_from or client.requirement, directory, client.build_needs)
        shutil.rmtree(root / client.source, ignore_errors=True)
        # The peer's metadata stays on the path, since clients look its version up there.
        path = [shutil.copytree(packages, directory / "packages", copy_function=os.symlink)]
        if aliased:
            (first := directory / "alias").mkdir()
            (first / "bytecode.py").write_text(_ALIAS)
            (first / "clew").symlink_to(Path(clew.__file__).parent)
            path.insert(0, first)
        variables = {"PYTHONPATH": os.pathsep.join(map(str, path)), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        report = directory / "junit.xml"
        options = ["-o", "addopts=", "--continue-on-collection-errors", f"--junitxml={report}"]
        run = subprocess.run(
            [sys.executable, "-m", "pytest", *options, *client.tests.split()],
            cwd=root,
            env=os.environ | variables | client.variables,
            capture_output=True,
            text=True,
        )
        if not report.exists():
            return {"the whole run": ("error", f"status {run.returncode}: {(run.stdout + run.stderr)[-2000:]}")}
        outcomes = {}
        for case in ElementTree.parse(report).iter("testcase"):
            ends = [each for tag in ("error", "failure", "skipped") for each in case.findall(tag)]
            outcome = (ends[0].tag, ends[0].get("message", "").partition("\n")[0][:160]) if ends else ("passed", "")
            outcomes[f"{case.get('classname')}::{case.get('name')}"] = outcome
        return outcomes


def _compare(name: str, client: Client) -> int:
    """Print the tests that end differently, and return how many were not expected to."""
    theirs, ours = _outcomes(client, aliased=False), _outcomes(client, aliased=True)
    differences = {}
    for test in ours | theirs:
        (before, why_before), (after, why) = (each.get(test, ("absent", "")) for each in (theirs, ours))
        if before != after:
            differences[test] = f"{before} with the peer, {after} with clew: {why or why_before}"
    for test in list(differences)[:40]:
        print(f"  {test}: {differences[test]}")
    tallies = [Counter(outcome for outcome, _ in each.values()) for each in (theirs, ours)]
    peer, aliased = (", ".join(f"{count} {outcome}" for outcome, count in each.most_common()) for each in tallies)
    print(f"{sys.version.split()[0]} {name}: {len(differences)} differ. Peer: {peer}. clew: {aliased}.", flush=True)
    return sum(not test.endswith(client.expected) for test in differences) + (not tallies[0]["passed"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clients", nargs="*", metavar="CLIENT", help=f"of {', '.join(CLIENTS)}; by default, all")
    names = parser.parse_args().clients or CLIENTS
    return bool(sum(_compare(name, CLIENTS[name]) for name in names if sys.version_info.minor in CLIENTS[name].minors))


if __name__ == "__main__":
    sys.exit(main())
