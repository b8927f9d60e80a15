"""`stat` and `stat record` on processes that the tests start."""

import contextlib
import json
import os
import re
import shutil
import signal
import stat as file_modes
import subprocess
import tempfile
from pathlib import Path

import pytest
from counterdata import counted, counts, readings, rows
from harness import DWELL, dwell, need, need_recording, run
from recording import wait_for

CALLS = "syscalls:sys_enter_getppid"
FAULTS = "faults:u"


@pytest.fixture(autouse=True)
def can_count(tmp_path, monkeypatch):
    need_recording()
    monkeypatch.chdir(tmp_path)


def stat(*words, **options):
    options.setdefault("stdout", subprocess.DEVNULL)
    return dwell("stat", *words, **options).stderr


def calls(*words):
    need_recording(CALLS)
    return stat("-e", CALLS, "-x,", *words)


@contextlib.contextmanager
def started(*words, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | options
    with subprocess.Popen([str(word) for word in words], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def threads():
    with started(counted(), "threads", 100) as process:
        process.stdout.readline()
        # A thread that had yet to start would be counted in one run and not in the next.
        tasks = list(Path(f"/proc/{process.pid}/task").iterdir())
        wait_for(lambda: all(") S " in (task / "stat").read_text() for task in tasks))
        yield process


def watch(threads, *words):
    """Count while the threads make their calls once."""
    need_recording(CALLS)
    ends = threads.stdin.fileno(), threads.stdout.fileno()
    command = f"echo >/dev/fd/{ends[0]}; read _ </dev/fd/{ends[1]}"
    return stat("-e", CALLS, *words, "sh", "-c", command, pass_fds=ends)


def shape(text):
    """Without the figures, which differ from run to run."""
    # A spread of 100% or more has no space after its "+-", whose "-" is no sign.
    text = re.sub(r"[KMG]/sec", "/sec", text).replace("+-", "+- ")
    return re.sub(r" +", " ", re.sub(r" *[-+]?\d[\d.]*", "0", re.sub("#+", "#", text)))


def test_page_faults_are_counted():
    few, many = (counts(stat("-e", FAULTS, "-x,", counted(), "faults", n)) for n in (0, 20000))
    assert many[FAULTS] - few[FAULTS] == pytest.approx(20000, abs=10)


def test_system_calls_are_counted_exactly():
    assert counts(calls(counted(), "calls", 12345)) == {CALLS: 12345}


def test_children_are_counted_unless_left_out():
    need_recording(CALLS)
    command = ["sh", "-c", f"{counted()} calls 500; {counted()} calls 700; true"]
    assert counts(calls(*command))[CALLS] - counts(calls("-i", *command))[CALLS] == 1200


def test_a_filter_narrows_a_tracepoint():
    need_recording("syscalls:sys_enter_write")
    words = ["-e", "syscalls:sys_enter_write", "--filter", "count == 7", "-x,"]
    text = stat(*words, "dd", "if=/dev/zero", "of=/dev/null", "bs=7", "count=31", "status=none")
    assert rows(text)[0][0] == "31"


def test_a_group_is_read_at_once_even_if_the_machine_lacks_some_of_it():
    need_recording(CALLS)
    absent = "software/config=999/"
    for group in f"cs,{absent},{CALLS}", f"{absent},cs,{CALLS}":
        found = counts(stat("-e", f"{{{group}}}", "-x,", counted(), "calls", 77))
        assert (found[absent], found[CALLS]) == ("<not supported>", 77)
    first, second = rows(stat("-e", "{cs,faults}", "-x,", "true"))
    assert first[3] == second[3] and int(second[0]) > 10


def test_privilege_levels():
    need_recording(CALLS)
    user, kernel = (
        counts(stat("-e", "faults", level, "-x,", counted(), "faults", 5000))["faults"]
        for level in ("--all-user", "--all-kernel")
    )
    assert user > 5000 > 100 > kernel


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-ddd",
        "-x, -d",
        "-j",
        "-n",
        "-S -B -e task-clock -r 3 --table",
        "-e task-clock,faults -r 2 -x;",
        "-e task-clock,faults -r 2 -j",
        "-e task-clock,faults -I 9000 --summary",
        "-e task-clock,faults -I 9000 --summary -x,",
        "-e task-clock,faults -I 9000 --summary -j",
        "-e faults --no-scale -j",
    ],
)
def test_the_layout_is_perfs(options):
    words = ["stat", *options.split(), "--", "sleep", 0.2 if "-I" in options else 0]
    assert shape(dwell(*words).stderr) == shape(run(need("perf"), *words).stderr)


