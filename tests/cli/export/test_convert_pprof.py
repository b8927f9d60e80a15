"""--to-pprof, as `go tool pprof` reads it."""

import re

import pytest
from conversions import Profile, convert, pprof, reported, tie_to_wall_clock
from harness import Lab, run
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording
from report_data import SECOND, Stacks
from symbol_cases import build

BASE = 0x5500_0000_0000
SOURCE = """volatile int total;
__attribute__((noinline)) void leaf(void) { total++; }
static inline __attribute__((always_inline)) void wrapper(void) {
    leaf();
}
int main(void) {
    wrapper();
    return total;
}
"""


def profile(source, *words):
    return Profile(convert("pprof", source, *words).target)


def test_stacks_labels_and_times(tmp_path):
    recording = tie_to_wall_clock(Stacks(tmp_path), 1_700_000_000 * SECOND, 1)
    recording.add("main read", period=30)
    recording.add("main read", period=20)
    recording.comm(recording.now + 1, recording.pid, b"w\xff", tid=78)
    recording.add("main write", period=10, tid=78)
    found = profile(recording.save(), "--symfs", tmp_path)
    assert found.columns == ["samples/count", "cpu/nanoseconds[dflt]"]
    assert found.stacks() == {"main read": 50, "main write": 10}
    assert [(sample.values, sample.labels) for sample in found.samples] == [
        ([2, 50], {"event": "cpu-clock", "thread": "app", "pid": "77", "tid": "77"}),
        ([1, 10], {"event": "cpu-clock", "thread": "w\\xff", "pid": "77", "tid": "78"}),
    ]
    assert "PeriodType: cpu nanoseconds\nPeriod: 20\n" in found.text
    assert re.search(r"Time: 2023-11-1\d \d\d:\d\d:20 ", found.text)


@pytest.mark.parametrize("times", ["20,40", "20,30 50,60"])
def test_a_profile_of_some_times_starts_with_the_first(tmp_path, times):
    recording = tie_to_wall_clock(Recording(), 1_700_000_000 * SECOND, 0)
    event = recording.event()
    for second in (1, 25, 100):
        recording.sample(event, second * SECOND)
    text = profile(recording, "--time", times).text
    assert re.search(r"Time: 2023-11-1\d \d\d:\d\d:40 .*\nDuration: 20s", text)


def test_events_have_columns_of_their_own():
    recording = Recording()
    for period, name in enumerate(["cycles:u", "cycles/u", "unused", "samples"], 5):
        event = recording.event(name, type=0)
        if name != "unused":
            recording.sample(event, period, period=period)
    found = profile(recording)
    names = [column.split("/")[0] for column in found.columns]
    assert len(set(names)) == 6 and names[:2] == ["cycles_u_samples", "cycles_u"]
    assert found.totals() == [1, 5, 1, 6, 1, 8]


@pytest.fixture
def inlined(tmp_path):
    """A sample in leaf(), whose recorded chain returns to the line after an inlined call."""
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the sample is made for x86-64")
    program = build(tmp_path / "program", source=SOURCE)
    listing = run("objdump", "-d", program.path).stdout
    after_call = int(re.search(r"call.*<leaf>\n +(\w+):", listing)[1], 16)
    chain = [BASE + program.offset(place) for place in ("leaf", after_call)]
    recording = Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    code = program.offset("leaf") & -4096
    recording.mmap(1, 1, BASE + code, 4096, program.path, code, program.id)
    recording.sample(event, 2, ip=chain[0], chain=[CONTEXT_USER, *chain])
    return program, recording


def places(found):
    return [[(name, int(line)) for name, _, line in lines] for lines in found.samples[0].locations]


def test_inlines_lines_and_build_ids_outlive_the_binary(inlined):
    program, recording = inlined
    target = convert("pprof", recording).target
    program.path.unlink()
    found = Profile(target)
    assert places(found) == [[("leaf", 2)], [("wrapper", 4), ("main", 7)]]
    assert found.samples[0].locations[0][0][1].endswith("<stdin>")
    assert found.mappings[0].endswith(f"{program.path} {program.id.hex()} [FN][FL][LN][IN]")
    top = pprof("-top", target)
    assert "wrapper (inline)" in top.stdout and not top.stderr


def test_no_inline_keeps_the_host_alone(inlined):
    assert places(profile(inlined[1], "--no-inline")) == [[("leaf", 2)], [("main", 7)]]


def test_pprof_can_name_later_what_dwell_could_not(inlined):
    program, recording = inlined
    hidden = program.path.rename(program.path.with_name("hidden"))
    target = convert("pprof", recording).target
    assert "[program]" in pprof("-top", "-symbolize=none", target).stdout
    hidden.rename(program.path)
    assert re.search(r"100% .* leaf$", pprof("-top", target).stdout, re.M)


def test_unwound_stacks_are_those_of_report():
    lab = Lab("amd64/dwarf")
    wanted = {}
    for line in lab.dwell("report", "--folded").stdout.splitlines():
        stack, weight = line.rsplit(" ", 1)
        named = " ".join(n for n in stack.split(";")[1:] if not re.match(r"\[.*\.", n))
        wanted[named] = wanted.get(named, 0) + int(weight)
    assert any("main" in stack for stack in wanted)
    assert profile(lab.options).stacks() == wanted


@pytest.mark.parametrize(
    ("name", "weight", "column", "label"),
    [
        ("amd64/fp", "samples", "cpu_clock/count", "event"),
        ("amd64/trace", "syscall-time", "syscall_time/nanoseconds", "syscall"),
        ("amd64/sched-stat", "off-cpu", "off_cpu/nanoseconds", "state"),
        ("amd64/switch-events", "wall", "wall/nanoseconds", "state"),
        ("amd64/kmem-slab", "alloc-bytes", "alloc_bytes/bytes", "call_site"),
        ("amd64/kmem-slab", "live-bytes", "live_bytes/bytes", "call_site"),
        ("amd64/kmem-slab", "field:bytes_req", "kmem_kmalloc_bytes_req/count", "event"),
    ],
)
def test_every_weight_has_the_total_of_report(name, weight, column, label):
    lab = Lab(name)
    found = profile(lab.options, "--weight", weight)
    assert found.columns[1] == f"{column}[dflt]"
    assert sum(found.totals()[1::2]) == reported(lab.options, weight).total() > 0
    assert any(label in sample.labels for sample in found.samples)


def test_no_samples_make_an_empty_profile():
    recording = Recording()
    recording.event()
    assert profile(recording).totals() == [0, 0]


def test_a_total_that_pprof_would_read_as_negative_is_refused():
    recording = Recording()
    recording.sample(recording.event(), 1, period=2**63)
    assert "63 bits" in convert("pprof", recording, status=1).stderr
