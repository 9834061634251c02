"""Values that other processes make. Each line of the subject carries its verdict."""

import multiprocessing
import re
import subprocess
import sys

import pytest

from tests.checked.project import Project
from tests.systems import needs

TOOL = """\
import sys
def greet(name):
    text = "hi " + name  # checked
    sizes = {}  # checked
    sizes[name] = len(text)  # checked
    audit = sizes[name]  # unchecked
    print(text)  # checked
def chatter():
    print("unread")  # unchecked
    return 3  # checked
def save(path):
    total = 6 * 7  # checked
    with open(path, "w") as file:
        file.write(str(total))  # checked
def word():
    return "loud"  # checked
def shout():
    print(sys.stdin.readline().upper(), flush=True)  # checked
def square(number):
    spare = number + 1  # unchecked
    return number * number  # checked
def cube(number):
    return number**3  # checked
def produce(queue):
    made = [1, 2]  # checked
    queue.put(made)  # checked
def deeper():
    print("deep")  # checked
def crash():
    reason = "bad input"  # checked
    sys.exit(reason)  # checked
def serve():
    for line in sys.stdin:
        reply = line.strip() * 2  # checked
        print(reply, flush=True)  # checked
def share(number):
    number.value = 7  # checked
def sent():
    return b"sent"  # checked
def replaced():
    print("replaced")  # checked
def append(path):
    with open(path, "a") as file:
        file.write("more")  # checked
if __name__ == "__main__":
    greet(sys.argv[1])  # checked
"""
TESTS = """
    import multiprocessing, os, subprocess, sys
    from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
    from subprocess import PIPE
    import pytest, tool
    def python(text):
        return [sys.executable, "-c", f"import sys, tool; {text}"]
    def test_script():
        assert subprocess.check_output([sys.executable, "tool.py", "ann"], text=True) == "hi ann\\n"
    def test_installed_command(tmp_path_factory):
        (script := tmp_path_factory.mktemp("bin") / "command").write_text("import sys\\nif sys.argv:\\n    sys.exit(7)")
        assert subprocess.call([sys.executable, script]) == 7
    def test_status():
        assert subprocess.run(python("sys.exit(tool.chatter())"), capture_output=True).returncode == 3
    def test_file(tmp_path):
        environment = {**os.environ, "PYTHONPATH": os.getcwd()}
        subprocess.call(python("tool.save('out')"), cwd=tmp_path, env=environment)
        assert (tmp_path / "out").read_text() == "42"
    def test_pipes():
        with subprocess.Popen(python("tool.shout()"), stdin=PIPE, stdout=PIPE, text=True) as process:
            print(tool.word(), file=process.stdin, flush=True)
            assert process.stdout.readline() == "LOUD\\n"
    def test_pool():
        with multiprocessing.Pool(1) as pool:
            assert pool.map(tool.square, [2, 3]) == [4, 9]
    def test_executor():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            assert executor.submit(tool.cube, 2).result() == 8
    def test_queue():
        queue = multiprocessing.Queue()
        process = multiprocessing.Process(target=tool.produce, args=[queue])
        process.start()
        assert queue.get() == [1, 2]
        process.join()
    def test_shared_memory():
        process = multiprocessing.Process(target=tool.share, args=[number := multiprocessing.Value("i")])
        process.start()
        process.join()
        assert number.value == 7
    def test_grandchild(capfd):
        subprocess.run(python(f"import subprocess; subprocess.run({python('tool.deeper()')})"))
        assert capfd.readouterr().out.strip() == "deep"
    def test_message():
        assert "bad input" in subprocess.run(python("tool.crash()"), capture_output=True, text=True).stderr
    @pytest.fixture(scope="session")
    def server():
        with subprocess.Popen(python("tool.serve()"), stdin=PIPE, stdout=PIPE, text=True) as process:
            yield process
    def test_server(server):
        print("ab", file=server.stdin, flush=True)
        assert server.stdout.readline() == "abab\\n"
    def test_fork_and_exec():
        if not hasattr(os, "fork"):
            assert tool.sent() and subprocess.check_output(python("tool.replaced()"))
            return
        ours, theirs = os.pipe()
        if not (child := os.fork()):
            os.dup2(theirs, 1)
            os.write(1, tool.sent())
            os.execve(sys.executable, python("tool.replaced()"), dict(os.environ))
        os.waitpid(child, 0)
        assert os.read(ours, 99) == b"sentreplaced\\n"
    def test_from_a_thread():
        with ThreadPoolExecutor() as executor:
            command = python("tool.append(sys.argv[1])")
            with open("log", "w+") as file:
                executor.submit(subprocess.call, [*command, "log"], close_fds=False).result()
                assert file.read() == "more"
        assert os.path.isdir("/dev/fd") or os.path.getsize("log")  # there, open files cannot be listed
    def test_nothing():
        pass
"""
IDLE = ["test_tool.py::test_installed_command", "test_tool.py::test_nothing"]