def test_a_running_process_and_its_threads(threads):
    assert counts(watch(threads, "-x,", "-p", threads.pid)) == {CALLS: 400}
    lines = rows(watch(threads, "-x,", "-p", threads.pid, "--per-thread"))
    assert [(row[0].split("-")[0], row[1]) for row in lines[:2]] == [
        ("many", "300"),
        ("few", "100"),
    ]
    few = lines[1][0].split("-")[1]
    text = watch(threads, "-t", few)
    assert f"for thread id '{few}'" in text and re.search(r"\b100 +syscalls", text)
    assert "seconds user" not in text


@pytest.mark.parametrize("style", ["", "-x,", "-j", "-I9000"])
def test_the_layout_for_threads_is_perfs(threads, style):
    words = ["stat", *style.split(), "-e", "cs", "--per-thread", "-p", threads.pid, "sleep", 0.2]
    assert shape(dwell(*words).stderr) == shape(run(need("perf"), *words).stderr)


def test_counting_ends_with_the_process(threads):
    with started(DWELL, "stat", "-e", "cs", "-x,", "-I", 10, "-p", threads.pid) as counting:
        counting.stderr.readline()
        threads.stdin.close()
        counting.stderr.read()
        assert counting.wait() == 0


def test_intervals_add_up():
    need_recording(CALLS)
    words = ["stat", "-e", CALLS, "-x,", "-I", 2, "--summary", counted(), "threads", 37500]
    with started(DWELL, *words) as counting:
        print(file=counting.stdin, flush=True)
        text = ""
        while not re.search(r"^[ \d.]+,[1-9]", text, re.M):  # An interval has had calls.
            text += counting.stderr.readline() or pytest.fail(text)
        print(file=counting.stdin)
        counting.stdin.close()
        lines = rows(text + counting.stderr.read())
    intervals = [int(row[1]) for row in lines[:-1] if row[1].isdigit()]
    assert sum(intervals) == int(lines[-1][1]) == 300000 and len(lines) > 2


def test_limits_end_the_workload():
    assert len(rows(stat("-e", "cs", "-x,", "-I", 5, "--interval-count", 3, "sleep", 999))) == 3
    assert "seconds time elapsed" in stat("--timeout", 10, "sleep", 999)


def test_a_delay_leaves_out_the_start():
    assert counts(calls("-D", 60000, counted(), "calls", 5)) == {CALLS: "<not counted>"}
    with started(DWELL, "stat", "-e", CALLS, "-x,", "-D1", "-I5", counted(), "threads", 10) as both:
        text = both.stderr.readline() + both.communicate("\n")[1]
    assert sum(int(row[1]) for row in rows(text) if row[1].isdigit()) == 40


def test_repeats_give_the_mean_and_its_error():
    Path("next").write_text("100")
    step = "echo $(($(cat next) + 100)) >next"
    command = ["sh", "-c", f"read n <next; exec {counted()} calls $n"]
    shell = counts(calls("sh", "-c", "true"))[CALLS]
    (row,) = rows(calls("-r", 3, "--pre", step, "--post", "echo >>runs", *command))
    assert float(row[0]) == 300 + shell
    assert row[3] == f"{100 * (100 / 3**0.5) / (300 + shell):.2f}%"
    assert Path("runs").read_text() == "\n" * 3
    assert "'false' failed with status 1" in stat("--pre", "false", "true", status=1)


def test_repeating_for_ever_prints_each_run():
    with started(DWELL, "stat", "-e", FAULTS, "-x,", "-r", 0, "true") as counting:
        assert all(10 < counts(counting.stderr.readline())[FAULTS] < 200 for _ in range(20))
        counting.send_signal(signal.SIGINT)
        counting.communicate()


