"""Passes over a tape, against a naive walk of the same nodes and against the sink that folds."""

import random
import re
from functools import cache

import pytest

from clew.slicing.why import explain, route
from clew.tracing import Folding, Keeping, Options
from clew.tracing.recording import Dependences
from clew.tracing.recording.tape import CHUNK_NODES, Tape
from tests.tracing.recorded import lines_of, record


@cache
def generated(seed):
    """Most nodes are of a few sites and near their causes. Some sites are rare, and some edges cross chunks."""
    chance, nodes = random.Random(seed), [Dependences(0, 0, ())]
    for node in range(1, 2 * CHUNK_NODES + 500):
        site = chance.randrange(10, 300) if chance.random() < 0.002 else chance.choice((0, 2, 3, 4, 5))
        near, far = max(node - chance.randrange(1, 4), 0), chance.randrange(node) * (chance.random() < 0.02)
        control = max(node - 7, 0) * (site and chance.random() < 0.1)
        nodes.append(Dependences(site, int(control), tuple(filter(None, (near, far)))))
    return nodes, Tape.of(nodes[1:])


def naive(nodes, roots, follows_control):
    """Return the nodes behind the roots, and each pair of a site and one that it depends on through joins."""
    behind, users, pairs = set(roots), {root: set() for root in roots}, set()
    for node in range(max(roots), 0, -1):
        if node in behind:
            site, control, data = nodes[node]
            pairs |= {(user, site) for user in users[node] if site}
            for cause in filter(None, (*data, control * follows_control)):
                behind.add(cause)
                users.setdefault(cause, set()).update([site] if site else users[node])
    return behind, pairs


@pytest.mark.parametrize("follows_control", [True, False])
def test_an_excerpt_has_every_site_and_no_false_edge(follows_control):
    nodes, tape = generated(1)
    tape, roots = tape if follows_control else tape.without_control(), [len(nodes) - 1, CHUNK_NODES]
    behind, pairs = naive(nodes, roots, follows_control)
    sites = {nodes[node].site for node in behind} - {0}
    assert tape.slice(roots) == sites
    for budget in (len(nodes), 100):
        graph = tape.behind(roots, budget)
        edges = graph.edges(roots)
        found = {(site, cause) for site, (data, control) in edges.items() for cause in (*data, *control)}
        assert set(edges) == sites
        assert graph.is_thinned == (budget == 100)
        assert found <= pairs if graph.is_thinned else (found, set(graph.names)) == (pairs, behind)
    assert len(graph.names) < len(behind) / 4


def test_nodes_are_read_back_and_followed_forward():
    nodes, tape = generated(1)
    sample = [*range(1, len(nodes), 997), CHUNK_NODES - 1, CHUNK_NODES]
    assert [tape.at(node) for node in sample] == [nodes[node] for node in sample]
    rare = next(each.site for each in nodes[CHUNK_NODES:] if each.site >= 10)
    assert [node for some in tape.executions([rare], False) for node in some] == [
        node for node, each in enumerate(nodes) if each.site == rare
    ]
    for seed in (CHUNK_NODES - 3, 2 * CHUNK_NODES - 40):
        affected = {seed}
        for node in range(seed + 1, len(nodes)):
            affected |= {node} if not affected.isdisjoint((nodes[node].control, *nodes[node].data)) else set()
        assert tape.affected((), [seed]) == {nodes[node].site for node in affected} - {0}


LONG = """
    import threading
    first = len("abc")
    spare = 0
    def work(totals, key):
        total = first
        for lap in range(15_000):
            step = lap % 5
            if lap == 7_000:
                step = -40
            total += step
        totals[key] = total
    totals = {}
    threads = [threading.Thread(target=work, args=(totals, key)) for key in "ab"]
    [each.start() for each in threads], [each.join() for each in threads]
    result = totals["a"] + totals["b"]
"""


@pytest.mark.parametrize("sink", [Keeping(None), Keeping()], ids=["alone", "with twins"])
def test_a_run_that_spills_to_a_file_has_its_slice_its_first_line_and_its_rare_lap(sink):
    recording, namespace = record(LONG, sink, Options(values=True), memory=0)
    roots = [recording.variables["result"]]
    assert lines_of(recording) == lines_of(record(LONG, Folding())[0])
    assert recording.graph.behind(roots).is_thinned
    steps = explain(recording, roots).breadth_first()
    assert steps[0].values == [("result", namespace["result"])]
    assert [("first", 3)] in [step.values for step in steps]
    assert [("lap", 7000)] in [step.operands for step in steps]
    assert route(recording, roots, "main.py".__eq__, 9)[-1].values == [("step", -40)]


def test_a_secret_is_followed_through_a_long_run():
    source = """
        password = str(7 ** 9)
        far = near = password[1:]
        for lap in range(30_000):
            far = far[::-1]
        result = len(far[1:3].upper()) + len(near[1:3].upper()) + len("plain".upper())
    """
    recording, _ = record(source, Keeping(None), Options(values=True))
    values, last = recording.values(), recording.variables["result"]
    nodes = range(last - 200, recording.graph.node_count)
    texts = {repr(*found) for node in nodes if (found := values.at(node)) and type(found[0]) is not int}
    assert len(recording.graph.chunks) > 2
    assert {"<hidden: from password>", "'PLAIN'"} <= texts
    assert [text for text in texts if re.search(r"'\d", text)] == []
