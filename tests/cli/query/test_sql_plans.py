"""The virtual tables sort and look up for themselves. SQLite's own tables say what is right."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from harness import dwell
from sql_data import TOP, answers, ask, random_kinds
from syscall_data import Calls

COLUMNS = ["small", "wide", "big", "huge", "ptr", "word", "note", "cpu", "pid", "time", "stack"]
VALUES = [-7, -1, 0, 1, 5, 1100, 2.5, -2.5, 5.0, 1e19, -1e19, 2**53 + 1, 2.0**53, TOP - 1, 2.0**63]
VALUES += ["null", "x'61'", "''", "'a'", "'1'", "'5'", "'5.5'", "'absent'", "'0XFFFFFFFFFFFFFFFF'"]
VALUES += [f"'{value:#x}'" for value in (5, TOP, TOP + 1, TOP + 2, 2**64 - 1)]
OPERATORS = ["=", "=", "=", "<", "<=", ">", ">=", "is", "!="]


def condition(pick, left, right):
    return pick.choice(
        [
            f"{left} {pick.choice(OPERATORS)} {right()}",
            f"{right()} {pick.choice(OPERATORS)} {left}",
            f"{left} between {right()} and {right()}",
            f"{left} in ({right()}, {right()}, {right()})",
            f"({left} = {right()} or {left} > {right()})",
            f"{left} = {right()} collate nocase",
        ]
    )


def conditions(pick, right):
    count = pick.randint(1, 3)
    return " and ".join(condition(pick, f"a.{pick.choice(COLUMNS)}", right) for _ in range(count))


def random_query(pick):
    where = "where " + conditions(pick, lambda: pick.choice(VALUES))
    where = pick.choice([where, where, ""])
    keys = pick.sample(COLUMNS, pick.randint(1, 3))
    order = ", ".join(key + pick.choice(["", " desc", " nulls last"]) for key in keys)
    listed = ", ".join(keys)
    joined = conditions(pick, lambda: f"b.{pick.choice(COLUMNS)}")
    return pick.choice(
        [
            f"select time from kinds a {where} order by {order}, time",
            f"select min(time), count(*) from kinds a {where} group by {listed} order by 1",
            f"select min(time) from kinds a {where} group by {listed} order by {order}",
            f"select count(*) from (select distinct {listed} from kinds a {where})",
            f"select count(*), sum(a.time * b.time) from kinds b left join kinds a on {joined}",
            f"select b.cpu, count(*) from kinds b join kinds a on {joined} group by 1 order by 1",
            f"select count(*) from kinds a where a.{keys[0]} in (select {keys[-1]} from kinds)",
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_queries_get_sqlite_s_answers(tmp_path, seed):
    data = random_kinds(seed, 150).file(tmp_path / "data")
    dwell("data", "convert", "-i", data, "--to-sqlite", tmp_path / "db")
    pick = random.Random(seed)
    queries = [random_query(pick) for _ in range(500)]
    (tmp_path / "queries").write_text(";\n".join(queries))
    ours = answers(tmp_path / "queries", "-i", data, "-f")
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        for query, rows in zip(queries, ours, strict=True):
            assert rows == database.execute(query).fetchall(), query


def test_rows_of_several_chunks_and_recordings_keep_their_order(tmp_path):
    recordings = [random_kinds(seed, 5000) for seed in (1, 2)]
    inputs = [w for n, r in enumerate(recordings) for w in ("-i", r.file(tmp_path / str(n)))]
    rows = [(row[9], row[2]) for recording in recordings for row in recording.rows]
    plain, ordered = answers(
        "select note, big from kinds; select note, big from kinds order by note, big", *inputs
    )
    assert [(note, int(big)) for note, big in plain] == rows
    assert [(note, int(big)) for note, big in ordered] == sorted(rows)


def test_a_column_past_the_64th_is_read(tmp_path):
    recording = Calls()
    event = recording.tracepoint("a:wide", [(f"int f{n}", 4, 1) for n in range(80)], '""')
    recording.sample(event, 1, fields=recording.pack("80i", *range(80)))
    query = "select f3, f79 from wide where f70 = 70"
    assert ask(query, "-i", recording.file(tmp_path / "data")) == [(3, 79)]


def test_joins_look_rows_up(tmp_path):
    """A scan of one table for each row of the other would take minutes."""
    recording = Calls()
    for _ in range(30000):
        recording.call("read")
    data = recording.file(tmp_path / "data")
    query = (
        "select count(*) n from syscalls c join samples s"
        " on s.thread = c.thread and s.time between c.time and c.time + c.duration"
        " join sys_enter e on e.recording = c.recording and e.time = c.time"
    )
    assert json.loads(dwell("sql", "--json", "-i", data, query).stdout) == [{"n": 60000}]
