"""CPython's own tests must end the same when their files are traced. Needs an interpreter that has the `test` package.

python -m benchmarks.tracing_cpython [--verbose] [test_NAME...]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

DRIVER = Path(__file__).parent / "workloads" / "cpython_test.py"
NAMES = (
    *("test_grammar", "test_patma", "test_generators", "test_coroutines", "test_scope", "test_with"),
    *("test_contextlib", "test_except_star", "test_raise", "test_fstring", "test_dataclasses"),
)


def outcomes(name: str, traced: bool) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as directory:
        output, report = Path(directory, "outcomes.json"), Path(directory, "slice.json")
        clew = ["-m", "clew", "slice", "--var", "ran", "--format", "json", "-o", report, "--source", f"test.{name}"]
        command = [sys.executable, *(clew if traced else []), DRIVER, name, output]
        ended = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")
        if ended.returncode:
            return {"tests run": f"status {ended.returncode}\n{ended.stderr[-2000:]}"}
        if traced and not any(f"{os.sep}{name}" in path for path in json.loads(report.read_text())["files"]):
            return {"tests run": "not traced"}
        return json.loads(output.read_text())


def main() -> int:
    unexpected = 0
    for name in [each for each in sys.argv[1:] if each != "--verbose"] or NAMES:
        plain, traced = outcomes(name, False), outcomes(name, True)
        kinds = [{test: text.partition("\n")[0] for test, text in each.items()} for each in (plain, traced)]
        different = sorted(test for test in plain | traced if kinds[0].get(test) != kinds[1].get(test))
        print(f"{name}: {plain['tests run']} tests, {len(different)} differ", flush=True)
        for test in different:
            unexpected += 1
            print(f"  {test}")
            if "--verbose" in sys.argv:
                print(traced.get(test, "passed")[-700:])
    return bool(unexpected)


if __name__ == "__main__":
    sys.exit(main())
