"""Series of files and the flight recorder: each file reads alone, and nothing falls between."""

import os
import re
import signal
import subprocess
from collections import Counter

import pytest
from harness import DWELL, dwell, need, need_recording, run
from recording import (
    ONLY_OURS,
    WRITES,
    in_private_mounts,
    record,
    report_rows,
    rows,
    running,
    symbols,
    wait_for,
    wait_for_samples,
    workload,
)

# Each line that it reads has it make that many writes to a descriptor, and say when it has.
WRITER = """
exec 8>/dev/null 9>/dev/null; echo ready
while read count fd; do
    while [ $count -gt 0 ]; do eval "echo >&$fd"; count=$((count - 1)); done
    echo done
done
"""
TIMED_WRITES = ("-e", "syscalls:sys_enter_dup2", "--filter", "oldfd == 9")


def series(folder):
    return sorted(path for path in folder.iterdir() if re.fullmatch(r".*\.\d{16}", path.name))


def times(data):
    return [float(row[0].rstrip(":")) for row in rows(data, "time", "-G", "--ns")]


class Writer:
    """A recorder, and the shell that it runs."""

    def __init__(self, child):
        self.child = child
        assert child.stdout.readline() == "ready\n"

    def write(self, count, fd=9):
        print(count, fd, file=self.child.stdin, flush=True)
        assert self.child.stdout.readline() == "done\n"

    def next_file(self):
        return next(line for line in self.child.stderr if " Dump " in line).split()[-2]

    def snapshot(self):
        self.child.send_signal(signal.SIGUSR2)
        return self.next_file()

    def finish(self):
        self.child.stdin.close()
        assert self.child.wait(60) == 0


def recording_writer(folder, *words, **options):
    need_recording(TIMED_WRITES[1])
    command = ["record", "-o", folder / "perf.data", *TIMED_WRITES, *words, "sh", "-c", WRITER]
    return running(DWELL, *command, stdin=subprocess.PIPE, **options)


@pytest.mark.parametrize("more", [[], ["-z"]], ids=["plain", "compressed"])
def test_a_series_has_each_event_once_and_in_order(tmp_path, more):
    need_recording(WRITES)
    words = ["--switch-output=20ms", "-e", WRITES, *ONLY_OURS, *more]
    done = record(tmp_path, *words, "sh", "-c", f"{workload()} writes 4000; sleep 0.05")
    files = series(tmp_path)
    every = [time for path in files for time in times(path)]
    assert len(files) > 2 and len(every) == 8000 and every == sorted(every)
    assert re.findall(r"\[ perf record: Dump (\S+) \]", done.stderr) == list(map(str, files))
    assert f"MB {done.data}.<timestamp>" in done.stderr and not done.data.exists()


def test_a_later_file_has_the_names_and_maps_of_a_process_that_forked(tmp_path):
    done = record(tmp_path, "--switch-output=100ms", "-e", "cpu-clock", workload(), "threads", 200)
    last = [path for path in series(tmp_path)[1:] if symbols(path)["spinner"]][-1]
    assert "lost" not in done.stderr
    fields = ["script", "-i", last, "-F", "comm,tid,time,ip,sym,dso"]
    ours, theirs = (
        [line for line in text.splitlines() if "spinner" in line]
        for text in (dwell(*fields).stdout, run(need("perf"), *fields).stdout)
    )
    assert ours == theirs and {line.split()[0] for line in ours} == {"worker"}
    assert str(workload()) in dwell("buildid-list", "-i", last).stdout


def test_a_size_switches_and_old_files_are_removed(tmp_path):
    with recording_writer(tmp_path, "--switch-output=64K", "--switch-max-files", 2) as child:
        writer = Writer(child)
        names = []
        for _ in range(3):
            writer.write(1000)
            names.append(writer.next_file())
            assert os.path.getsize(names[-1]) >= 64 << 10
        writer.finish()
    assert len(series(tmp_path)) == 2 and not os.path.exists(names[0])


@pytest.mark.parametrize(
    "option, counts",
    [("--switch-output", [5, 7]), ("--overwrite", [5, 7]), ("--keep-last=1h", [5, 12])],
)
def test_a_signal_writes_a_file_and_the_recorder_goes_on(tmp_path, option, counts):
    with recording_writer(tmp_path, option) as child:
        writer = Writer(child)
        for written, count in zip([5, 7], counts, strict=True):
            writer.write(written)
            assert len(times(writer.snapshot())) == count
        writer.finish()
    assert (tmp_path / "perf.data").exists() == (option != "--switch-output")


def test_only_the_last_seconds_are_kept(tmp_path):
    need_recording(WRITES)
    script = f"{workload()} writes 50; sleep 0.7; exec {workload()} spin 30"
    done = record(
        tmp_path,
        "--keep-last",
        "0.6s",
        "-e",
        WRITES,
        *ONLY_OURS,
        "-e",
        "cpu-clock",
        "sh",
        "-c",
        script,
    )
    events = {row[0] for row in rows(done.data, "event")}
    kept = times(done.data)
    assert events == {"cpu-clock:"} and kept[-1] - kept[0] <= 0.6 and not series(tmp_path)


def test_only_the_last_bytes_are_kept(tmp_path):
    need_recording(WRITES)
    words = ["--keep-last", "100K", "-e", WRITES, *ONLY_OURS]
    done = record(tmp_path, *words, workload(), "writes", 10000)
    threads = Counter(tuple(row) for row in rows(done.data, "comm,tid"))
    [((name, _), count)] = threads.items()  # the second of the two
    assert name == "recorded" and 500 < count < 2000 and done.data.stat().st_size < 150 << 10


