"""Results that earlier releases stored, and the results of shards."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from clew.checked.combining import combined
from clew.checked.results import Progress, Record, Results, bits_of
from clew.cli import main
from clew.mutation.changes import Change
from tests.checked.project import Project

RELEASED = Path(__file__).parent.parent / "cases" / "results"


@pytest.mark.parametrize("version", [1, 2])
def test_what_a_release_stored_opens_whole(tmp_path, monkeypatch, version):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "project"))
    name = f"version{version}.checked"
    assert main(["combine", name]) == 0
    for each in (name, ".checked"):
        assert main(["report", each, "--format=json"]) == 0
        assert Project(".", {}).report() == json.loads(Path(f"version{version}.json").read_bytes())
    old, new = (json.loads(gzip.decompress(Path(each).read_bytes())) for each in (name, ".checked"))
    assert (old.pop("version"), new["version"]) == (version, 3)
    new["tests"] = {test: new["tests"][test][: len(record)] for test, record in old["tests"].items()}
    assert old == {key: new[key] for key in old}


def test_shards_combine_with_the_survivors_of_one_whole_run(tmp_path, monkeypatch):
    files = {
        "lib.py": "def is_adult(age):\n    return age >= 18\ndef fee(weight):\n    return weight + 1\n",
        "test_a.py": "import lib\ndef test():\n    assert lib.is_adult(30) and lib.fee(2) > 0\n",
        "test_b.py": "import lib\ndef test():\n    assert lib.fee(3) == 4\n",
    }
    found = {}
    for shard in "ab":
        project = Project(tmp_path / shard, files)
        report = project.measure("--checked=lib", "--checked-confirm", f"test_{shard}.py")
        found[shard] = report["files"]["lib.py"]["survivors"]
    assert [[each["line"] for each in found[shard]] for shard in "ab"] == [[2, 4], []]
    monkeypatch.chdir((project := Project(tmp_path / "whole", files)).root)
    assert main(["combine", "../a", "../b"]) == main(["report", "--format=json"]) == 0
    assert (project.report()["files"]["lib.py"]["survivors"], project.report()["caveats"]) == (found["a"][:1], [])


def shard(name, checks, *replacements, ran=(1,), is_all_traced=True, path="lib.py"):
    results = Results({path: ""}, {name: Record(True, {path: bits_of(ran)}, {path: bits_of(checks)})})
    results.tried[results.suite()] = Progress(0, is_all_traced)
    results.survivors[results.suite()] = [Change("lib.py", (1, 0), (1, 1), each) for each in replacements]
    return results


@pytest.mark.parametrize(
    ("other", "kept", "is_untried"),
    [(shard("b", [1], "0"), 1, False), (shard("b", [1], "1"), 0, True), (shard("b", []), 0, True)],
    ids=["the same survivor", "it stopped at another", "it only ran the line"],
)
def test_a_survivor_that_another_shard_has_not_tried_is_told(other, kept, is_untried):
    whole = combined([shard("a", [1], "0"), other])
    assert (len(whole.survivors[whole.suite()]), "lib.py:1" in "".join(whole.caveats)) == (kept, is_untried)


@pytest.mark.parametrize(
    ("ran", "other", "kept"),
    [
        ([1], shard("b", [], ran=[2]), 1),
        ([1], shard("b", [], ran=[2], is_all_traced=False), 0),
        ([1], shard("b", [], path="other.py"), 0),
        ([2], shard("b", [], ran=[2]), 0),
    ],
    ids=["it cannot reach the line", "it has untraced tests", "it measured other files", "the line has no code"],
)
def test_a_shard_need_not_try_a_line_only_if_it_cannot_reach_it(ran, other, kept):
    whole = combined([shard("a", [], "0", ran=ran), other])
    assert (len(whole.survivors[whole.suite()]), "lib.py:1" in "".join(whole.caveats)) == (kept, not kept)
