"""The bundled scripts, the starter scripts, and how a script is named."""

import re
import subprocess

import pytest
from counterdata import BY_CPU, Counters
from harness import DWELL, Lab, dwell, need_recording, run
from perfdata import SWITCH, Recording
from recording import running
from script_cases import Ticks, fixture, futex_waits, needs_language, write

pytestmark = [needs_language("python"), needs_language("perl")]

CPI = re.compile(r" +[\d.]+: cpu (-?\d+), thread -1 -> cpi ([\d.]+) \((\d+)/(\d+)\)")


@pytest.mark.parametrize("name, cpu", [("stat-cpi", 0), ("stat-cpi-all", -1), ("stat-cpi-pipe", 0)])
def test_the_labs_arm64_machine_has_a_cpi_of_4(name, cpu):
    data = Lab(f"arm64/{name}").data
    lines = dwell("script", "-s", "stat-cpi.py", "-i", data).stdout.splitlines()
    rows = [CPI.fullmatch(line).groups() for line in lines]
    assert {int(row[0]) for row in rows} == {cpu}
    busy = [float(row[1]) for row in rows if int(row[3]) > 10**6]
    assert busy and busy == pytest.approx([4] * len(busy), rel=0.01)


def test_cpi_is_printed_as_each_interval_arrives():
    data = Counters(["cycles:u", "instructions:u"]).begin([0], mode=BY_CPU, interval=1000)
    words = [DWELL, "script", "-s", "stat-cpi.py"]
    with running(*words, stdin=subprocess.PIPE, text=False) as child:
        sent = 0
        for second in (1, 2, 3):
            data.reading(data.events[0], 300 * second, 1000 * second, cpu=0)
            data.reading(data.events[1], 400 * second, 1000 * second, cpu=0)
            data.end_round(second * 10**9)
            sent += child.stdin.write(data.pipe()[sent:])
            child.stdin.flush()
            line = f"{second:15f}: cpu 0, thread -1 -> cpi 0.750000 (300/400)\n"
            assert child.stdout.readline().decode() == line


def test_stat_record_streams_into_a_script():
    need_recording()
    stat = [DWELL, "stat", "-e", "task-clock", "-I", 50, "record", "--", "sleep", 600]
    with (
        running(*stat, text=False) as counting,
        running(DWELL, "script", "-s", "stat-cpi", stdin=counting.stdout) as child,
    ):
        for _ in range(2):
            assert child.stdout.readline().endswith("-> no cpi: cycles not recorded\n")


def test_cpi_says_which_counter_the_machine_lacks():
    need_recording()
    counts = dwell("stat", "-x,", "-e", "cycles:u,instructions:u", "record", "--", "true")
    told = dwell("stat", "report", "-i", "-", input=counts.bytes).stderr
    lines = dwell("script", "-s", "stat-cpi.py", input=counts.bytes).stdout
    assert ("no cpi: cycles not supported" in lines) == ("not supported" in told)
    assert ("-> cpi " in lines) != ("<not " in told)


def test_system_call_counts():
    lab = Lab("arm64/trace")
    lines = lab.dwell("script", "-s", "syscall-counts").stdout.splitlines()[1:]
    counts = {name: int(count) for count, name in map(str.split, lines)}
    assert (counts["write"], counts["mkdirat"], counts["999"]) == (5, 1, 1)
    assert list(counts.values()) == sorted(counts.values(), reverse=True)
    done = dwell("script", "-i", lab.data, "-s", "syscall-counts", "nobody", status=1)
    assert "no system calls" in done.stderr


def test_failed_calls():
    lines = Lab("amd64/trace").dwell("script", "-s", "failed-syscalls.py").stdout.splitlines()
    rows = [line.split()[:3] for line in lines]
    assert ["2", "close", "EBADF"] in rows and ["1", "999", "ENOSYS"] in rows
    assert not [row for row in rows if row[1] == "write"]


@pytest.mark.parametrize("name", ["sched-stat", "sched-stat-injected"])
def test_sleep_time_by_stack(name):
    lines = Lab(f"amd64/{name}").dwell("script", "-s", "sleep-time.py").stdout.splitlines()
    for path, least, most in [("slow_path", 100, 105), ("fast_path", 10, 20)]:
        assert least <= sum(float(line.split()[0]) for line in lines if path in line) <= most
    sleeper = sum(float(line.split()[0]) for line in lines if " sleeper;" in line)
    assert 140 <= sleeper <= 160


def test_sleep_time_of_one_process_ends_at_its_switch_records(tmp_path):
    data = Recording()
    fields = [(f"long {name}", 8, 1) for name in ("prev_pid", "prev_state", "next_pid")]
    switch = data.tracepoint("sched:sched_switch", fields, '""')
    data.comm(1, 1, "napper")
    for start, state, length in [(10, 1, 3), (20, 256, 5), (30, 2, 4)]:
        data.sample(switch, start * 10**6, fields=data.pack("3q", 1, state, 0))
        data.side(SWITCH, b"", (start + length) * 10**6, 1)
    done = dwell("script", "-i", data.file(tmp_path / "d"), "-s", "sleep-time")
    assert done.stdout.split() == ["7.000", "ms", "napper"]


def test_futex_contention(tmp_path):
    data = futex_waits().file(tmp_path / "futex.data")
    lines = dwell("script", "-i", data, "-s", "futex-contention.py").stdout.splitlines()
    rows = [line.split() for line in lines[1:]]
    assert rows == [["8.000", "6.000", "2", "1", "0xa0"], ["1.000", "1.000", "1", "1", "0xb0"]]


