"""How long the page for a slice of 5,000 lines takes to open and to respond, in headless Chromium.

python -m benchmarks.views_page [SCREENSHOT]
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.harness import measure
from tests.browser import Browser

_MODULES, _FUNCTIONS = 10, 72
_FUNCTION = """
def stage_{n}(amount, log):
    \"""Take the amount through stage {n}.\"""
    rates = {{"low": {n} % 7 + 1, "high": RATE + {n}, "unused": None}}
    log.append(("stage {n}", amount))
    parts = [amount % (rate + 2) for rate in (rates["low"], rates["high"])]
    total = sum(parts) + len(str(amount)) * rates["low"]
    if total >= 0 and amount is not None:
        total = (total * 31 + amount) % 1_000_003
    return {previous}
"""
_TARGET_SECONDS = 1.0


def _write_program(directory: Path) -> None:
    for module in range(_MODULES):
        numbers = range(module * _FUNCTIONS, (module + 1) * _FUNCTIONS)
        calls = ["total", *(f"stage_{n}(total, log)" for n in numbers)]
        functions = (_FUNCTION.format(n=n, previous=call) for n, call in zip(numbers, calls, strict=False))
        (directory / f"part{module}.py").write_text("\n".join(["from rates import RATE\n", *functions]))
    uses = (
        f"import part{module}\nresult = part{module}.stage_{(module + 1) * _FUNCTIONS - 1}(result, [])\n"
        for module in range(_MODULES)
    )
    (directory / "rates.py").write_text("RATE = 3\n")
    (directory / "main.py").write_text("result = 1\n" + "".join(uses))


def _seconds(browser: Browser, action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    browser.wait_until_drawn()
    return time.perf_counter() - start


def main() -> int:
    with tempfile.TemporaryDirectory() as name, Browser() as browser:
        directory = Path(name)
        _write_program(directory)
        command = [sys.executable, "-m", "clew", "slice", "--var", "result", "--format"]
        measure([*command, "json", "main.py"], cwd=directory)  # fills the cache
        plain, page = (
            measure([*command, kind, "-o", f"slice.{kind}", "main.py"], cwd=directory) for kind in ("json", "html")
        )
        assert plain.status == page.status == 0, plain.output + page.output
        files = json.loads((directory / "slice.json").read_text())["files"]
        path = directory / "slice.html"
        print(f"{sum(len(file['lines']) for file in files.values())} lines in {len(files)} files")
        ratio = page.cpu_seconds / plain.cpu_seconds
        print(f"page: {path.stat().st_size / 2**20:.1f} MB, made in {ratio:.1f}x the CPU time of JSON")
        rate = f"lineById('L{len(files) - 1}-1').querySelector('mark').click()"
        actions: dict[str, Callable[[], object]] = {
            "open": lambda: browser.open(path),
            "next line, by key": lambda: browser.press("j"),
            "follow a cause, by key": lambda: browser.press("c", "Enter"),
            "select in another file": lambda: browser.evaluate(rate),
        }
        rounds = [[_seconds(browser, action) for action in actions.values()] for _ in range(5)]
        assert browser.texts("#selected code:not(.value)") == ["RATE = 3"]
        browser.call("Performance.enable", timeDomain="threadTicks")
        browser.open(path)
        metrics = {each["name"]: each["value"] for each in browser.call("Performance.getMetrics")["metrics"]}
        print(f"CPU time of the page's thread in opening: {metrics['TaskDuration']:.2f} s")
        print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        browser.evaluate(rate)
        browser.click("#effects .entry")
        browser.click("#effects .entry")
        for screenshot in sys.argv[1:]:
            browser.screenshot(screenshot)
    for label, times in zip(actions, zip(*rounds, strict=True), strict=True):
        print(f"{label}: median {median(times):.2f} s, worst {max(times):.2f} s")
    return any(median(times) > _TARGET_SECONDS for times in zip(*rounds, strict=True))


if __name__ == "__main__":
    sys.exit(main())
