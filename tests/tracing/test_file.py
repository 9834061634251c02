"""The file that `clew record` writes: what it keeps out, and what the reader makes of one that is not sound."""

import json
import os
import random
import stat
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from clew.tracing.recording.blocks import compress, expand
from tests.questions import answer, ask, recorded, refusal
from tests.running import Project
from tests.systems import IS_WINDOWS, needs

TRAILER = struct.Struct("<QIII4s")
SECRET, SETTING = "k7Qz-made-up-9Xw2", "from-the-environment"
PROGRAM = f"""\
import json, os, sys
PASSWORD = {SECRET!r}
early = sys.argv[2].upper()
config = json.loads(open("config.json").read())
parts, table = [], {{PASSWORD[::-1]: [1]}}
parts.append(os.environ["SETTING"].upper())
held = parts
def scale(n):
    return n * 2.5
result = 0
for word in ["one", "three"]:
    if len(word) > 3:
        result += scale(len(word))
print("plain", result)
print("header", PASSWORD.swapcase())
[result][1]
"""
QUESTIONS = [
    ["why"],
    ["why", "--var", "held", "--format", "json"],
    ["why", "--printed", "plain", "--part", "12.5"],
    ["why", "--at", "main.py:12:word", "--when", "word == 'one'"],
    ["slice", "--forward", "--at", "main.py:10"],
    ["slice", "--var", "result", "--format", "html"],
    ["slice", "--var", "result", "--format", "py"],
    ["slice", "--var", "result", "--format", "dot"],
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("recording"))
    project.write(PROGRAM)
    project.write('{"user": "ada", "db": {"api_key": "held-in-a-file"}}', "config.json")
    project.write("an older file", "run.clew").chmod(0o644)
    return recorded(project, "main.py", "--token", "given-as-an-option", status=1, env={"SETTING": SETTING})


def index_of(data):
    offset, size, *_ = TRAILER.unpack(data[-TRAILER.size :])
    return json.loads(expand(data[offset : offset + size]))


def blocks_of(index):
    return [*index["chunks"], *(block for batch in index["batches"] for block in batch[2:])]


def appended(data, content):
    block = compress(content)
    return data + block, [len(data), len(block), len(content), zlib.crc32(block)]


def with_index(data, index):
    data, where = appended(data, json.dumps(index).encode())
    return data + TRAILER.pack(*where, b"end\n")


def test_it_is_private_and_holds_no_secret(path):
    data = path.read_bytes()
    blocks = [expand(data[offset : offset + size]) for offset, size, *_ in blocks_of(index_of(data))]
    everything = (b"".join(blocks).decode("latin-1") + json.dumps(index_of(data))).lower()
    secrets = [SECRET, SECRET[::-1], SETTING, "held-in-a-file", "given-as-an-option"]
    assert [each for each in secrets if each.lower() in everything] == []
    assert "plain 12.5" in everything
    assert IS_WINDOWS or stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "held = <hidden: from the environment" in answer(path, "why", "--var", "held", "--show-secrets")
    assert "along with a secret" in refusal(path, "why", "--printed", "header")


def test_secrets_are_kept_if_asked_for_and_shown_only_if_asked_again(project):
    project.write(f"password = {SECRET!r}\nresult = password.upper()\n")
    path = recorded(project, "--show-secrets", "main.py")
    assert SECRET.upper() in answer(path, "why", "--var", "result", "--show-secrets")
    assert SECRET.upper() not in answer(path, "why", "--var", "result").upper()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"print(1)\n" * 9, "is not a recording"),
        (lambda data: data[:9], "is cut off"),
        (lambda data: data[:-1], "is cut off"),
        (lambda data: data[: len(data) // 2], "is cut off"),
        (lambda data: data.replace(b"version 1", b"version 2", 1), "version 2 of the format"),
        (lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:], "is damaged: the checksum"),
    ],
)
def test_a_file_that_is_not_sound_is_refused(path, tmp_path, change, cause):
    (tmp_path / "bad.clew").write_bytes(change(path.read_bytes()))
    assert cause in refusal(tmp_path / "bad.clew", "why")
    assert "No such file" in refusal(tmp_path / "missing.clew", "why")