def test_event_totals(tmp_path):
    done = dwell("script", "-i", Ticks(3).file(tmp_path / "d"), "-s", "event-totals")
    assert done.stdout.split()[3:] == ["3", "303", "demo::tick"]


@pytest.mark.parametrize(
    "name", ["syscall-counts", "failed-syscalls", "sleep-time", "futex-contention"]
)
def test_on_the_wrong_recording_a_script_says_what_to_record(name):
    done = dwell("script", "-i", fixture("kmalloc"), "-s", name, status=1)
    assert "record them with" in done.stderr


def test_the_list():
    lines = dwell("script", "-l").stdout.splitlines()
    assert dwell("script", "--list").stdout.splitlines() == lines
    described = dict(line.split(None, 1) for line in lines[1:])
    assert described["stat-cpi.py"].startswith("Cycles per instruction")
    assert described["event-totals.pl"].startswith("Samples and") and len(described) == 6
    assert ".pl" in dwell("script", "-s", "lang").stdout


def generated(folder, language, data, *words, **options):
    done = dwell("script", "-i", data, "-g", language, *words, cwd=folder, **options)
    return done, folder / f"perf-script.{'pl' if language == 'perl' else 'py'}"


@pytest.mark.parametrize("language", ["python", "perl"])
@pytest.mark.parametrize(
    "recording, shown",
    [
        ("amd64/sched-stat-task", r"sched(__|::)sched_switch prev_comm=sleeper .* prev_state=S "),
        ("amd64/kmem-slab", r"kmem(__|::)kmalloc .* gfp_flags=__GFP_IO \| __GFP_FS"),
        ("amd64/fp", r"^burn .* cpu-clock \w+\n\t\w+ \w+$"),
        ("amd64/stat-pipe", r"thread -1: task_clock=\d+\n.*\n\d+: end of interval"),
    ],
)
def test_a_starter_script_runs(tmp_path, language, recording, shown):
    lab = Lab(recording)
    done, script = generated(tmp_path, language, lab.data)
    assert done.stderr == f"generated {language.title()} script: {script.name}\n"
    done = lab.dwell("script", "-s", script)
    assert re.search(shown, done.stdout, re.M) and done.stdout.endswith("in trace_end\n")
    assert script.name not in done.stderr


@pytest.mark.parametrize("language", ["python", "perl"])
def test_a_starter_script_takes_any_names(tmp_path, language):
    data = Recording()
    names = ["from", "context", "from_", "print_sample", "_", "a", "perf_sample_dict"]
    for name in ["9p-x:a\"b'{c}", "9p-x:a\"b'{c}"]:
        event = data.tracepoint(name, [(f"char {field}", 1, 0) for field in names], '""')
        data.sample(event, 1, fields=bytes(range(7)))
    path = data.file(tmp_path / "d")
    _, script = generated(tmp_path, language, path)
    done = dwell("script", "-q", "-i", path, "-s", script)
    assert done.stdout.count(" ".join(f"{name}={i}" for i, name in enumerate(names))) == 2
    assert done.stderr == ""


def test_a_starter_script_does_not_replace_an_edited_one(tmp_path):
    data = fixture("kmalloc")
    _, script = generated(tmp_path, "py", data)
    generated(tmp_path, "py", data)
    script.write_text("mine")
    assert "--force" in generated(tmp_path, "py", data, status=1)[0].stderr
    assert script.read_text() == "mine"
    dwell("script", "-i", data, "--gen-script=Python", "-f", cwd=tmp_path)
    assert "kmem__kmalloc" in script.read_text()


def test_a_language_can_be_named_and_a_file_here_comes_before_a_bundled_one(tmp_path):
    (tmp_path / "plain").write_text("print(1 + 1)")
    (tmp_path / "stat-cpi.py").write_text("print('mine')")
    for script, output in [("perl:plain", "2"), ("Python:plain", "2\n"), ("stat-cpi.py", "mine\n")]:
        done = dwell("script", "-q", "-i", fixture("futex"), "--script", script, cwd=tmp_path)
        assert done.stdout == output


@pytest.mark.parametrize(
    "words, told",
    [
        ("-s nothing.py", "there is no script 'nothing.py'"),
        ("-s ./nothing.py", "No such file"),
        ("-s /dev/null", "neither .py nor .pl"),
        ("-s stat-cpi -F comm", "--fields"),
        ("-s stat-cpi --ns", "--ns"),
        ("-s stat-cpi -l", "exclude each other"),
        ("-g ruby", "python or perl"),
        ("stat-cpi", "does not say what to record"),
    ],
)
def test_refusals(words, told):
    assert told in dwell("script", "-i", fixture("futex"), *words.split(), status=1).stderr


def test_the_source_line_of_a_sample(tmp_path):
    source, program = tmp_path / "one.c", tmp_path / "one"
    source.write_text("\nint main(void) { return 0; }\n")
    run("cc", "-g", "-pie", "-fPIE", source, "-o", program)
    address = int(re.search(r"(\w+) T main", run("nm", program).stdout)[1], 16)
    data = Recording()
    data.event()
    data.mmap(1, 1, 0x100000, 0x10000, program)
    data.sample(data.events[0], 2, ip=0x100000 + address)
    text = """
        from perf_trace_context import *
        def process_event(event): print(perf_sample_srccode(perf_script_context))
    """
    done = dwell("script", "-i", data.file(tmp_path / "d"), "-s", write(tmp_path, text, "py"))
    assert done.stdout == f"{(str(source), 2, 'int main(void) { return 0; }')}\n"