def test_the_workloads_status_is_passed_on():
    assert "seconds time elapsed" in stat("sh", "-c", "exit 7", status=7)
    assert "sh: Killed" in stat("sh", "-c", "kill -9 $$", status=137)
    assert stat("no-such-program", status=1).startswith("dwell: cannot run no-such-program")
    assert "cannot run record" in stat("--", "record", status=1)


@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c_gives_the_last_partial_interval(whole_group):
    need_recording(CALLS)
    words = ["stat", "record", "-o", "a.data", "-e", CALLS, "-x,", "-I", 900000]
    with started(DWELL, *words, counted(), "threads", 25, start_new_session=True) as counting:
        counting.stdout.readline()
        print(file=counting.stdin, flush=True)
        counting.stdout.readline()
        (os.killpg if whole_group else os.kill)(counting.pid, signal.SIGINT)
        text = counting.stderr.read()
        assert counting.wait() == (130 if whole_group else 0)
    assert [row[1] for row in rows(text)] == ["100"]
    assert stat("report", "-x,", "-i", "a.data") == text


def test_a_json_file_holds_only_json():
    stat("-e", "cs,faults", "-j", "-o", "log", "true")
    lines = Path("log").read_text().splitlines()
    assert [json.loads(line)["event"].split(":")[0] for line in lines] == ["cs", "faults"]


def test_text_files():
    assert stat("-e", "cs", "-x,", "-o", "log", "true") == ""
    stat("-o", "log", "no-such-program", status=1)
    stat("-e", "faults", "-x,", "-o", "log", "--append", "true")
    text = Path("log").read_text()
    assert text.count("# started on ") == 2 and len(counts(text)) == 2
    assert "faults" in dwell("stat", "--log-fd", 1, "true").stdout
    assert "No space left" in stat("-o", "/dev/full", "true", status=1)
    assert stat("--quiet", "true") == ""


def test_a_log_of_intervals_is_replaced_only_by_a_run_that_starts():
    earlier = "earlier\n" * 1000
    Path("log").write_text(earlier)
    words = ["-e", "cs:u", "-x,", "-I", 9000, "-o"]
    stat(*words, "log", "no-such-program", status=1)
    assert Path("log").read_text() == earlier
    stat(*words, "log", "true")
    assert [row[3] for row in rows(Path("log").read_text())] == ["cs:u"]
    assert stat(*words, "/dev/null", "true") == ""


@pytest.mark.parametrize("options", [[], ["--append"]], ids=str)
def test_report_does_not_print_over_its_recording(options):
    printed = stat("record", "true")
    assert "is the recording itself" in stat("report", *options, "-o", "perf.data", status=1)
    assert stat("report") == printed


@pytest.mark.parametrize("words", ["record -e cs,task-clock", "-e cs record -d", "-I 20 record"])
def test_report_prints_what_the_run_printed(words):
    printed = stat(*words.split(), "sleep", 0.05)
    assert stat("report") == printed
    assert file_modes.S_IMODE(os.stat("perf.data").st_mode) == 0o600


def without_metrics(text):
    lines = (line.split("#")[0].split() for line in text.splitlines())
    return [line for line in lines if line and not {"Performance", "user", "sys"} & set(line)]


@pytest.mark.parametrize(
    "options", ["-d", "-I 20", "-e {task-clock,faults},cs", "--per-thread", f"-e {CALLS},cs"]
)
@pytest.mark.parametrize("to_pipe", [False, True])
def test_perf_reads_what_dwell_writes(threads, options, to_pipe):
    need_recording(CALLS if CALLS in options else "cpu-clock")
    target = ["-p", threads.pid] if options == "--per-thread" else []
    output = [] if to_pipe else ["-o", "perf.data"]
    done = dwell("stat", "record", *options.split(), *target, *output, "sleep", 0.05)
    assert bool(done.bytes) == to_pipe and bool(done.stderr) != to_pipe
    source = {"input": done.bytes} if to_pipe else {}
    ours, theirs = (run(tool, "script", **source).stdout for tool in (DWELL, need("perf")))
    assert ours == theirs and readings(ours)
    ours, theirs = (run(tool, "stat", "report", **source).stderr for tool in (DWELL, "perf"))
    assert without_metrics(ours) == without_metrics(theirs)


