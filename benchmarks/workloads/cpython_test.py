"""Run one of CPython's test modules, and write how each test ended: cpython_test.py NAME OUTPUT"""

import importlib
import json
import sys
import unittest

suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(f"test.{sys.argv[1]}"))
ran = unittest.TestResult()
suite.run(ran)
outcomes = {"tests run": str(ran.testsRun)}
for kind in ("failures", "errors", "skipped", "expectedFailures"):
    outcomes |= {test.id(): f"{kind}\n{text}" for test, text in getattr(ran, kind)}
with open(sys.argv[2], "w") as output:
    json.dump(outcomes, output)
