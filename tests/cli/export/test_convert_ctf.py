"""--to-ctf, as babeltrace 1.5 and babeltrace2 read it, and as Trace Compass needs it."""

import os
import random
import re
import resource
import struct
import time
from collections import Counter

import pytest
from conversions import (
    PACKET,
    convert,
    ctf_events,
    ctf_losses,
    ctf_packets,
    ctf_text,
    every_kind_of_field,
    tie_to_wall_clock,
)
from counterdata import Counters
from harness import ROOT, Lab, dwell, need, need_recording, public, run
from perfdata import CALLCHAIN, CONTEXT_KERNEL, IP, RAW, TID, TIME, USUAL, Recording
from report_data import Stacks

READERS = ["babeltrace2", "babeltrace"]
SECOND = 10**9
LOST_SAMPLES, CALLCHAIN_DEFERRED = 13, 22
COMPARED = ["amd64/cpu-clock", "amd64/fp", "amd64/trace", "amd64/sched-syscalls"]


def ctf(source, *words, **options):
    return convert("ctf", source, *words, **options).target


def plain(*times, **more):
    recording = Recording()
    event = recording.event()
    for at in times:
        recording.sample(event, at, **more)
    return recording


def payload(event):
    return event.fields.partition("common_pid = 1, ")[2]


def declarations(metadata):
    """The environment, and each event's name and fields, without the choices of layout."""
    text = re.sub(r" (align|encoding|byte_order) = \w+;|\} align\(\d+\)", "", metadata)
    return re.findall(r"^(?:env|event) \{.*?^\};", text, re.M | re.S)


@pytest.mark.parametrize("name", COMPARED)
def test_names_types_and_environment_are_perfs(name):
    lab = Lab(name)
    ours = declarations((ctf(lab.data) / "metadata").read_text())
    theirs = declarations(lab.expected("ctf-metadata.txt"))
    assert len(ours) == len(theirs) > 1
    for our, their in zip(ours, theirs, strict=True):
        assert our == their or re.sub(r".* perf_period;\n", "", our) == their


@pytest.mark.parametrize("name", COMPARED[:3])
def test_both_readers_show_what_perf_wrote(name):
    lab = Lab(name)
    trace = ctf(lab.data)
    assert run(need("babeltrace2"), "--clock-gmt", trace).stdout == lab.expected(
        "ctf-babeltrace2.txt"
    )
    assert ctf_events(trace, reader="babeltrace") == ctf_events(trace)


@pytest.mark.parametrize(
    "name", ["lab", "perf_data_converter/perf.data.callgraph-3.8"], ids=["lab", "public"]
)
def test_all_is_as_in_perf(name, tmp_path):
    data = Lab("amd64/family-fp").data if name == "lab" else public(name)
    theirs = run(need("perf"), "data", "convert", "-f", "-i", data, "--all", "--to-ctf", tmp_path)
    ours = convert("ctf", data, "--all")
    assert sorted(ctf_events(ours.target)) == sorted(ctf_events(tmp_path))
    counts = re.compile(r"MB \((\d+ samples, \d+ non-samples)\) \]")
    assert counts.search(ours.stderr)[1] == counts.search(theirs.stderr)[1]


def test_a_late_record_keeps_its_own_time():
    lab = Lab("s390x/sched-syscalls")
    recorded = lab.dwell("script", "-F", "cpu,time", "--ns").stdout
    wanted = [(int(s + n), int(c)) for c, s, n in re.findall(r"\[(\d+)\] +(\d+)\.(\d+)", recorded)]
    assert wanted != sorted(wanted)
    trace = ctf(lab.data)
    assert sorted((event.time, event.cpu) for event in ctf_events(trace)) == sorted(wanted)

    def timeless(text):
        return sorted(line.partition(") ")[2] for line in text.splitlines())

    assert timeless(run("babeltrace2", trace).stdout) == timeless(
        lab.expected("ctf-babeltrace2.txt")
    )


def test_a_record_that_is_late_on_its_cpu_keeps_its_time():
    recording = plain()
    for at in (100, 200, 300, 50, 40, 60, 2**64 - 2**32):
        recording.sample(recording.events[0], at)
        recording.round()
    done = convert("ctf", recording)
    events = ctf_events(done.target)
    assert [event.time for event in events] == [40, 50, 60, 100, 200, 300, 300]
    assert {event.cpu for event in events} == {0}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("order", "<>")
def test_every_kind_of_field(order, reader):
    (event,) = ctf_events(ctf(every_kind_of_field(order)), reader=reader)
    assert payload(event) == (
        "tiny = -2, flag = 1, small = -300, plain = 4294967295, huge = 18446744073709551615, "
        "least = -9223372036854775808, pointer = 0xFFFF000000000000, word = 0xFF, "
        'full = "abcd", address = [ [0] = 10, [1] = 0, [2] = 0, [3] = 1 ], '
        'pair = [ [0] = -1, [1] = 2 ], path = "/a\\xff", counts_len = 2, '
        'counts = [ [0] = 7, [1] = 8 ], near = "hi", rest = "end"'
    )