def test_a_pipe_carries_each_interval_as_it_ends():
    words = ["stat", "-e", "cs", "-I", 20, "record", "cat"]
    with started(DWELL, *words) as counting, started(DWELL, "script", stdin=counting.stdout) as out:
        assert len(readings("".join(out.stdout.readline() for _ in range(4)))) == 3
        counting.stdout.close()
        out.kill()
        assert "cat runs on unwatched" in counting.stderr.readline()
        counting.stdin.close()
        assert counting.wait(60) == 1 and "reader went away" in counting.stderr.read()


def test_a_failed_start_leaves_recordings_alone():
    stat("record", "--quiet", "true")
    stat("record", "true")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert sorted(map(str, before)) == ["perf.data", "perf.data.old"]
    stat("record", "no-such-program", status=1)
    stat("record", "-e", "no-such-event", "true", status=1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_killed_recorder_leaves_its_intervals():
    words = ["stat", "record", "-o", "perf.data", "-e", "task-clock", "-x,", "-I", 10, "cat"]
    with started(DWELL, *words) as counting:
        printed = "".join(counting.stderr.readline() for _ in range(3))
    assert printed in stat("report", "-x,")


def test_more_threads_than_one_record_lists():
    program = """if 1:
        import sys, threading
        threading.stack_size(1 << 16)
        for _ in range(3000):
            threading.Thread(target=threading.Event().wait, daemon=True).start()
        print(flush=True)
        sys.stdin.read()"""
    with started(need("python3"), "-c", program) as process:
        if not process.stdout.readline():
            pytest.skip("3000 threads cannot be started here")
        text = stat("-e", "cs", "-x,", "--per-thread", "-p", process.pid, "true")
    assert len({row[0] for row in rows(text)}) == 3001


def test_only_tables_follow_the_locale(tmp_path):
    if run(
        need("localedef"), "-i", "de_DE", "-f", "UTF-8", tmp_path / "de", status=None
    ).returncode:
        pytest.skip("the sources of locales are not installed")
    # glibc's newlocale() leaks its copy of LOCPATH.
    env = {"LOCPATH": str(tmp_path), "LC_ALL": "de", "ASAN_OPTIONS": "detect_leaks=0"}
    words = ["-e", f"task-clock,{FAULTS}", counted(), "faults", 5000]
    assert re.search(r"\d,\d\d msec.*\n +5\.\d\d\d +faults", stat(*words, env=env))
    assert re.search(r" 5\d\d\d +faults", stat("--no-big-num", *words, env=env))
    assert [len(row) for row in rows(stat("-x,", *words, env=env))] == [7, 7]
    assert all(map(json.loads, stat("-j", *words, env=env).splitlines()))


def test_a_user_who_is_not_root():
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if os.geteuid() or paranoia != 2:
        pytest.skip("it takes root, and kernel.perf_event_paranoid at 2")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        program, workload = shutil.copy(DWELL, folder), shutil.copy(counted(), folder)
        words = [workload, "nobody", program, "stat", "-x,"]
        assert counts(run(*words, workload, "faults", 999).stderr)["page-faults:u"] > 999
        ours, theirs = (
            run(workload, "nobody", tool, "stat", "-x,", "-r2", "-e", "cycles,cs", "true").stderr
            for tool in (program, need("perf"))
        )
        assert list(counts(ours)) == list(counts(theirs)) == ["cycles:u", "cs:u"]
        assert "perf_event_paranoid" in run(*words, "-e", "cs:k", "true", status=1).stderr


@pytest.mark.parametrize(
    "words, message",
    [
        ("-A", "needs -a or -C"),
        ("--per-thread", "needs -p or -t"),
        ("-r 2 -I 10", "exclude each other"),
        ("-r 2 record", "holds one run"),
        ("--table", "needs -r"),
        ("--summary", "need -I"),
        ("-n -d", "counts nothing"),
        ("-x, -j", "exclude each other"),
        ("--append", "needs a text file"),
        ("--log-fd 99", "Bad file descriptor"),
        ("--all-user --all-kernel", "exclude each other"),
        ("--no-such-flag", "no option --no-such-flag"),
        ("-e task-clok", "task-clock"),
    ],
)
def test_refusals(words, message):
    assert message in stat(*words.split(), "touch", "ran", status=1)
    assert not list(Path().iterdir())
