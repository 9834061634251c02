"""Run one of pyperformance's programs without its harness: pyperformance_program.py DIRECTORY NAME SCALE"""

import sys
import time
import types

directory, name, scale = sys.argv[1], sys.argv[2], float(sys.argv[3])
sys.path.insert(0, directory)
sys.modules["pyperf"] = types.SimpleNamespace(perf_counter=time.perf_counter)
program = __import__("run_benchmark")

if name == "richards":
    result = program.Richards().run(round(25 * scale))
elif name == "deltablue":
    result = [program.delta_blue(100) for _ in range(round(300 * scale))]
elif name == "nbody":
    program.bench_nbody(1, program.DEFAULT_REFERENCE, round(220_000 * scale))
    result = program.report_energy()
else:
    runner = types.SimpleNamespace(metadata={}, bench_func=lambda name, function, *arguments: function(*arguments))
    sizes = {"width": 256, "height": 256, "iterations": round(80_000 * scale), "thickness": 0.25}
    result = program.main(runner, types.SimpleNamespace(**sizes, filename=None, rng_seed=1234))