@pytest.mark.parametrize("reader", READERS)
def test_reserved_and_repeated_names(reader):
    recording = Recording()
    names = ["event", "_event", "perf_ip", "x", "x", "x_dupl_1", "3d", "__nr", "stream"]
    event = recording.tracepoint("test:names", [(f"int {name}", 4, 1) for name in names], '""')
    event.name = 'a "name"\\\n'
    recording.features[3] = recording.string(b'host"; }\xff')
    recording.sample(event, 1, fields=struct.pack("9i", *range(9)))
    text = ctf_text(ctf(recording), reader=reader).stdout
    assert text.partition("common_pid = 1, ")[2] == (
        "event = 0, event_dupl_1 = 1, perf_ip_dupl_1 = 2, x = 3, x_dupl_1 = 4, "
        "x_dupl_1_dupl_1 = 5, 3d = 6, _nr = 7, stream = 8 }\n"
    )
    assert 'a "name"\\\\n: ' in text


@pytest.mark.parametrize("reader", READERS)
def test_every_tracepoint_of_a_kernel(reader):
    corpus = run("zstd", "-dc", ROOT / "tests/unit/data/formats-amd64.txt.zst").stdout
    formats = re.findall(r"^name: (\S+)\nID: (\d+)\n(format:\n.*?\n)print fmt", corpus, re.M | re.S)
    chance, recording = random.Random(1), Recording()
    for number, (name, _, fields) in enumerate(formats, 1):
        text = f'name: {name}\nID: {number}\n{fields}print fmt: ""\n'
        event = recording.event(f"all:{name}", USUAL | RAW, type=2, config=number, format=text)
        recording.sample(event, number, fields=bytes(chance.choices([0, 0, 9, 40, 200], k=120)))
    events = ctf_events(ctf(recording), reader=reader)
    assert [event.name for event in events] == [f"all:{name}" for name, *_ in formats]
    assert len(events) > 1000


def test_a_short_payload_reads_as_zeros():
    recording = Recording()
    fields = [("int first", 4, 1), ("u32 list[2]", 8, 0), ("__data_loc char[] text", 4, 0)]
    recording.sample(recording.tracepoint("test:short", fields, '""'), 1, fields=b"\1\0\0\0")
    (event,) = ctf_events(ctf(recording))
    assert payload(event) == 'first = 1, list = [ [0] = 0, [1] = 0 ], text = ""'


def test_what_no_recording_can_hold_is_refused():
    recording = Recording()
    recording.tracepoint("test:vast", [("u8 all[4000000000]", 4000000000, 0)], '""')
    assert "would not fit in a record" in convert("ctf", recording, status=1).stderr
    assert "CPU 2000000000" in convert("ctf", plain(1, cpu=2000000000), status=1).stderr


def test_a_payload_with_no_format_is_raw_words():
    recording = Recording()
    event = recording.event("bpf-output", USUAL | RAW, config=10)
    recording.sample(event, 1, fields=struct.pack("I", 0xABC))
    assert ctf_events(ctf(recording))[0].fields.endswith(
        "raw_len = 3, raw_data = [ [0] = 0xA, [1] = 0x1, [2] = 0xABC ]"
    )


def test_memory_fields_and_a_period_that_was_not_sampled():
    weight, data_source, transaction = 1 << 14, 1 << 15, 1 << 17
    recording = Recording()
    event = recording.event(sample_type=IP | TID | TIME | weight | data_source | transaction)
    recording.sample(event, 1, tail=struct.pack("3Q", 11, 12, 13))
    assert ctf_events(ctf(recording))[0].fields == (
        "perf_ip = 0x1000, perf_tid = 1, perf_pid = 1, perf_period = 1, perf_weight = 11, "
        "perf_data_src = 12, perf_transaction = 13"
    )


def test_deferred_user_frames_join_their_chain():
    recording = Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN, flags=[18, 38])
    recording.sample(event, 1, chain=[CONTEXT_KERNEL, 0xA, 2**64 - 640, 77])
    recording.side(CALLCHAIN_DEFERRED, struct.pack("4Q", 77, 2, 0xB, 0xC), 2, 1)
    assert ctf_events(ctf(recording))[0].fields.endswith(
        "[1] = 0xA, [2] = 0xFFFFFFFFFFFFFE00, [3] = 0xB, [4] = 0xC ]"
    )


