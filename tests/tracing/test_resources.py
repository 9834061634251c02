"""The cache, the memory cap and the settings."""

import subprocess
import sys

import pytest


def test_a_damaged_or_stale_cache_is_rebuilt(project):
    cache = project.directory / "cache"
    env = {"CLEW_CACHE_DIR": str(cache)}
    project.write("a = 1\nb = 2\nresult = a\n")
    assert project.lines("--var", "result", env=env) == [1, 3]
    (entry,) = cache.iterdir()
    good, written = entry.read_bytes(), entry.stat().st_mtime_ns
    assert project.lines("--var", "result", env=env) == [1, 3]
    assert entry.stat().st_mtime_ns == written
    for damaged in (b"", good[:-9], good[:200] + bytes(50) + good[250:]):
        entry.write_bytes(damaged)
        assert project.lines("--var", "result", env=env) == [1, 3]
        assert entry.read_bytes() != damaged
    project.write("a = 1\nb = 2\nresult = b\n")
    assert project.lines("--var", "result", env=env) == [2, 3]
    assert project.lines("--var", "result", env={"CLEW_CACHE_DIR": str(entry / "under a file")}) == [2, 3]


def test_runs_can_share_a_cache(project, monkeypatch):
    monkeypatch.setenv("CLEW_CACHE_DIR", str(project.directory / "cache"))
    path = project.write("".join(f"def f{n}(x): return x + {n}\n" for n in range(50)) + "result = f7(1)\n")
    command = [sys.executable, "-m", "clew", "slice", "--var", "result", path]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [run.communicate()[0].splitlines()[-1] for run in runs] == ["2 of 51 executed lines"] * 3
    assert len(list((project.directory / "cache").iterdir())) == 1


def test_a_run_whose_paths_vary_has_the_same_slice_in_little_memory(project):
    steps = "".join(f"def step{n}(x):\n    return (x + {n}) % 97\n" for n in range(200))
    project.write("def late(x):\n" + "    x = abs(x)\n" * 600 + "    return x\n", "late.py")
    project.write(
        f"{steps}import random\nrandom.seed(1)\nsteps = [globals()[f'step{{n}}'] for n in range(200)]\n"
        "cells = [0] * 3000\nspare = 0\n"
        "for n in range(60_000):\n"
        "    cells[n % 3000] = steps[n * n % 199](cells[n % 3000])\n"
        "    spare += 1\n"
        "import late\nresult = late.late(cells[5])\n"
    )
    small, large = (project.slice("--memory", size, "--var", "result", "main.py") for size in ("1", "256"))
    assert small == large
    assert 20 < len(small["files"]["main.py"]["lines"]) < 400


@pytest.mark.address_limit
def test_running_out_of_memory_is_an_error_and_the_program_goes_on(project):
    project.write("""
        import resource
        keys = list(range(1_000_000))
        table = dict.fromkeys(keys)
        with open("/proc/self/statm") as file:
            used = int(file.read().split()[0]) * resource.getpagesize()
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + 10_000_000, limits[1]))
        for key in keys:
            table[key] = 1
        resource.setrlimit(resource.RLIMIT_AS, limits)
        print(sum(table.values()))
    """)
    ended = project.clew("slice", "--var", "table", "main.py")
    assert (ended.returncode, ended.stdout) == (2, "1000000\n")
    assert ended.stderr == "clew: ran out of memory while tracing, so there is no slice\n"


def test_deaths_are_seen_after_tracemalloc_has_put_back_an_older_allocator(project):
    project.write("""
        import tracemalloc
        tracemalloc.stop()
        class Node:
            weight = 1
        for n in range(50):
            old = Node()
            old.weight = n
            del old
        result = Node().weight
    """)
    assert project.lines("--var", "result", env={"PYTHONTRACEMALLOC": "1"}) == [3, 4, 9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.clew]\nmemory = 0", "memory must be a whole number"),
        ("[tool.clew]\nmemroy = 5", "no setting 'memroy'"),
        ("[tool.clew]\nuntraced = 'a.py'", "untraced must be a list of strings"),
        ("[tool.clew\n", "cannot read"),
        ("[tool]\nclew = 3", "must be a table"),
    ],
)
def test_bad_settings(project, text, message):
    project.write("result = 1")
    project.write(text, "pyproject.toml")
    assert message in project.refusal("main.py")
