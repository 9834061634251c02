"""The cache, the memory cap and the settings."""

import os
import subprocess
import sys

import pytest

from clew.tracing import Keeping, cache
from tests.running import Project
from tests.systems import IS_WINDOWS, needs
from tests.tracing.recorded import lines_of, record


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
@needs("a limit on address space")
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


def test_an_entry_is_used_only_for_the_same_code_and_only_its_owner_reads_it(project):
    project.write("def f(a, b): return a + 1 / b + a\nf(1, 0)\n")
    (folder := project.directory / "cache").mkdir(0o755)
    env = {"CLEW_CACHE_DIR": str(folder)}
    assert "^" not in project.clew("slice", "main.py", env=env | {"PYTHONNODEBUGRANGES": "1"}).stderr
    assert project.clew("slice", "main.py", env=env).stderr == project.python("main.py").stderr
    assert IS_WINDOWS or [entry.stat().st_mode & 0o777 for entry in folder.iterdir()] == [0o600]


def test_a_cached_default_moves_with_its_source(project):
    for gap in (0, 0, 2):
        project.write("def f(\n" + "\n" * gap + "    a=5,\n):\n    return a\nresult = f()\n")
        assert project.lines("--var", "result") == [1, *(gap + each for each in (2, 4, 5))]


def test_code_that_an_import_hook_has_changed(project):
    project.write("def rate():\n    return 2\n", "lib.py")
    project.write("""
        import sys
        from importlib.machinery import SourceFileLoader
        from importlib.util import module_from_spec, spec_from_loader
        class Hook(SourceFileLoader):
            def source_to_code(self, data, path, *rest, **options):
                return compile(data.replace(b"2", sys.argv[1].encode()), path, "exec")
        lib = module_from_spec(spec_from_loader("lib", Hook("lib", "lib.py")))
        lib.__loader__.exec_module(lib)
        print(lib.rate())
    """)
    for changed, expected in (("2", "2"), ("len([n for n in 'abc'])", "3"), ("2", "2")):
        ended = project.clew("slice", "main.py", changed)
        assert (ended.stdout.split()[0], "  2      return 2" in ended.stdout) == (expected, True)


def test_the_cache_prunes_its_own_oldest_entries(tmp_path, monkeypatch):
    monkeypatch.setenv("CLEW_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 10_000)
    for age, name in enumerate(("new.clew-code", "old.clew-code", "notes.txt"), 1):
        (tmp_path / name).write_bytes(bytes(6000))
        os.utime(tmp_path / name, (10**9 - age, 10**9 - age))
    record("result = 1")
    assert len(left := os.listdir(tmp_path)) == 3
    assert {"new.clew-code", "notes.txt"} < set(left)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("./lib.py", "lib.py"),
        ("./kernels", "kernels/lib.py"),
        ("kern*/", "kernels/lib.py"),
        ("kernels/**/*.py", "kernels/lib.py"),
        ("**/lib.py", "kernels/deep/lib.py"),
        ("li[bc].py", "lib.py"),
        ("../[2024] work/lib.py", "lib.py"),
    ],
)
def test_untraced_patterns(tmp_path, pattern, path):
    project = Project(tmp_path / "[2024] work")
    project.write(f"[tool.clew]\nuntraced = [{pattern!r}]\n", "pyproject.toml")
    project.write("RATE = 2\n", path)
    project.write(b"\xef\xbb\xbf# clew: untraced\r\nFEE = 1\r\n", "marked.py")
    project.write("TAX = 3\n", "mylib.py")
    project.write(f"import json, marked, mylib, {path[:-3].replace('/', '.')}\nresult = 1\n")
    assert list(project.slice("--var", "result", "main.py")["files"]) == ["main.py", "mylib.py"]


@pytest.mark.parametrize("name", ["main.py", "big.py"])
def test_a_source_past_the_limit_is_refused(project, name):
    project.write("import big\nresult = 1\n")
    project.write("x = 1\n" + "# filling\n" * 210_000, name)
    assert f"{name} is larger than 2 MB" in project.refusal("main.py")


@pytest.mark.parametrize(
    "use",
    [
        "logging.debug('%s', rows)",
        "logging.getLogger('a').log(5, '%s', rows)",
        "seen & {1, 2}",
        "seen.isdisjoint({-1})",
        "(rows, i) < (other, i)",
        "chain == (None, chain)",
    ],
)
def test_a_call_is_not_charged_for_the_whole_of_a_large_argument_each_time(use):
    """Each object that is read and has been changed adds to the graph, so its size stands for the work."""

    def work(count):
        source = f"""
            import logging
            rows, other, seen, chain = [], [[-1]], set(), None
            for i in range({count}):
                rows.append([i]), other.append([i]), seen.add((i, i))
            for i in range({count}):
                chain = [i, chain]
                {use}
            result = 1
        """
        return record(source, Keeping(None))[0].graph.node_count

    assert work(12_000) < 2.5 * work(6000)


def test_a_large_object_that_is_read_again_and_again_keeps_its_lines():
    recording, _ = record("""
        import json
        rows = [[i] for i in range(5000)]
        rows[4000].append(1)
        for i in range(3000):
            same = rows == [[0], i]
        rows[4500].append(2)
        result = json.dumps(rows)
    """)
    assert 3 in lines_of(recording, "same")
    assert {3, 6} <= set(lines_of(recording))
    assert not recording.slice([recording.variables["result"]]) & recording.assumptions.keys()


def test_a_long_preparation_is_mentioned_once_and_only_on_a_terminal(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("CLEW_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_PATIENCE", 1e-9)
    record("import string\nresult = string.capwords('a')")
    assert capfd.readouterr().err == ""
    monkeypatch.setattr(cache.os, "isatty", lambda descriptor: True)
    record("import textwrap\nresult = textwrap.fill('a')")
    assert capfd.readouterr().err.count("preparing code for tracing") == 1