def test_processes_that_ended_before_the_kept_time_are_forgotten(tmp_path):
    script = f"for i in $(seq 40); do /bin/true; done; sleep 0.4; {workload()} spin 20; :"
    done = record(tmp_path, "--keep-last", "200ms", "sh", "-c", script)
    text = dwell("script", "-i", done.data, "--show-task-events", "--show-mmap-events").stdout
    names = set(re.findall(r"PERF_RECORD_COMM(?: exec)?: (\w+)", text))
    assert "sh" in names and names <= {"sh", "sleep", "recorded"} and "/true" not in text


def test_a_filtered_tracepoint_triggers_and_is_not_recorded(tmp_path):
    trigger = ["--switch-output-event", TIMED_WRITES[1], "--filter", "oldfd == 8"]
    with recording_writer(tmp_path, "--keep-last", "1h", *trigger) as child:
        writer = Writer(child)
        writer.write(6)
        writer.write(1, fd=8)
        assert len(times(writer.next_file())) == 6
        writer.finish()
    assert len(series(tmp_path)) == 2


def test_a_snapshot_is_written_before_it_is_acknowledged(tmp_path):
    for name in "commands", "answers":
        os.mkfifo(tmp_path / name)
    control = ["--control", f"fifo:{tmp_path}/commands,{tmp_path}/answers"]
    with recording_writer(tmp_path, "--keep-last", "1h", *control) as child:
        Writer(child).write(3)
        with open(tmp_path / "answers", "rb", 0) as answers:
            (tmp_path / "commands").write_text("snapshot\n")
            assert answers.read(3) == b"ack"
        assert [len(times(path)) for path in series(tmp_path)] == [3]


def test_a_thread_that_waits_throughout_has_all_the_time_and_its_stack(tmp_path):
    need_recording("sched:sched_switch")
    command = ["record", "-o", tmp_path / "perf.data", "--off-cpu", "--switch-output=250ms"]
    with running(DWELL, *command, "sleep", 600):
        wait_for(lambda: len([path for path in series(tmp_path) if not times(path)]) > 1)
        silent = [path for path in series(tmp_path) if not times(path)][1]
    done = dwell("report", "-i", silent, "--weight", "wall", "--folded")
    stack, nanoseconds = done.stdout.rsplit(maxsplit=1)
    assert "\n" not in stack and stack.startswith("sleep;") and "nanosleep" in stack
    assert int(nanoseconds) == pytest.approx(250e6, abs=1000)
    run(need("perf"), "script", "-i", silent)


def test_a_thread_that_sleeps_as_a_file_ends_is_known_to(tmp_path):
    with recording_writer(tmp_path, "--off-cpu", "--overwrite") as child:
        writer = Writer(child)
        wait_for(lambda: not times(writer.snapshot()))
        silent = writer.snapshot()
    text = dwell("report", "-i", silent, "--weight", "wall", "--sort", "state", "-g", "none").stdout
    assert [(row[0], row[3:]) for row in report_rows(text)] == [("100.00%", ["asleep"])]


def test_a_kill_leaves_every_file_readable(tmp_path):
    with recording_writer(tmp_path, "--switch-output") as child:
        writer = Writer(child)
        writer.write(4)
        first = writer.snapshot()
        writer.write(60)
        wait_for_samples(tmp_path / "perf.data", 60)
    assert len(times(first)) == 4 and rows(tmp_path / "perf.data", "comm") == [["sh"]] * 60


def test_a_full_disk_ends_a_series_and_leaves_a_flight_recorder_the_newest(tmp_path):
    need_recording(WRITES)
    words = f"-o p -e {WRITES} --filter fd==9 {workload()} writes 15000"
    script = f"""
        mount -t tmpfs -o size=512k none {tmp_path}; cd {tmp_path}
        {DWELL} record --keep-last 1h {words}
        {DWELL} script -i p -F tid | uniq -c; rm p
        ! {DWELL} record --switch-output=1h {words}
        {DWELL} script -i p.2* -F tid | uniq -c
    """
    done = in_private_mounts(script, tmp_path)
    assert "the oldest records are left out: the disk is nearly full" in done.stderr
    assert "the recording was stopped early" in done.stderr
    assert [2000 < int(line.split()[0]) < 15000 for line in done.stdout.splitlines()] == [True] * 2


def test_a_file_that_starts_in_a_pause_has_no_time_from_it(tmp_path):
    os.mkfifo(tmp_path / "commands")
    words = ["--off-cpu", "--switch-output", "--control", f"fifo:{tmp_path}/commands"]
    with recording_writer(tmp_path, *words) as child:
        writer = Writer(child)
        (tmp_path / "commands").write_text("disable\nsnapshot\n")
        writer.next_file()
        writer.write(5)
        paused = writer.snapshot()
    done = dwell("report", "-i", paused, "--weight", "wall", "--folded", status=None)
    assert not times(paused) and not done.stdout


def test_a_timestamp_alone(tmp_path):
    record(tmp_path, "--timestamp-filename", workload(), "spin", 30)
    [only] = tmp_path.iterdir()
    assert [only] == series(tmp_path) and symbols(only)["spinner"]
    assert only.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--keep-last", "10"], "neither a time"),
        (["--keep-last", "0s"], "neither a time"),
        (["--switch-output=soon"], "neither a time"),
        (["--switch-max-files", "3"], "needs --switch-output"),
        (["--keep-last", "1s", "--switch-output=1M"], "does not grow"),
        (["--keep-last", "1s", "-o", "-"], "ordinary files"),
        (["--keep-last", "1s", "-o", "missing/perf.data"], "cannot create"),
    ],
)
def test_what_cannot_work_is_refused_before_the_command_runs(tmp_path, words, cause):
    done = dwell("record", "-o", "perf.data", *words, "touch", "ran", cwd=tmp_path, status=None)
    assert done.returncode and cause in done.stderr and not list(tmp_path.iterdir())
