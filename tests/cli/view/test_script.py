"""script, evlist and buildid-list print what perf prints."""

import random
import re
import struct

import pytest
from harness import Lab, dwell, need, public, run
from perfdata import ADDR, CONTEXT_USER, RAW, USUAL, Recording
from report_data import Stacks

BRANCH_STACK, REGS_USER, WEIGHT_STRUCT, DATA_SRC = 1 << 11, 1 << 12, 1 << 24, 1 << 15
PHYS_ADDR, DATA_PAGE_SIZE, CODE_PAGE_SIZE = 1 << 19, 1 << 22, 1 << 23


def without_extra_names(text):
    """dwell names PLT entries and vDSO code that perf cannot, and its tip names itself."""
    text = re.sub(r"\S*@plt\S*|\S+(?= \(\[vdso\]\))", "?", text)
    return text.replace("'dwell evlist", "'perf evlist")


def assert_same_as_perf(*words):
    theirs = without_extra_names(run(need("perf"), *words, "-f").stdout)
    assert theirs
    assert without_extra_names(dwell(*words).stdout) == theirs


@pytest.mark.parametrize(
    "name",
    [
        *(f"amd64/{name}" for name in ["cpu-clock", "fp", "family-fp", "group", "compressed"]),
        *(f"amd64/{name}" for name in ["pipe", "pipe-tracepoints", "threads", "templates"]),
        *(f"amd64/{name}" for name in ["sched-stat", "sched-syscalls", "kmem-slab"]),
        "arm64/cycles-fp",
        "s390x/fp",
    ],
)
def test_default_output_is_the_guests(name):
    lab = Lab(name)
    ours = without_extra_names(lab.dwell("script").stdout)
    assert ours == without_extra_names(lab.expected("script.stdout"))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fp", "-F ip"),
        ("fp", "-F pid,tid,ip,sym,dso -G"),
        ("fp", "-F -period,-dso"),
        ("fp", "-F +pid,+misc --show-mmap-events --show-task-events"),
        ("fp", "-F hw:comm -F sw:time,period"),
        ("fp", "-F ip,sym,srcline --dsos burn -G"),
        ("fp", "-F ip,sym,srcline --dsos burn -G --full-source-path"),
        ("fp", "--reltime"),
        ("fp", "--deltatime --ns"),
        ("fp", "--max-stack 3"),
        ("fp", "--time 10%/2"),
        ("fp", "--time 0%-10%,50%-60%"),
        ("fp", "--time 18.9,19"),
        ("fp", "--time ,19"),
        ("fp", "--comms burn"),
        ("fp", "--dsos ld-linux-x86-64.so.2,burn"),
        ("fp", "-S recurse,own_work"),
        ("fp", "--header"),
        ("fp", "--show-round-events"),
        ("family-fp", "--tid 291,293"),
        ("family-fp", "--pid 293"),
        ("pipe", "--header"),
        ("page-faults", "--header-only -I"),
        ("page-faults", "-F tod,addr,data_src --ns"),
        ("group", "--header-only"),
        ("threads", "--header-only"),
        ("compressed", "--header-only"),
        ("templates", "--no-demangle -G"),
        ("switch-events", "--show-switch-events -F +misc"),
        ("switch-events-task", "--show-switch-events"),
        ("sched-stat", "-F +pid"),
        ("sched-stat", "-F -trace"),
        ("sched-stat", "-F +ip,+sym,+period"),
        ("sched-stat", "-F trace:time,cpu,trace"),
        ("sched-stat", "-C 1 --show-task-events"),
        ("sched-stat", "--deltatime --comm sleeper"),
        ("lost", "--show-lost-events"),
    ],
)
def test_options_act_as_perfs(name, options):
    assert_same_as_perf("script", *Lab(f"amd64/{name}").options, *options.split())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("perf_data_converter/perf.data.branch-4.14", "-F brstack"),
        ("perf_data_converter/perf.data.branch-4.14", "-F brstacksym,dso"),
        ("perf_data_converter/perf.data.branch-4.14", "-F +flags"),
        ("perf_data_converter/perf.data.weight_struct", ""),
        ("perf_data_converter/perf.data.hybrid_topology", "--header-only -I"),
        ("perf_data_converter/perf.data.ctx_switch_namespaces-4.14", "--show-namespace-events"),
        ("perf_data_converter/perf.data.i686-3.4", ""),
        ("perf_data_converter/perf.data.armv7-3.4", "-F comm,tid,time,period,event,ip"),
        ("perfparser/vector_static_gcc.perf.data.zstd", "-G --show-cgroup-events"),
        ("damo/perf.data", "--show-bpf-events"),
    ],
)
def test_other_machines_files_print_as_in_perf(name, options, tmp_path):
    assert_same_as_perf("script", "-i", public(name), "--symfs", tmp_path, *options.split())


