"""Which thread a process's end is put down to."""

import pytest
from schedule_data import Schedule, weights
from test_wakers import MAIN, Family

MS = 1_000_000


@pytest.mark.parametrize(("outlives_by", "on_path"), [(1, "app"), (50, "background")])
def test_a_thread_that_an_exit_kills_is_not_on_the_path(tmp_path, outlives_by, on_path):
    recording = Schedule()
    recording.comm(MS, 100, "app", is_exec=True)
    recording.fork(2 * MS, 100, 100, tid=101)
    recording.comm(2 * MS, 100, "background", tid=101)
    recording.switch(3 * MS, 0, 0, 101)
    recording.exit(100 * MS, 100)
    recording.exit((100 + outlives_by) * MS, 100, tid=101)
    path = weights(recording.file(tmp_path / "perf.data"), "critical-path", "comm")
    assert path[on_path] >= 97 * MS
    assert sum(path.values()) == (99 + outlives_by) * MS


def test_without_wakeups_an_idle_worker_that_is_joined_does_not_take_the_path(tmp_path):
    family = Family(tmp_path, wakeups=())
    family.start(MS, 11, "worker", is_thread=True)
    family.sleep(2 * MS, 100 * MS, 11, "futex")
    family.sleep(99 * MS, 101 * MS + 50_000, kind="futex")
    family.end(101 * MS, 11)
    family.end(102 * MS, MAIN)
    _, data, *symbols = family.options()
    path = weights(data, "critical-path", "comm", *symbols)
    assert path["worker"] == 2 * MS + 50_000
    assert sum(path.values()) == 102 * MS - 1000