def test_verdicts(tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    report = Project(tmp_path, {"tool.py": TOOL, "test_tool.py": TESTS}).measure("--checked=tool", TMPDIR=temporary)
    labels = [(number, line.partition("# ")[2]) for number, line in enumerate(TOOL.splitlines(), 1)]
    verdicts = report["files"]["tool.py"]
    assert (verdicts["unchecked"], verdicts["missing"]) == ([at for at, label in labels if label == "unchecked"], [])
    assert (report["tests_checking_nothing"], report["caveats"]) == (IDLE, [])
    assert not list(temporary.glob("clew-*"))


SHOWS = """\
import os, sys
print(sorted(os.environ.items()), sys.path, sorted(sys.modules), sys.argv, sys.getprofile())
print(sys.modules["sitecustomize"].__file__, sorted(globals()))
{}[1]
"""
COMPARES = """
    import pathlib, subprocess, sys
    def test_it():
        for number, words in enumerate([["shows.py", "a"], ["-m", "shows"]]):
            run = subprocess.run([sys.executable, *words], capture_output=True, env={"PYTHONPATH": "own"})
            pathlib.Path(f"seen{number}").write_bytes(b"%d" % run.returncode + run.stdout + run.stderr)
"""


@needs("a Python that starts with an empty environment")
def test_a_process_cannot_tell_that_it_is_traced(tmp_path):
    project = Project(tmp_path, {"shows.py": SHOWS, "test_shows.py": COMPARES, "own/sitecustomize.py": ""})
    assert project.pytest().returncode == 0
    plain = [each.read_text() for each in sorted(tmp_path.glob("seen*"))]
    assert project.measure("--checked=shows.py")["files"]["shows.py"]["missing"] == []
    assert [each.read_text() for each in sorted(tmp_path.glob("seen*"))] == plain
    assert all(each.startswith("1[") and "KeyError" in each for each in plain)


def test_a_process_that_is_not_traced_is_a_caveat(tmp_path):
    tests = """
        import prices, subprocess, sys
        def test_it():
            assert subprocess.call([sys.executable, "-I", "-c", ""]) == 0
            if sys.platform != "win32":
                assert subprocess.check_output(["/usr/bin/env"], env={"PATH": "."}) == b"PATH=.\\n"
    """
    project = Project(tmp_path)
    project.write({"test_prices.py": tests})
    (caveat,) = project.measure("--checked=prices")["caveats"]
    assert caveat.endswith("another process, which is not followed")


POOL = """\
import multiprocessing, sys
RATE = 3  # in
def scale(number):
    spare = number - 1  # out
    scaled = number * RATE  # in
    return {"scaled": scaled}  # in
def other(number):
    return -number  # out
if __name__ == "__main__":
    numbers = [1, 2, 3]  # in
    unused = 5  # out
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        result = pool.map(scale, numbers)  # in
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        later = pool.map(other, numbers)  # out
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_slice_through_a_pool(tmp_path, method):
    (tmp_path / "pool.py").write_text(POOL)
    command = [sys.executable, "-m", "clew", "slice", "--var", "result", "pool.py", method]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert re.findall(r"# (in|out)\b", run.stdout) == ["in"] * POOL.count("# in"), run.stdout + run.stderr
    assert "not followed" not in run.stdout + run.stderr


BUSY = """\
import multiprocessing, time
def work(ready):
    ready.send(1)
    sum(range(10**15))
ours, theirs = multiprocessing.Pipe()
worker = multiprocessing.get_context("fork").Process(target=work, args=[theirs])
worker.start()
ours.recv()
time.sleep(0.2)
worker.terminate()
worker.join(20)
result = worker.exitcode
worker.kill()
print("ended by", result)
"""


@needs("fork")
def test_a_process_that_is_busy_in_c_can_still_be_terminated(tmp_path):
    run = Project(tmp_path, {"busy.py": BUSY}).python("-m", "clew", "slice", "--var", "result", "busy.py")
    assert "ended by -15" in run.stdout + run.stderr


def test_a_runnable_slice_is_not_cut_from_what_a_worker_ran(tmp_path):
    run = Project(tmp_path, {"pool.py": POOL}).python(
        "-m", "clew", "slice", "--var=result", "--format=py", "pool.py", "spawn"
    )
    assert (run.returncode, run.stdout, "holds one process" in run.stderr) == (2, "", True)