def test_memory_fields_print_as_in_perf(tmp_path):
    bits = WEIGHT_STRUCT | DATA_SRC | PHYS_ADDR | DATA_PAGE_SIZE | CODE_PAGE_SIZE
    chance, recording = random.Random(1), Recording()
    event = recording.event("mem", USUAL | ADDR | bits, type=4)
    for time in range(1, 400):
        outcome = chance.choice([0, 2, 4])
        level = (1 << chance.choice([3, 4, 5, 6, 12]) | outcome) << 5
        parts = [
            1 << chance.randrange(5) | chance.randrange(3) << 24 | chance.randrange(8) << 40,
            (1 << chance.randrange(3, 14) | outcome) << 5,
            level | chance.randrange(16) << 33 | chance.randrange(2) << 37,
            level | chance.randrange(1, 5) << 33 | 1 << 37 | chance.randrange(5) << 43,
            (chance.getrandbits(5) & chance.choice([7, 28])) << 19 | chance.randrange(4) << 38,
            (chance.getrandbits(4) << 3 | outcome) << 26,
        ]
        source = parts[time % len(parts)]  # one at a time, as perf cuts a long description short
        sizes = chance.choices([0, 4096, 2**21, 2**30], k=2)
        tail = struct.pack("<5Q", chance.getrandbits(64), source, time, *sizes)
        recording.sample(event, time, addr=time, tail=tail)
    assert_same_as_perf("script", "-i", recording.file(tmp_path / "perf.data"))


@pytest.mark.parametrize("fields", ["uregs", "brstack", "brstackoff,dso", "brstacksym"])
def test_registers_and_branches_print_as_in_perf(fields, tmp_path):
    chance, recording = random.Random(2), Recording()
    event = recording.event(sample_type=USUAL | BRANCH_STACK | REGS_USER, user_registers=0x10181)
    recording.mmap(1, 1, 0x1000, 0x1000, "/no/file", offset=0x5000)
    for time in range(2, 60):
        flags = chance.getrandbits(20) | chance.randrange(15) << 20
        recording.sample(
            event, time, tail=struct.pack("<9Q", 1, 0x1010, 0x9000, flags, 2, *range(4))
        )
    assert_same_as_perf("script", "-i", recording.file(tmp_path / "perf.data"), "-F", fields)


def test_bpf_output_and_text_pokes_print_as_in_perf(tmp_path):
    recording = Recording()
    event = recording.event("bpf-output", USUAL | RAW, config=10)
    for time, payload in enumerate([b"hello world\0", b"\1\2\3\4"], 1):
        head = struct.pack("<QQiiQIIQ", event.id, 0xF0, 1, 1, time, 0, 0, 1)
        recording.record(9, head + struct.pack("<I", len(payload)) + payload, 2)
    recording.side(20, struct.pack("<QHH", 0xF0, 2, 18) + bytes(range(20)), 3, 1)
    path = recording.file(tmp_path / "perf.data")
    assert_same_as_perf("script", "-i", path, "--show-text-poke-events")


