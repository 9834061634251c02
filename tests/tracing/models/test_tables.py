"""Columns through the calls that derive one frame from another, against reruns with one line changed."""

import pytest

from tests.tracing.recorded import lines_of, record

pandas = pytest.importorskip("pandas", minversion="3")

SETUP = """\
import pandas as pd
df = pd.DataFrame({"id": [1, 2, 3, 4]})
other = pd.DataFrame({"id": [1, 1, 2, 3]})
df["key"] = [1, 2, None, 2]
df["a"] = [4, 3, 2, 1]
df["b"] = [5, 6, 7, 8]
df["both"] = [1, 1, 1, 1]
other["both"] = [1, 2, 2, 2]
other["c"] = [9, 8, 7, 6]
"""
KEY, A, B, BOTH, OTHER_BOTH, C = COLUMNS = range(4, 10)
DERIVED = [
    ("df[df.key > 1]", "a", {KEY, A}),
    ("df[~df.key.isin([1]) & (df.b > 5)]", "a", {KEY, A, B}),
    ("df[df.key.notna()]", "a", {KEY, A}),
    ("None; mask = df.key > 1; made = df[mask]", "a", {KEY, A}),
    ("df.merge(other, on='id')", "c", {BOTH, OTHER_BOTH, C}),
    ("df.merge(other, on='id')", "both_y", {BOTH, OTHER_BOTH}),
    ("pd.merge(df, other)", "a", {A, BOTH, OTHER_BOTH}),
    ("df.merge(other[['c']] - 5, left_on='a', right_on='c')", "b", {A, B, C}),
    ("df.join(other.drop(columns=['id', 'both']))", "c", {C}),
    ("df.copy().head(3).tail(2).sort_index()", "a", {A}),
    ("df.sort_values(['key', 'a'])", "b", {KEY, A, B}),
    ("df.nlargest(2, 'a').nsmallest(1, 'key').reset_index(drop=True)", "b", {KEY, A, B}),
    ("df.set_index('key')", "a", {KEY, A}),
    ("df.rename(columns={'a': 'b', 'b': 'z'})", "b", {A, B}),
    ("df.dropna(subset='key').drop_duplicates('both')", "a", {KEY, A, BOTH}),
    ("df.drop(columns=['key', 'both']).drop('b', axis=1)", None, {A}),
    ("df.set_axis(['a', 'x', 'y', 'z']).drop('a')", "a", {KEY, A, B, BOTH}),
    ("df.assign(a=df.b)", "a", {B}),
    # These cannot be placed.
    ("df.dropna()", "a", {KEY, A, B, BOTH}),
    ("df.assign(z=lambda each: each.sum(axis=1))", "z", {KEY, A, B, BOTH}),
    ("df.rename(columns=str.upper)", "A", {KEY, A, B, BOTH}),
    ("df.sort_values(0, axis=1).iloc[:, :1]", None, {KEY, A, B, BOTH}),
    ("[*map(df.sort_values, ['key'])][0]", "a", {KEY, A, B, BOTH}),
    ("dict(zip('k', map(df.sort_values, ['key'])))['k']", "a", {KEY, A, B, BOTH}),
    ("getattr(df, 'sort_values')('key')", "a", {KEY, A, B, BOTH}),
]


def result_of(source):
    exec(source, namespace := {})
    return namespace["result"]


@pytest.mark.parametrize(("derived", "column", "needed"), DERIVED)
def test_a_column_depends_on_its_source_and_on_what_decided_the_rows(derived, column, needed):
    source = f"{SETUP}made = {derived}\nresult = made{f'[{column!r}]' if column else ''}.to_csv()\n"
    recording, namespace = record(source)
    assert set(lines_of(recording)) & set(COLUMNS) == needed
    lines = source.splitlines()
    for line in set(COLUMNS) - needed:
        changed = [*lines[: line - 1], lines[line - 1].split("=")[0] + "= [None, 0, 9, 0]", *lines[line:]]
        assert result_of("\n".join(changed)) == namespace["result"]


def test_the_first_column_of_an_empty_frame_makes_its_rows():
    recording, _ = record(
        "import pandas\ndf = pandas.DataFrame()\ndf['a'] = [1, 2]\ndf['b'] = 5\nresult = df['b'].sum()"
    )
    assert lines_of(recording) == [1, 2, 3, 4, 5]


def test_a_derived_frame_has_the_changes_before_it_and_none_after():
    source = SETUP + "df.loc[0, 'a'] = 0\nmade = df[df.id > 0]\ndf['a'] = 7\nresult = made['a'].sum()"
    lines = lines_of(record(source)[0])
    assert (10 in lines, 12 in lines) == (True, False)


@pytest.mark.filterwarnings("ignore:Boolean Series key")
def test_a_derivation_that_raises_leaves_nothing_behind():
    source = SETUP + "pair = [[1], [2]]\ntry:\n    df[other.id.head(1) > 0]\nexcept Exception:\n    pass\n"
    recording, _ = record(source + "pair[1].append(3)\nresult = pair[2 > len('')]")
    assert set(lines_of(recording)) & {*COLUMNS, 15} == {15}