def mutated(value, chance):
    if isinstance(value, list | dict) and value and chance.random() < 0.93:
        key = chance.choice(list(value)) if isinstance(value, dict) else chance.randrange(len(value))
        value[key] = mutated(value[key], chance)
        return value
    if type(value) is int and chance.random() < 0.8:
        return chance.choice([0, 1, value + 1, value - 1, value * 2, 2**32 - 1, 2**40])
    if type(value) is str and chance.random() < 0.8:
        return chance.choice(
            ["", value[: len(value) // 2], value + "\0", "\ud800", "RETURN", "STORE_ITEM", "(\n" + value]
        )
    return chance.choice([None, [], {}, "x", 3, True, value[1:] if isinstance(value, list) else -1])


def test_a_file_that_is_damaged_behind_its_checksums_gets_an_answer_or_an_error(path, tmp_path):
    sound, statuses = path.read_bytes(), set()
    for seed in range(int(os.environ.get("CLEW_EXAMPLES") or 60)):
        chance, data, index = random.Random(seed), sound, index_of(sound)
        if seed % 2:
            index = mutated(index, chance)
        else:
            block = chance.choice(blocks_of(index))
            content = bytearray(expand(data[block[0] : block[0] + block[1]]))
            if content[:1] == b"[":
                content = json.dumps(mutated(json.loads(content), chance)).encode()
            else:
                content[chance.randrange(len(content))] = chance.choice([0, 1, 255, chance.randrange(256)])
            data, block[:] = appended(data, bytes(content))
        (tmp_path / "bad.clew").write_bytes(with_index(data, index))
        statuses.add(ask(tmp_path / "bad.clew", *chance.choice(QUESTIONS))[0])
    assert statuses == {0, 2}


NOISE = """
    import random
    first = len("abc")
    print("begun", first)
    for lap in range(200_000):
        result = random.random()
    print("done")
"""


def test_a_size_limit_ends_the_recording_and_keeps_its_beginning(project):
    project.write(NOISE)
    ended = project.clew("record", "--max-size", "1", "main.py", env={"PYTHONUNBUFFERED": ""})
    assert (ended.returncode, ended.stdout) == (2, "begun 3\ndone\n")
    assert "only the beginning of the run, as it reached its limit of 1 MB" in ended.stderr
    _, shown, said = ask(project.directory / "run.clew", "why", "--printed", "begun")
    assert ("first = 3" in shown, "only until its recording ended" in said) == (True, True)
    assert "ended early" in refusal(project.directory / "run.clew", "why", "--var", "result")


@needs("a limit on the size of files")
def test_a_full_disk_ends_the_recording_and_loses_no_file(project):
    import resource

    project.write(NOISE)
    older = project.write("an older file", "run.clew")
    limit = (resource.RLIMIT_FSIZE, (100_000, 100_000))
    ended = project.clew("record", "--memory", "1", "main.py", preexec_fn=lambda: resource.setrlimit(*limit))
    assert (ended.returncode, ended.stdout) == (2, "begun 3\ndone\n")
    assert "File too large" in ended.stderr
    assert (older.read_text(), sorted(os.listdir(project.directory))) == ("an older file", ["main.py", "run.clew"])


@needs("fork")
def test_a_forked_child_leaves_the_recording_alone(project):
    project.write("""
        import os, random
        def spin(laps):
            return [random.random() for _ in range(laps)] and laps
        before = spin(50_000)
        if not os.fork():
            spin(100_000)
            os._exit(0)
        os.wait()
        result = before + spin(50_000)
    """)
    assert "before = 50000" in answer(recorded(project, "--memory", "1", "main.py"), "why", "--var", "result")


@needs("openpty")
def test_progress_is_shown_on_a_terminal(project):
    project.write("for lap in range(30_000):\n    result = lap * 2\n")
    script = "import sys; from clew.report import progress; progress._PATIENCE = 0; from clew.cli import main; main()"
    reader, writer = os.openpty()
    subprocess.run(
        [sys.executable, "-c", script, "record", "main.py"], cwd=project.directory, stderr=writer, check=True
    )
    shown = os.read(reader, 1 << 16)
    for end in (reader, writer):
        os.close(end)
    assert b"million steps" in shown


def test_a_recording_of_the_first_release_opens_whole():
    """`clew record shop.py` wrote it on CPython 3.11. The answers are those that the release gave."""
    folder = Path(__file__).parent / "version_1"
    for question, expected in json.loads((folder / "answers.json").read_text("utf-8")):
        assert answer(folder / "shop.clew", *question) == expected
    assert "what 'prices' held at that moment" in refusal(folder / "shop.clew", "slice", "--at", "shop.py:13")
