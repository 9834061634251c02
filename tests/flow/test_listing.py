import ast

import pytest

from clew.errors import ClewError
from clew.flow import analyze
from clew.report.code.flow import describe


@pytest.mark.parametrize("facts", ["live", "reaching"])
def test_a_listing_past_the_limit_is_refused(facts, monkeypatch):
    def listing(assignments):
        analysis = analyze(tree := ast.parse("".join(f"v{n} = 0\n" for n in range(assignments))))
        return describe("<module>", analysis.graphs[tree], **{facts: analysis})

    monkeypatch.setattr("clew.report.code.flow._MOST_FACTS", 45)
    assert len(listing(10).rows) == 10  # 0 + 1 + ... + 9 entries.
    with pytest.raises(ClewError, match=r"<module> is too large to list .* over 45 entries"):
        listing(11)