def test_a_stream_for_each_cpu_past_the_usual_limit_on_descriptors():
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 256))

    recording = plain()
    for cpu in range(0, 200, 2):
        recording.sample(recording.events[0], 1 + cpu, cpu=cpu)
    trace = ctf(recording, preexec_fn=lower_limit)
    assert set(os.listdir(trace)) == {"metadata", *(f"perf_stream_{n}" for n in range(0, 200, 2))}
    assert [event.cpu for event in ctf_events(trace)] == list(range(0, 200, 2))


@pytest.mark.parametrize("reader", READERS)
def test_no_samples_make_an_empty_trace(reader):
    assert not ctf_events(ctf(plain()), reader=reader)


@pytest.mark.parametrize("reader", READERS)
def test_lost_events_are_discarded_counts(reader):
    recording = plain()
    event = recording.events[0]
    recording.lost(5, 1)
    for at in (10, 20, 30, 40, 50):
        recording.sample(event, at)
    recording.lost(25, 8)
    recording.lost(60, 300)
    recording.lost(70, 4000, cpu=3)
    trace = ctf(recording)
    assert sorted(ctf_losses(trace, reader)) == [
        (1, 10, 10),
        (8, 20, 30),
        (300, 30, 60),
        (4000, 70, 70),
    ]
    assert len(ctf_events(trace, reader=reader)) == 5


def test_closing_totals_add_only_what_no_record_told():
    recording = plain(10, 30)
    recording.lost(20, 5)
    recording.side(LOST_SAMPLES, struct.pack("Q", 7), 0, 1, misc=0)
    assert sum(count for count, *_ in ctf_losses(ctf(recording))) == 7
    assert [count for count, *_ in ctf_losses(ctf(Lab("amd64/lost").data))] == [1, 7, 1]


@pytest.mark.parametrize("seed", range(3))
def test_random_traces_keep_every_event_and_loss_in_packets_that_trace_compass_indexes(seed):
    chance, recording, wanted, lost = random.Random(seed), plain(), [], Counter()
    for at in range(1, 12000):
        cpu = chance.choice([0, 0, 0, 1, 5])
        if chance.random() < (0.0002, 0.01, 0.5)[seed]:
            recording.lost(at, at, cpu=cpu)
            lost[cpu] += at
        else:
            recording.sample(recording.events[0], at, cpu=cpu)
            wanted.append((at, cpu))
    trace = ctf(recording)
    assert [(event.time, event.cpu) for event in ctf_events(trace)] == wanted
    assert sum(count for count, *_ in ctf_losses(trace)) == lost.total()
    for stream in trace.glob("perf_stream_*"):
        packets = ctf_packets(stream)
        times = [at for packet in packets for at in (packet.begin, packet.end)]
        assert times == sorted(times) and packets[-1].discarded == lost[packets[0].cpu]
        # StreamInputPacketIndex.append() refuses an empty packet, and indexing then stops.
        assert all(packet.content_bits > PACKET.size * 8 for packet in packets[1:])


def test_what_trace_compass_reads_to_draw_control_flow_and_resources():
    """From LttngKernelTrace, PerfEventLayout and the handlers of KernelStateProvider."""
    trace = ctf(Lab("amd64/sched-syscalls").data)
    metadata = (trace / "metadata").read_text()
    assert metadata.startswith("/* CTF 1.8 */")
    assert '\tdomain = "kernel";' in metadata and '\ttracer_name = "perf";' in metadata
    assert {(p.magic, p.cpu) for p in ctf_packets(trace / "perf_stream_1")} == {(0xC1FC1FC1, 1)}
    needed = {
        "sched:sched_switch": "prev_comm prev_pid prev_prio prev_state "
        "next_comm next_pid next_prio",
        "sched:sched_wakeup": "pid prio target_cpu",
        "sched:sched_wakeup_new": "pid prio target_cpu",
        "sched:sched_waking": "pid prio target_cpu",
        "sched:sched_process_fork": "child_comm parent_pid child_pid",
        "sched:sched_process_exit": "pid",
        "sched:sched_process_free": "pid",
        "raw_syscalls:sys_enter": "",
        "raw_syscalls:sys_exit": "",
    }
    events = dict(re.findall(r'name = "(.*)";\n.*\n.*\n((?:\t\t.*\n)+)', metadata))
    for name, fields in needed.items():
        kinds = {field: kind for kind, field in re.findall(r"(\w+) \{.*\} (\w+);", events[name])}
        for field in fields.split():
            assert kinds[field] == ("string" if field.endswith("comm") else "integer")


