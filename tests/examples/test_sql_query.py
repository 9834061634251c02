import sqlite3
from collections import namedtuple
from contextlib import closing

import pytest

from examples.sql_query.query import Query

Person = namedtuple("Person", "name age city")
PEOPLE = [Person("Ann", 34, "Oslo"), Person("Bo", 17, "Rome"), Person("Cy'--", 70, None), Person("Al", 0, "")]
CITIES = ["Oslo", "Rome"]


@pytest.fixture
def people():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE people (name, age, city)")
        connection.executemany("INSERT INTO people VALUES (?, ?, ?)", PEOPLE)
        yield Query(connection, "people")


@pytest.mark.parametrize(
    "predicate",
    [
        lambda row: row.age > 18 and row.city in CITIES,
        lambda row: 10 < row.age <= 34 or row.city is None,
        lambda row: not (row.age and row.city),
        lambda row: row.city != "Oslo",
        lambda row: row.name == "Cy'--",
        lambda row: row.name.startswith("A") and len(row.name) > len(CITIES),
        lambda row: (row.age / 4 if row.city else -row.age) > 4,
        lambda row: row.name not in [city[0] + "l" for city in ["Athens"]],
    ],
)
def test_a_filter_selects_what_python_would(people, predicate):
    expected = list(filter(predicate, PEOPLE))
    assert 0 < len(expected) < len(PEOPLE)
    assert people.where(predicate).rows() == expected


def test_a_projection_computes_what_python_would(people):
    def projection(row):
        return f"{row.name}: {row.age}", row.age * 2 + 1, "old" if row.age > 65 else "young"

    assert people.select(projection).rows() == list(map(projection, PEOPLE))


def test_variables_are_parameters_that_are_read_each_time(people):
    limit = 18
    query = people.where(lambda row: row.age > limit and row.city in CITIES).select(lambda row: row.name)
    assert query.sql() == ("SELECT `name` FROM `people` WHERE ((`age` > ?) AND (`city` IN (?, ?)))", [18, *CITIES])
    assert query.rows() == [("Ann",)]
    limit = 10
    assert query.rows() == [("Ann",), ("Bo",)]


def test_what_has_no_sql_is_refused(people):
    with pytest.raises(ValueError, match=r"line \d+: there is no SQL for Call\(Attribute.*'title'"):
        people.where(lambda row: row.name.title() == "Ann").rows()
    with pytest.raises(sqlite3.OperationalError, match="no such column: height"):
        people.where(lambda row: row.height > 1).rows()
