"""Checked coverage: which statements lie in the dynamic slice of something that a passing test verifies.

    def area(width, height):
        log.append("area")          # unchecked: it runs, and no test looks at `log`
        return width * height       # checked, by `assert area(2, 3) == 6`

The measure is that of Schuler and Zeller, "Assessing Oracle Quality with Checked Coverage" (2011). This package is not
public: use `pytest --checked`.

While tests run, `recorder` fills `results` with lines; `scope` says which files count, and `oracles` what verifies.
Afterwards `analysis` turns lines into `verdicts` on statements, by the `project`'s coverage.py and by `rules`.
"""
