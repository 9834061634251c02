"""Programs that do what a tracer does not expect. Each runs as it does untraced, and gets its slice."""

import signal
import sys

import pytest

from tests.systems import needs

PROGRAMS = {
    "types that take the names of built-in ones": """
        import collections, functools, itertools
        names = "generator coroutine function method builtin_function_or_method type list tuple dict set map filter"
        fakes = [type(name, (), {"__module__": "builtins", "__slots__": ()})() for name in names.split()]
        for module, name in (("collections", "deque"), ("functools", "partial"), ("itertools", "chain")):
            fakes.append(type(name, (), {"__module__": module, "__slots__": (), "__call__": print})())
        for each in fakes:
            for use in (repr, list, len, next, lambda x: x[0], lambda x: x(), lambda x: x == x, lambda x: x.mro):
                try:
                    use(each), sorted([each]), list(map(use, [each]))
                except (TypeError, AttributeError):
                    pass
        result = len(fakes)
    """,
    "a thread with a small stack": """
        import threading
        threading.stack_size(64 * 1024)
        def work():
            import weakref
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        result = 1
    """,
    "a thread that watches the collector": """
        import gc, sys, threading
        sys.setswitchinterval(0.0001)  # the reader waits this long after each call of the system
        seen = set()
        def reader():
            for _ in range(300):
                open(__file__).close()
        thread = threading.Thread(target=reader)
        thread.start()
        while thread.is_alive():
            seen.add(gc.isenabled())
        result = seen | {True}
    """,
    "daemons that run on": """
        import importlib, pickle, sys, threading, time
        class Job:
            pass
        def spin():
            while True:
                pickle.dumps(Job())
                assert sys.argv == ["main.py"]
        def load():
            while True:
                sys.modules.pop("shlex", None)
                import shlex
        for work in (spin, load):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
        result = 1
    """,
    "everything patched": """
        import builtins, fnmatch, marshal, os, re, sys
        called, plain = [], []
        def spy(module, name, function):
            def note(*arguments, **keywords):
                caller = sys._getframe(1)
                if not caller.f_code.co_filename.startswith("<frozen importlib"):
                    called.append(name)
                return function(*arguments, **keywords)
            plain.append((module, name, function))
            return note
        opened, restore = open, setattr
        spies = [
            (module, name, spy(module, name, value))
            for module in (os, os.path, fnmatch, marshal, re, builtins)
            for name, value in list(vars(module).items())
            if type(value) in (type(spy), type(len)) and name[0] != "_" and name not in ("exec", "locals")
        ]
        for each in spies:
            restore(*each)
        import late
        opened(late.NAME, "w").close()
        for each in plain:
            restore(*each)
        result = called
    """,
    "a decompiler": """
        import dis
        def operations(code):
            return [(each.opname, each.argrepr) for each in dis.get_instructions(code)]
        def kernel(x):
            return x * 2
        bigger, rows = lambda row: row > limit, (row + 1 for row in range(3) if row)
        limit = 1
        result = [operations(each) for each in (bigger, rows.gi_frame.f_code, kernel)], bigger(2), operations(bigger)
    """,
    "a rewriter of bytecode": """
        def change(function):
            code = function.__code__
            return type(function)(code.replace(co_code=code.co_code, co_name="changed"), {})
        def guarded(x):
            try:
                return 1 / x
            except ZeroDivisionError:
                return 0
        result = change(guarded)(0), change(lambda x: x + 1)(1)
    """,
    "a look at signals": """
        import signal
        result = signal.getsignal(signal.SIGTERM) is signal.SIG_DFL, signal.signal(signal.SIGTERM, signal.SIG_IGN)
    """,
    "a worker that is terminated": """
        import multiprocessing, time
        context = multiprocessing.get_context(min(multiprocessing.get_all_start_methods()))  # fork, or else spawn
        worker = context.Process(target=time.sleep, args=(30,))
        if __name__ == "__main__":
            worker.start()
            worker.terminate()
            worker.join()
        result = worker.exitcode
    """,
}
if sys.version_info >= (3, 14):
    PROGRAMS["a subinterpreter"] = """
        from concurrent import interpreters
        def greet():
            print("hello", flush=True)
        other = interpreters.create()
        other.exec(greet)
        other.close()
        result = 1
    """


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_is_unchanged(project, name):
    project.write(PROGRAMS[name].rstrip() + "\n        print(result)\n")
    project.write("NAME = 'made.txt'\n", "late.py")
    plain = project.python("main.py")
    traced = project.clew("slice", "--var", "result", "--format", "html", "-o", "slice.html", "main.py")
    assert (plain.stderr, plain.returncode) == ("", 0)
    assert (traced.stdout, traced.stderr, traced.returncode) == (plain.stdout, "", 0)
    assert "result" in (project.directory / "slice.html").read_text()


@needs("a way to send SIGTERM and SIGHUP")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_program_that_is_ended_by_a_signal_gets_its_slice_and_runs_no_clean_up(project, name):
    project.write(f"""
        import atexit, os, signal, threading, time
        atexit.register(print, "at exit")
        result = 6 * 7
        threading.Timer(0.01, os.kill, (os.getpid(), signal.{name})).start()
        try:
            time.sleep(60)
        finally:
            print("finally")
    """)
    ended = project.clew("slice", "--var", "result", "main.py")
    assert (ended.returncode, ended.stderr) == (-getattr(signal, name), "")
    assert ended.stdout.startswith("main.py\n  3  result = 6 * 7\n")


def test_a_free_threaded_build_is_refused(project):
    start = (
        "import sys; sys.version += ' free-threading build'; from clew.cli import main; sys.exit(main(['slice', 'a']))"
    )
    ended = project.python("-c", start)
    assert (ended.returncode, "free-threaded build" in ended.stderr) == (2, True)
