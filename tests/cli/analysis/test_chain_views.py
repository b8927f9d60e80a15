"""The weights that follow wakers, in the views other than report's."""

import json
import sqlite3

import pytest
from conversions import Profile
from harness import dwell
from page_data import data_in
from schedule_data import ASLEEP, Schedule
from sql_data import ask

# The time that goes to the loader: all of its own life, and 500 ns of the request's.
LOADER = {"critical-path": ("comm", 600), "wait-chain": ("waker", 500)}
each_weight = pytest.mark.parametrize("weight", LOADER)


@pytest.fixture
def data(tmp_path):
    recording = Schedule()
    recording.comm(1000, 100, "request", is_exec=True)
    recording.comm(0, 101, "loader")
    recording.wake(1000, 101, 1)
    recording.switch(1100, 100, ASLEEP, 0)
    recording.wake(1600, 101, 100)
    recording.switch(1600, 0, 0, 100)
    recording.exit(1700, 100)
    return recording.file(tmp_path / "perf.data")


def loader_query(weight):
    return (
        f"select sum(weight) from {weight.replace('-', '_')} where {LOADER[weight][0]} = 'loader'"
    )


@each_weight
def test_sql_has_its_table(data, weight):
    assert [int(total) for (total,) in ask(loader_query(weight), "-i", data)] == [LOADER[weight][1]]


@each_weight
def test_a_database_has_its_table_on_request(tmp_path, data, weight):
    dwell("data", "convert", "-i", data, "--to-sqlite", tmp_path / "plain")
    dwell("data", "convert", "-i", data, "--to-sqlite", tmp_path / "asked", "--weight", weight)
    rows = sqlite3.connect(tmp_path / "asked").execute(loader_query(weight)).fetchall()
    assert rows == [(LOADER[weight][1],)]
    with pytest.raises(sqlite3.OperationalError, match="no such table"):
        sqlite3.connect(tmp_path / "plain").execute(loader_query(weight))


@each_weight
def test_a_timeline_has_its_track_on_request(tmp_path, data, weight):
    for options in [[], ["--weight", weight]]:
        dwell("data", "convert", "-f", "-i", data, "--to-trace-json", tmp_path / "out", *options)
        events = json.loads((tmp_path / "out").read_text())["traceEvents"]
        assert any(event.get("cat") == weight for event in events) == bool(options)


def test_a_weight_that_an_export_has_anyway_is_refused(tmp_path, data):
    words = ["data", "convert", "-i", data, "--to-sqlite", tmp_path / "out", "--weight", "wall"]
    assert "does not go with --weight wall" in dwell(*words, status=1).stderr


def test_pprof_has_the_hand_over(tmp_path, data):
    dwell("data", "convert", "-i", data, "--to-pprof", tmp_path / "out", "--weight", "wait-chain")
    assert "[woken by loader]" in Profile(tmp_path / "out").text


def test_the_page_offers_both(tmp_path, data):
    dwell("report", "-i", data, "--html", tmp_path / "page.html")
    page = str(data_in(tmp_path / "page.html"))
    assert all(text in page for text in ["critical-path", "wait-chain", "[woken by loader]"])
