"""Run one of pyperformance's programs without its harness: pyperformance_program.py DIRECTORY LOOPS"""

import argparse
import runpy
import sys
import time
import types

directory, loops = sys.argv[1], int(sys.argv[2])


class Runner:
    def __init__(self, **options):
        self.metadata, self.argparser = {}, argparse.ArgumentParser()

    def parse_args(self):
        return self.argparser.parse_args([])

    def bench_func(self, name, function, *arguments, **options):
        for _ in range(loops):
            function(*arguments)

    def bench_time_func(self, name, function, *arguments, **options):
        function(loops, *arguments)

    def bench_async_func(self, name, function, *arguments, **options):
        import asyncio

        self.bench_func(name, lambda: asyncio.run(function(*arguments)))


sys.path.insert(0, directory)
sys.modules["pyperf"] = types.SimpleNamespace(perf_counter=time.perf_counter, Runner=Runner)
result = runpy.run_path(f"{directory}/run_benchmark.py", run_name="__main__")