@pytest.mark.parametrize("reader", READERS)
def test_counter_recordings_have_readable_events(reader):
    recording = Counters(["task-clock", "faults"])
    clock, faults = recording.events
    recording.begin(cpus=(0, 1), interval=100)
    for rounds in (1, 2):
        for cpu in (0, 1):
            recording.reading(clock, rounds * 2_000_000, enabled=rounds * 1000, cpu=cpu)
            recording.reading(faults, rounds * (5 + cpu), rounds * 1000, rounds * 500, cpu=cpu)
        recording.end_round(rounds * SECOND)
    events = ctf_events(ctf(recording), reader=reader)
    assert len(events) == 8
    assert (2 * SECOND, "faults", 1) in [
        event[:3]
        for event in events
        if event.fields == 'perf_tid = -1, count = 12, value = 12, unit = "", total = 12, '
        "enabled = 2000, running = 1000"
    ]
    assert len(ctf_events(ctf(recording, "--time", "1.5,"))) == 4
    assert "are for samples" in convert("ctf", recording, "--symbols", status=1).stderr


@pytest.mark.parametrize("reader", READERS)
def test_symbols_add_the_thread_and_its_named_stack(reader, tmp_path):
    recording = Stacks(tmp_path)
    recording.comm(2, recording.pid, b"caf\xc3\xa9 \xe2\x82\n")
    recording.add("main work")
    trace = ctf(recording.save(), "--symbols", "--symfs", tmp_path, "--all")
    events = ctf_events(trace, reader=reader)
    name = '"café \\xe2\\x82\\n"'
    assert events[-1].fields.endswith(
        f"perf_comm = {name}, perf_stack_size = 2, perf_stack = [ "
        '[0] = { ip = 0x100008, symbol = "work", dso = "[JIT] tid 77" }, '
        '[1] = { ip = 0x100108, symbol = "main", dso = "[JIT] tid 77" } ]'
    )
    assert events[-2].fields == f"pid = 77, tid = 77, comm = {name}"


def test_symbols_unwind_dwarf_stacks_as_script_does():
    lab = Lab("amd64/dwarf")
    events = ctf_events(ctf(lab.options, "--symbols"))
    stacks = [re.findall(r'symbol = "(.*?)"', event.fields) for event in events]
    text = lab.dwell("script", "-F", "ip,sym").stdout.replace(" (inlined)", "")
    theirs = [re.findall(r"^\s+\w+ (.*)", part, re.M) for part in text.strip("\n").split("\n\n")]
    assert stacks == theirs and any("main" in stack for stack in stacks)


WALL = 1_700_000_000 * SECOND


@pytest.mark.parametrize("reader", READERS)
def test_tod_traces_merge_by_the_wall_clock(reader):
    """The second machine's clock is TAI, which is ahead of the wall clock."""
    first = tie_to_wall_clock(plain(1010, 1030, pid=1), WALL, 1000)
    tai = WALL + 37 * SECOND
    second = tie_to_wall_clock(plain(tai + 20, tai + 40, pid=2), WALL, tai)
    events = ctf_events(ctf(first, "--tod"), ctf(second, "--tod"), reader=reader)
    assert [event.time - WALL for event in events] == [10, 20, 30, 40]
    assert [re.search(r"perf_pid = (\d)", event.fields)[1] for event in events] == list("1212")


def test_tod_merges_with_a_wall_clock_trace_from_another_writer(tmp_path):
    (tmp_path / "metadata").write_text("""/* CTF 1.8 */
        trace { major = 1; minor = 8; byte_order = le; };
        clock { name = wall; freq = 1000000; offset_s = 1700000000; absolute = true;
                uuid = "11111111-2222-3333-4444-555555555555"; };
        stream { event.header := struct {
            integer { size = 64; map = clock.wall.value; } timestamp; }; };
        event { name = packet; fields := struct { integer { size = 8; } length; }; };
    """)
    (tmp_path / "packets").write_bytes(struct.pack("<QBQB", 2, 60, 4, 61))
    trace = ctf(tie_to_wall_clock(plain(6000, 8000, 10000), WALL, 5000), "--tod")
    names = re.findall(r"\] (\S+):", ctf_text(trace, tmp_path).stdout)
    assert names == ["cpu-clock", "packet", "cpu-clock", "packet", "cpu-clock"]


def test_tod_says_how_to_record_for_it():
    assert "-k mono" in convert("ctf", plain(1), "--tod", status=1).stderr


@pytest.mark.parametrize(
    "recorder",
    [
        "record -e page-faults -c 1 -o {}",
        "record -e page-faults -c 1 -z -k realtime -o {}",
        "record -e page-faults -c 1 -o -",
        "stat record -e page-faults -o {}",
        "stat record -e page-faults",
    ],
)
def test_tod_works_on_whatever_dwell_records(recorder, tmp_path):
    need_recording()
    data, before = tmp_path / "made.data", time.time_ns()
    done = dwell(*recorder.format(data).split(), "--", "true", cwd=tmp_path)
    if "{}" not in recorder:
        data.write_bytes(done.bytes)
    times = [event.time for event in ctf_events(ctf(data, "--tod"))]
    assert times and before - SECOND < min(times) and max(times) < time.time_ns() + SECOND
