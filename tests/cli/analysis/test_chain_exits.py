"""Which thread a process's end is put down to."""

import pytest
from schedule_data import Schedule, weights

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
