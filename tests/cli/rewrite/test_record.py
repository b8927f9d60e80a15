"""`dwell record`: its options, and that perf reads what it writes as dwell does."""

import os
import re
import signal
import stat
import struct
import time
from collections import Counter

import pytest
from harness import DWELL, dwell, need, need_recording, run
from recording import (
    ONLY_OURS,
    WRITES,
    attrs,
    check_script_against_perf,
    record,
    report_rows,
    rows,
    running,
    samples_told,
    symbols,
    two_workers,
    wait_for,
    wait_for_samples,
    workload,
)

ATTR, TRACING_DATA = 64, 66
PERFS_HASH_FACTOR, SPOILT_BUCKET = 0x61C8864680B583EB, 0x31
SPIN = ("spin", 60)
KINDS = {
    "plain": ([], SPIN),
    "frame pointers": (["-g", "-e", "cpu-clock:u"], SPIN),
    "compressed": (["-z", "-e", WRITES], ("writes", 20_000)),
    "group": (["-e", "{cpu-clock,page-faults}"], SPIN),
    "group with counts": (["-e", "{cpu-clock,task-clock}:S"], SPIN),
    "tracepoints": (["-e", "sched:sched_switch,raw_syscalls:*,cpu-clock"], ("naps", 2)),
    "hundreds of events": (["-e", ",".join([WRITES] + ["page-faults"] * 400)], ("writes", 5)),
    "off-cpu": (["--off-cpu"], ("naps", 3)),
    "addresses": (["-d", "-e", "page-faults", "-c", 1], ("faults", 20)),
    "switches on another clock": (["--switch-events", "-k", "realtime"], SPIN),
    "no build ids": (["-B"], SPIN),
}
FIELDS = "comm,pid,tid,time,period,event,ip,sym,dso"


def both_read(data, is_pipe, *words):
    source = {"input": data.read_bytes()} if is_pipe else {}
    words = [*words, "-i", "-" if is_pipe else data]
    return dwell(*words, **source).stdout, run(need("perf"), *words, **source).stdout


def crashes_perf_report(pipe):
    """perf 6.1's report spoils one bucket of its table of event ids when it reads a pipe, its own
    included, and crashes if an id falls there. The kernel chooses the ids."""
    at, ids = 16, []
    while at < len(pipe):
        kind, size = struct.unpack_from("<I2xH", pipe, at)
        if kind == ATTR:
            start = at + 8 + struct.unpack_from("<I", pipe, at + 12)[0]
            ids += struct.unpack_from(f"<{(at + size - start) // 8}Q", pipe, start)
        at += size + (struct.unpack_from("<I", pipe, at + 8)[0] if kind == TRACING_DATA else 0)
    return any(number * PERFS_HASH_FACTOR % 2**64 >> 56 == SPOILT_BUCKET for number in ids)


def record_kind(tmp_path, is_pipe, *words):
    need_recording(WRITES if re.search("sys|off-cpu", str(words)) else "cpu-clock")
    data = tmp_path / "perf.data"
    done = dwell("record", "-o", "-" if is_pipe else data, *words)
    if is_pipe:
        data.write_bytes(done.bytes)
    return data


