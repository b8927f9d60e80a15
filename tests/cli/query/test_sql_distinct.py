"""count(distinct) is dwell's own. SQLite's says what is right."""

import sqlite3
from contextlib import closing

import pytest
from crowds import stacks
from harness import dwell
from sql_data import ask

VALUES = ["1", "1.0", "'1'", "x'31'", "null", "0", "-0.0", "2.5", "2.5", "''", "x''", "'a'", "'A'"]
VALUES += ["9007199254740993", "9007199254740992.0", "9007199254740992", "1e300", "-1e300"]
ROWS = ", ".join(f"({at % 2}, {value})" for at, value in enumerate(VALUES * 3))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return stacks(50).file(tmp_path_factory.mktemp("distinct") / "stacks.data")


@pytest.mark.parametrize(
    "declaration, query",
    [
        ("", "select count(distinct v), COUNT /* c */ ( Distinct(v) ) + 1 from t"),
        ("", "select g, count(distinct v) filter (where v != 1) from t group by g"),
        ("", "select count(distinct v) from t where g = 2"),
        ("", 'select "count(distinct v)" from (select count(distinct v) from t)'),
        ("", "select count(distinct v collate nocase) from t"),
        ("collate nocase", "select count(distinct v) from t"),
    ],
)
def test_values_are_equal_as_in_sqlite(data, declaration, query):
    setup = f"create table t (g, v {declaration}); insert into t values {ROWS};"
    with closing(sqlite3.connect(":memory:")) as plain:
        assert (
            ask(setup + query, "-i", data) == plain.executescript(setup).execute(query).fetchall()
        )


def test_a_join_of_stacks_is_as_in_an_exported_database(data, tmp_path):
    query = """select f.module, count(distinct stack), count(*) from samples join frames f
        using (stack) where f.depth between 2 and 9 group by 1 order by 1"""
    dwell("data", "convert", "-i", data, "--to-sqlite", tmp_path / "plain.db")
    with closing(sqlite3.connect(tmp_path / "plain.db")) as plain:
        expected = plain.execute(query).fetchall()
    assert sum(row[2] for row in expected) == 50 * 8
    assert ask(query, "-i", data) == expected