def test_a_stray_marker_costs_no_frame_before_it(tmp_path):
    stacks = Stacks(tmp_path)
    leaf, caller, stray = (stacks.address(name) for name in ("leaf", "caller", "stray"))
    stacks.add("leaf", chain=[CONTEXT_USER, leaf, caller + 8, 2**64 - 152, stray + 8])
    text = dwell("script", "-i", stacks.save(), "--symfs", tmp_path, "-F", "ip,sym").stdout
    assert text.split()[1::2] == ["leaf", "caller", "[unknown]"]


def test_srccode_shows_each_line_once(tmp_path):
    source, program = tmp_path / "a.c", tmp_path / "a"
    source.write_text("int main(void)\n{\treturn 0; } /* \033 */\n")
    run(need("cc"), "-g", "-no-pie", source, "-o", program)
    main = int(re.search(r"(\w+) T main", run("nm", program).stdout)[1], 16)
    recording = Recording()
    event = recording.event()
    recording.mmap(1, 1, 0x400000, 0x2000, program)
    recording.sample(event, 2, ip=main)
    recording.sample(event, 3, ip=main)
    done = dwell("script", "-i", recording.file(tmp_path / "perf.data"), "-F", "ip,srccode")
    address = f" {main:16x}"
    assert done.stdout.splitlines() == [address, "|2        {\treturn 0; } /* \\x1b */", address]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\n\n", b" \t\n "])
def test_a_list_file_works_however_it_was_saved(start, newline, tmp_path):
    lab, path = Lab("amd64/fp"), tmp_path / "symbols"
    path.write_bytes(start + newline.join([b"recurse", b"own_work", b""]))
    wanted = lab.dwell("script", "-S", "recurse,own_work").stdout
    assert wanted and lab.dwell("script", "-S", f"file://{path}").stdout == wanted


def test_an_empty_list_file_is_refused(tmp_path):
    (tmp_path / "names").write_text("\n")
    done = Lab("amd64/fp").dwell("script", "-S", f"file://{tmp_path}/names", status=1)
    assert "lists nothing" in done.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-F nope", "there is no field 'nope'"),
        ("-F insn", "instruction decoder"),
        ("-F odd:ip", "no event type 'odd'"),
        ("-F ip,+sym", "either names every field"),
        ("-F addr", "not have ADDR attribute set. Cannot print 'addr' field. Record with -d"),
        ("-F symoff", "needs sym"),
        ("-F tod", "wall-clock reference"),
        ("-C 0", "which CPU"),
        ("--pid one", "'one' is not a valid number"),
        ("--time 9,3", "'9,3' is not START,STOP"),
        ("--time 60%/2", "is not START,STOP"),
        ("--reltime --deltatime", "exclude each other"),
        ("--addr-range 8", "needs addresses"),
        ("--dlarg x", "needs --dlfilter"),
        ("--switch-on nope", "has no event 'nope'"),
        ("--max-stack", "--max-stack"),
        ("--jobs 1000", "cannot be more than"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, words):
    lab = Lab("amd64/fp")
    assert words in dwell("script", *lab.options, *options.split(), status=1).stderr


@pytest.mark.parametrize("name", ["group", "sched-stat"])
@pytest.mark.parametrize("options", ["", "-v", "-F", "-g", "--trace-fields", "-F --trace-fields"])
def test_evlist(name, options):
    assert_same_as_perf("evlist", "-i", Lab(f"amd64/{name}").data, *options.split())


@pytest.mark.parametrize("options", [[], ["--with-hits"]])
def test_buildid_list(options):
    assert_same_as_perf("buildid-list", "-i", Lab("amd64/fp").data, *options)


def test_buildid_list_finds_the_ids_in_mappings(tmp_path):
    recording = Recording()
    event = recording.event()
    recording.mmap(1, 1, 0x1000, 0x1000, "/no/file", build_id=bytes(range(1, 21)))
    recording.sample(event, 2)
    done = dwell("buildid-list", "-i", recording.file(tmp_path / "perf.data"))
    assert done.stdout == f"{bytes(range(1, 21)).hex()} /no/file\n"