@pytest.mark.parametrize("is_pipe", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("kind", KINDS)
def test_perf_gives_the_same_answers(tmp_path, kind, is_pipe):
    options, work = KINDS[kind]
    data = record_kind(tmp_path, is_pipe, *options, workload(), *work)
    script = ["script", "--no-inline", "-F", FIELDS]  # perf adds none to a recorded chain
    check_script_against_perf(data, *both_read(data, is_pipe, *script))
    if is_pipe and crashes_perf_report(data.read_bytes()):
        return
    report = ["report", "--stdio", "--no-children", "--no-group", "-g", "none", "--sort=comm,dso"]
    ours, theirs = map(report_rows, both_read(data, is_pipe, *report))
    assert ours and ours == theirs


@pytest.mark.parametrize("is_pipe", [False, True], ids=["file", "pipe"])
def test_perf_reads_tracepoint_fields_and_kernel_names(tmp_path, is_pipe):
    data = record_kind(tmp_path, is_pipe, "-e", "raw_syscalls:*", workload(), "writes", 3)
    ours, theirs = both_read(data, is_pipe, "script", "-F", "event,trace,ip,sym")
    assert ours == theirs and ours.count("NR ") > 12 and "[unknown]" not in ours


@pytest.mark.parametrize("is_pipe", [False, True], ids=["file", "pipe"])
def test_both_unwind_dwarf_stacks(tmp_path, is_pipe):
    options = ["--call-graph", "dwarf,4096", "-e", "cpu-clock:u"]
    data = record_kind(tmp_path, is_pipe, *options, workload(), *SPIN)
    ours, theirs = (
        len(re.findall(r"spinner\n.* outer\n.* main\n", text))
        for text in both_read(data, is_pipe, "script", "--no-inline", "-F", "tid,ip,sym")
    )
    assert ours >= theirs > max(20, ours * 0.95)  # perf's unwinder stops at an odd sample


def test_defaults(tmp_path):
    before = time.monotonic()
    done = record(tmp_path, workload(), *SPIN)
    times = [float(row[0].rstrip(":")) for row in rows(done.data, "time")]
    assert before < times[0] and times[-1] < time.monotonic()
    assert len(times) == samples_told(done)
    assert re.search(r"\[ perf record: Captured and wrote .* \]\n$", done.stderr)
    assert stat.S_IMODE(done.data.stat().st_mode) == 0o600
    assert symbols(done.data).most_common(1)[0][0] == "spinner"
    [event] = attrs(done.data)
    assert event.startswith(("cpu-clock", "cycles")) and "cpu-clock" not in done.stderr
    header = run(need("perf"), "report", "--header-only", "-i", done.data).stdout
    wall, clock = re.search(r"= ([\d.]+) \(TOD\) = ([\d.]+) \(monotonic\)", header).groups()
    assert float(wall) - float(clock) == pytest.approx(time.time() - time.monotonic(), abs=1)
    assert f"# hostname : {os.uname().nodename}\n" in header and "recorded spin 60" in header


def test_counts_known_faults_with_their_addresses(tmp_path):
    done = record(tmp_path, "-e", "page-faults:u", "-c", 1, "-d", workload(), "faults", 300)
    start, page = int(done.stdout, 16), os.sysconf("SC_PAGESIZE")
    touched = [int(row[0], 16) for row in rows(done.data, "addr")]
    assert set(range(start, start + 300 * page, page)) <= set(touched)
    assert symbols(done.data)["touch"] == 300


@pytest.mark.parametrize(("period", "samples"), [(1, 2000), (100, 20)])
def test_counts_known_calls_in_every_thread(tmp_path, period, samples):
    need_recording(WRITES)
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    work = [*one_cpu, workload(), "writes", 1000]
    done = record(tmp_path, "-e", WRITES, *ONLY_OURS, "-c", period, *work)
    assert rows(done.data, "period") == [[str(period)]] * samples


def test_no_inherit(tmp_path):
    need_recording(WRITES)
    done = record(tmp_path, "-i", "-e", WRITES, *ONLY_OURS, workload(), "writes", 10)
    assert samples_told(done) == 10


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-F", "99"], "sample_freq }: 99, sample_type: IP|TID|TIME|PERIOD,"),
        (["-c", "0x100000"], "sample_freq }: 1048576, sample_type: IP|TID|TIME,"),
        (["-g"], "TIME|CALLCHAIN|PERIOD,"),
        (["--call-graph", "fp,12"], "sample_max_stack: 12"),
        (["--call-graph", "dwarf", "-g"], "sample_stack_user: 8192"),
        (["--call-graph=dwarf,1001"], "sample_stack_user: 1008"),
        (["--sample-cpu"], "TIME|CPU|PERIOD,"),
        (["-R"], "PERIOD|RAW,"),
        (["-k", "CLOCK_BOOTTIME"], "clockid: 7"),
        (["-k", "raw"], "clockid: 4"),
        (["-m", "3"], f"wakeup_watermark }}: {os.sysconf('SC_PAGESIZE')},"),
        (["-m", "1M"], "wakeup_watermark }: 262144,"),
    ],
    ids=str,
)
def test_option_reaches_the_kernel(tmp_path, options, expected):
    done = record(tmp_path, "-e", "task-clock", *options, "true")
    assert expected in next(iter(attrs(done.data).values()))


def test_frequency_is_held_to_the_kernels_limit(tmp_path):
    done = record(tmp_path, "-e", "faults", "-F", 10**9, "true")
    limit = re.search(r"at (\d+) Hz, which is kernel.perf_event_max_sample_rate", done.stderr)[1]
    assert f"sample_freq }}: {limit}," in str(attrs(done.data))
    assert "warning" not in record(tmp_path, "-e", "faults:u", "-F", "max", "true").stderr
    assert f"sample_freq }}: {limit}," in str(attrs(done.data))


def test_delay_skips_samples_and_keeps_maps(tmp_path):
    need_recording(WRITES)
    done = record(tmp_path, "-D", 600_000, "-e", WRITES, workload(), "writes", 5)
    assert samples_told(done) == 0
    data = tmp_path / "late.data"
    with running(DWELL, "record", "-o", data, "-D", 50, workload(), "spin", 600_000) as recorder:
        wait_for_samples(data)
        recorder.terminate()
        assert recorder.wait() == 0
    assert symbols(data).most_common(1)[0][0] == "spinner"


