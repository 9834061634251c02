"""Algorithms for any directed graph.

A graph is a list of successor lists: its nodes are `0..n-1`. Loops, repeated edges and unreachable nodes are all
welcome, and nothing here recurses.

    >>> diamond = [[1, 2], [3], [3], []]
    >>> dominators(diamond)
    [None, 0, 0, 0]
    >>> post_dominators(diamond)
    [3, 3, 3, None]
    >>> control_dependence(diamond)
    [[], [0], [0], []]
"""

from clew.graph._control import control_dependence, post_dominators
from clew.graph._dominators import dominators
from clew.graph._traversal import predecessors, reachable, reverse_postorder
from clew.graph._worklist import solve

__all__ = [
    "control_dependence",
    "dominators",
    "post_dominators",
    "predecessors",
    "reachable",
    "reverse_postorder",
    "solve",
]
