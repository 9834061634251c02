import html
import re

import pytest

from clew.report.pages import Marked, highlighted_lines, render
from tests.browser import Browser

SOURCE = '''\
def naïve(a, b):  # </code><script>alert(1)</script>
    return """one &amp;
\ttwo""" if a < b else f"{a!r:>{b}} 名前" $ ?
'''


def text_of(line):
    return html.unescape(re.sub("<[^>]*>", "", line))


def test_each_line_holds_its_own_text_and_closes_its_own_tags():
    lines = highlighted_lines(SOURCE, {2: [Marked(4, 15, 7)], 3: [Marked(11, 16)]})
    assert list(map(text_of, lines)) == SOURCE.split("\n")
    assert [line.count("<span") for line in lines] == [line.count("</span>") for line in lines]
    assert text_of(re.search('<mark data-key="7">(.*)</mark>', lines[1])[1]) == 'return """o'
    assert lines[2].startswith('<span class="s">\ttwo')


def test_characters_that_would_reorder_or_hide_text_are_shown():
    assert text_of(highlighted_lines("a = '\x1b\u202e'")[0]) == "a = '\u241b\ufffd'"


@pytest.mark.browser
def test_the_frame_follows_the_colour_scheme(tmp_path):
    (tmp_path / "page.html").write_text(render("base.html"))
    with Browser() as browser:
        for dark, paper in [(False, "rgb(255, 255, 255)"), (True, "rgb(20, 23, 28)")]:
            browser.open(tmp_path / "page.html", dark)
            assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == paper
            assert browser.texts(".brand") == ["clew"]