def test_switch_events(tmp_path):
    done = record(tmp_path, "--switch-events", workload(), "naps", 5)
    text = run(need("perf"), "script", "--show-switch-events", "-i", done.data).stdout
    assert len(re.findall(r"PERF_RECORD_SWITCH OUT *\n", text)) >= 5
    assert len(attrs(done.data)) == 1


@pytest.mark.parametrize("mode", [[], ["--call-graph", "dwarf"]], ids=["fp", "dwarf"])
def test_off_cpu_records_each_wait_with_its_stack(tmp_path, mode):
    need_recording("sched:sched_switch")
    done = record(tmp_path, "--off-cpu", *mode, workload(), "naps", 5)
    events = attrs(done.data)
    assert list(events)[1:] == ["sched:sched_switch", "sched:sched_waking"]
    assert "context_switch: 1" in str(events)
    assert all("CALLCHAIN" in attr for attr in events.values())
    samples = dwell("script", "-i", done.data).stdout.split("\n\n")
    waits = [text for text in samples if "prev_state=S" in text and "nanosleep" in text]
    assert len(waits) == 5
    assert not mode or all(" nap+" in text and " main+" in text for text in waits)


def test_off_cpu_without_tracefs(tmp_path):
    need_recording("context-switches:k")
    env = {"TRACEFS_PATH": str(tmp_path)}
    (tmp_path / "events").mkdir()
    done = record(tmp_path, "--off-cpu", workload(), "naps", 5, env=env)
    assert list(attrs(done.data))[1:] == ["context-switches"]
    samples = dwell("script", "-i", done.data).stdout.split("\n\n")
    assert sum("context-switches" in text and "nanosleep" in text for text in samples) >= 5


def has_spun(data, tid):
    return any(row[0] == tid and row[-1] == "spinner" for row in rows(data, "tid,ip,sym"))


def test_attaching_names_running_threads_and_their_code(tmp_path):
    with two_workers() as child:
        tids = sorted(set(os.listdir(f"/proc/{child.pid}/task")) - {str(child.pid)})
        for option, ids, expected in [("-p", [child.pid] * 2, tids), ("-t", tids[:1], tids[:1])]:
            data = tmp_path / f"{option}.data"
            words = ["record", "-o", data, option, ",".join(map(str, ids))]
            with running(DWELL, *words) as recorder:
                wait_for_samples(data, 400)
                for tid in expected:
                    wait_for(lambda tid=tid, data=data: has_spun(data, tid))
                recorder.send_signal(signal.SIGINT)
                assert "Captured and wrote" in recorder.stderr.read() and recorder.wait() == 0
            ours, theirs = both_read(data, False, "script", "-F", "comm,tid,ip,sym")
            seen = Counter(tuple(row.split()) for row in ours.splitlines())
            assert ours == theirs
            spinning = {row[:2] for row in seen if row[3] == "spinner"}
            assert spinning == {("worker", tid) for tid in expected}


def test_attached_recording_ends_with_its_process_or_command(tmp_path):
    need_recording()
    data = tmp_path / "perf.data"
    with two_workers() as child:
        record(tmp_path, "-p", child.pid, "--", "sh", "-c", "exit 3", status=3).data.unlink()
        with running(DWELL, "record", "-o", data, "-p", child.pid) as recorder:
            wait_for_samples(data)
            child.kill()
            assert recorder.wait(60) == 0


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -9 $$", 137), (":", 0)])
def test_passes_on_the_status(tmp_path, script, status):
    assert "Captured and wrote" in record(tmp_path, "sh", "-c", script, status=status).stderr


def test_workload_starts_with_nothing_of_dwells(tmp_path):
    script = "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n; nice"
    assert record(tmp_path, "sh", "-c", script).stdout == run("sh", "-c", script).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_recording_and_the_workload(tmp_path, number):
    need_recording()
    data = tmp_path / "perf.data"
    with running(DWELL, "record", "-o", data, workload(), "spin", 600_000) as recorder:
        wait_for_samples(data)
        recorder.send_signal(number)
        assert "Captured and wrote" in recorder.stderr.read() and recorder.wait() == 0
    assert "spinner" in run(need("perf"), "script", "-i", data).stdout


def test_output_goes_to_a_pipe_on_stdout_and_the_workloads_does_not(tmp_path):
    need_recording()
    done = dwell("record", "-q", "echo", "hello", cwd=tmp_path)
    assert done.bytes.startswith(b"PERFILE2\x10") and done.stderr == "hello\n"
    assert not os.listdir(tmp_path)


