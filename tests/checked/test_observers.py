"""What checked coverage adds to instrumented code is sound bytecode. Above all, it loads no unbound local."""

import importlib.util
from pathlib import Path

import pytest

from clew.tracing import Options
from tests.tracing.recorded import check


@pytest.mark.parametrize("assertions", [False, True])
@pytest.mark.parametrize("module", ["contextlib", "heapq", "asyncio.timeouts", "tests.bytecode.cases.constructs"])
def test_the_verifier_accepts_it(module, assertions):
    code = compile(Path(importlib.util.find_spec(module).origin).read_bytes(), module, "exec")
    oracles = ("merge", "_GeneratorContextManager.__exit__", "Timeout.__aexit__")
    assert check(code, Options(assertions=assertions, untaken=True, oracles=oracles, values=assertions)) > 5
