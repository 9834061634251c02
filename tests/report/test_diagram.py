import re
from xml.etree import ElementTree

import pytest

from clew.errors import ClewError
from clew.report.diagram import Cluster, Diagram, Edge, Node

AWKWARD = [
    'say("hi")',
    r"'\n\l\N\G' + '\"' + \\",
    "ends in a backslash \\",
    "<b>bold</b>",
    "a &amp; b &lt; c & d",
    "{x | y} [z] --> end; #35; %% `t` **u** __v__ $$w$$ fa:fa-car",
    "naïve 名前 🧵",
]


def labelled(text):
    return Diagram([Node("a", text)], [Edge("a", (1, 2), text)], [Cluster(text, [Node((1, 2), text, "rounded")])])


def drawn(diagram):
    texts = ElementTree.fromstring(diagram.render("svg")).iter("{http://www.w3.org/2000/svg}text")
    return [text.text.replace("\xa0", " ") for text in texts]


@pytest.mark.graphviz
@pytest.mark.parametrize("text", AWKWARD)
def test_graphviz_draws_the_text_that_it_was_given(text):
    assert drawn(labelled(text)) == [text] * 4


@pytest.mark.graphviz
def test_indentation_stays_and_control_characters_are_spelled_out():
    assert drawn(Diagram([Node(0, "if x:\n\ty\0\x1b\ud800")])) == ["if x:", r"    y\x00\x1b\ud800"]


@pytest.mark.graphviz
def test_a_very_long_line_is_folded():
    assert "".join(drawn(Diagram([Node(0, "x" * 20_000), Node(1, "")], [Edge(0, 1)]))) == "x" * 20_000


@pytest.mark.parametrize("text", AWKWARD)
def test_mermaid_labels_hold_no_markup(text):
    labels = re.findall(r'"(.*?)"', labelled(text).render("mermaid"))
    assert [re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label) for label in labels] == [text] * 4
    assert not set(re.sub(r"#\d+;", "", "".join(labels))) & set("<>&`*_$#;:%|\\")


def test_mermaid_layout():
    diagram = Diagram(
        [Node(0, "a\n  b")], [Edge(0, 1, "no", "dashed", "bad")], [Cluster("f", [Node(1, "c", "rounded")])]
    )
    assert diagram.as_mermaid().splitlines()[:6] == [
        "flowchart TD",
        '    n0["a<br>#160;#160;b"]:::plain',
        '    subgraph cluster_0 ["f"]',
        '        n1(["c"]):::plain',
        "    end",
        '    n0 -.->|"no"| n1',
    ]


def test_svg_without_graphviz_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ClewError, match="`dot` program"):
        labelled("x").as_svg()


def test_mermaid_does_not_take_text_for_a_direction():
    text = Diagram([Node(1, "direction LR"), Node(2, "a.direction\tTB")], []).as_mermaid()
    assert not re.search(r"direction\s+(TB|BT|RL|LR)", text)