def test_output_is_perf_data_and_the_last_is_kept(tmp_path):
    need_recording()
    for word in ("first", "second"):
        with (tmp_path / "out").open("w") as out:
            dwell("record", "true", word, cwd=tmp_path, stdout=out)
    assert b"first" in (tmp_path / "perf.data.old").read_bytes()
    assert b"second" in (tmp_path / "perf.data").read_bytes()


def test_a_fifo_gets_pipe_format(tmp_path):
    need_recording()
    os.mkfifo(tmp_path / "fifo")
    with running(DWELL, "record", "-o", tmp_path / "fifo", workload(), *SPIN):
        assert "spinner" in dwell("script", input=(tmp_path / "fifo").read_bytes()).stdout


def test_compression_levels(tmp_path):
    need_recording(WRITES)
    sizes = []
    for option in ("-z0", "-z", "--compression-level=9"):
        done = record(tmp_path, option, "-e", WRITES, *ONLY_OURS, workload(), "writes", 9000)
        assert len(rows(done.data, "tid")) == 18_000
        assert ("ratio is" in done.stderr) == (option != "-z0")
        sizes.append(done.data.stat().st_size)
    assert sizes[0] > 4 * max(sizes[1:])
    assert "level = 9" in run(need("perf"), "report", "--header-only", "-i", done.data).stdout


@pytest.mark.parametrize("options", [[], ["-z"]], ids=str)
def test_max_size(tmp_path, options):
    need_recording(WRITES)
    done = record(tmp_path, "--max-size=300K", *options, "-e", WRITES, workload(), "writes", 10**10)
    assert 290 << 10 < done.data.stat().st_size <= 300 << 10
    assert "stopped at --max-size" in done.stderr
    text = run(need("perf"), "script", "-F", "tid", "-i", done.data).stdout
    assert len(text.split()) == samples_told(done)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-e", "cpu-clokc"], "there is no event 'cpu-clokc'; did you mean 'cpu-clock'?"),
        (["-e", "cs", "--filter", "x"], "only tracepoints can be filtered"),
        (["--filter", "x"], "must follow the -e of a tracepoint"),
        (["-F", "9", "-c", "9"], "give one"),
        (["-F", "0"], "not a whole number above 0"),
        (["-m", "9X"], "not a size"),
        (["-m", "99G"], "smaller than 4G"),
        (["--max-size", "99999999999999G"], "not a size"),
        (["--max-size", "100"], "--max-size is too small"),
        (["-z99"], "not a level"),
        (["-k", "sundial"], "there is no clock 'sundial'"),
        (["--call-graph", "bts"], "by fp, dwarf, unwind or lbr, not by 'bts'"),
        (["--call-graph", "dwarf,70000"], "from 1 to 65528"),
        (["--call-graph", "fp,60000"], "kernel.perf_event_max_stack"),
        (["-p", "2147483647"], "there is no process 2147483647"),
        (["-t", "1,,2"], "not a list of thread ids"),
        (["-o", "/no/such/folder/x"], "cannot create /no/such/folder/x"),
        (["--aux-sample"], "--aux-sample"),
    ],
    ids=str,
)
def test_refusals_run_nothing(tmp_path, options, message):
    assert message in record(tmp_path, *options, "touch", tmp_path / "ran", status=1).stderr
    assert not os.listdir(tmp_path)


def test_tracepoint_refusals(tmp_path):
    need_recording(WRITES)
    for options, message in [
        (["-e", "sched:sched_swich"], "did you mean 'sched:sched_switch'?"),
        (["-e", "sched_switch"], "did you mean 'sched:sched_switch'?"),
        (["-e", WRITES, "--filter", "nofield == 1"], "refuses the filter 'nofield == 1'"),
    ]:
        assert message in record(tmp_path, *options, "true", status=1).stderr


def test_a_clock_that_the_event_cannot_have_is_named(tmp_path):
    need_recording(WRITES)
    done = record(tmp_path, "-k", "realtime", "-e", WRITES, "true", status=1)
    assert "only software events can have that clock" in done.stderr


def test_a_breakpoint_in_the_kernel_names_its_capability(tmp_path):
    need_recording()
    less = [need("setpriv"), "--bounding-set=-sys_admin"] if os.geteuid() == 0 else []
    words = ["record", "-o", tmp_path / "data", "-e", "mem:0xffffffff81000000:w", "true"]
    if not os.path.exists("/sys/bus/event_source/devices/breakpoint"):
        pytest.skip("this machine has no breakpoints")
    assert "in the kernel needs CAP_SYS_ADMIN" in run(*less, DWELL, *words, status=1).stderr
