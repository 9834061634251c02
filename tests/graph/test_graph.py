"""The fast algorithms against their definitions, on random graphs."""

import doctest
import random

import pytest

import clew.graph
from clew.graph import (
    control_dependence,
    dominators,
    post_dominators,
    predecessors,
    reachable,
    reverse_postorder,
    solve,
)


def random_graphs(count=600):
    chance = random.Random(1)
    for _ in range(count):
        size = chance.randint(1, 12)
        yield [[chance.randrange(size) for _ in range(chance.choice([0, 1, 1, 2, 2, 3]))] for _ in range(size)]


def reached(graph, start, avoiding=None):
    seen = {start} - {avoiding}
    while more := {target for node in seen for target in graph[node]} - seen - {avoiding}:
        seen |= more
    return seen


def ancestors(tree, node):
    found = set()
    while (node := tree[node]) is not None:
        found.add(node)
    return found


def with_one_end(graph, exits):
    end = len(graph)
    reach = [reached(graph, node) for node in range(end)]
    closed = []
    for node, targets in enumerate(graph):
        endless = not reach[node] & exits and all(node in reach[other] for other in reach[node])
        head = min(reach[node]) if endless else None
        closed.append([end if target == head else target for target in targets])
        if node in exits or not targets:
            closed[node].append(end)
    return [*closed, []]


def test_the_package_example():
    assert doctest.testmod(clew.graph) == (0, 4)


def test_removing_a_dominator_cuts_a_node_off():
    for graph in random_graphs():
        entry = len(graph) // 2
        tree = dominators(graph, entry)
        for node in range(len(graph)):
            cuts = {other for other in range(len(graph)) if node not in reached(graph, entry, other)}
            assert ancestors(tree, node) == (cuts - {node} if node in reached(graph, entry) else set()), graph


@pytest.mark.parametrize("exits", [set(), {0}])
def test_post_dominators_and_control_dependence_meet_their_definitions(exits):
    for graph in random_graphs():
        end, closed = len(graph), with_one_end(graph, exits)
        after = [{other for other in range(end) if end not in reached(closed, node, other)} for node in range(end + 1)]
        tree = post_dominators(graph, exits)
        assert [ancestors(tree, node) | {node} for node in range(end)] == after[:end], graph
        assert control_dependence(graph, exits) == [
            [
                branch
                for branch in range(end)
                if any(node in after[target] for target in closed[branch]) and node not in after[branch] - {branch}
            ]
            for node in range(end)
        ], graph


def test_a_branch_in_an_endless_loop_controls_only_its_arms():
    graph = [[1], [2, 3], [4], [4], [1]]
    assert post_dominators(graph) == [1, 4, 4, 4, None]
    assert control_dependence(graph) == [[], [], [1], [1], []]


def test_only_an_edge_that_closes_a_cycle_goes_backward_in_reverse_postorder():
    for graph in random_graphs():
        order = reverse_postorder(graph, [0])
        assert sorted(order) == sorted(reached(graph, 0)) == sorted(reachable(graph, [0]))
        for node in order:
            assert all(order.index(node) < order.index(to) or node in reached(graph, to) for to in graph[node])


def sources_by_solver(graph):
    reverse, sources, visits = predecessors(graph), [0] * len(graph), []

    def visit(node):
        visits.append(node)
        old = sources[node]
        sources[node] |= 1 << node
        for source in reverse[node]:
            sources[node] |= sources[source]
        return sources[node] != old

    solve(graph, [0], visit)
    return sources, len(visits)


def test_the_solver_finds_the_fixed_point():
    for graph in random_graphs():
        assert sources_by_solver(graph)[0] == [
            sum(1 << source for source in reached(graph, 0) if node in reached(graph, source))
            for node in range(len(graph))
        ]


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_row_of_loops_needs_few_sweeps_and_no_recursion(step):
    size = 4000
    graph = [[node - 1] if node % 2 else [node + 1, node + 2][::step] for node in range(size)] + [[]]
    assert sources_by_solver(graph)[1] <= 3 * len(graph)
    assert dominators(graph)[size] == size - 2
    assert post_dominators(graph)[0] == 2
    assert control_dependence(graph)[:2] == [[0], [0]]


def test_the_empty_graph():
    assert post_dominators([]) == control_dependence([]) == []
