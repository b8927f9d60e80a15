"""-D, --tasks and --mmaps."""

import random
import re

import perfdata
import pytest
from harness import dwell, need, run
from lock_data import Contention
from perfdata import ADDR, CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, READ, USUAL, padded
from sched_data import simulate

BRANCHES, USER_REGISTERS, USER_STACK, DATA_SOURCE = 1 << 11, 1 << 12, 1 << 13, 1 << 15
TRANSACTION, REGISTERS, PHYSICAL, PAGE_SIZES, WEIGHTS = 1 << 17, 1 << 18, 1 << 19, 3 << 22, 1 << 24
HEAD = re.compile(
    r"^(\w+)@(\S+) \[(\w+)\]: event: (\d+)\n\.\n.*\n((?:\.  .*\n)+)\n(.*)", re.MULTILINE
)


class Detailed(perfdata.Recording):
    branch_type = 8

    def attr(self, event):
        data = super().attr(event)
        return data[:72] + self.pack("Q", self.branch_type) + data[80:96] + self.pack("Q24x", 3)


def every_kind():
    data = Detailed()
    pack = data.pack
    fields = USUAL | ADDR | READ | CALLCHAIN | BRANCHES | USER_REGISTERS | USER_STACK | WEIGHTS
    fields |= DATA_SOURCE | TRANSACTION | REGISTERS | PHYSICAL | PAGE_SIZES
    event = data.event("cycles", fields, read_format=23, user_registers=0x1C0, user_stack=16)
    data.comm(1, 5, "prog", is_exec=True)
    data.mmap(2, 5, 0x1000, 0x1000, "/x/prog")
    tail = pack("7Q", 2, 0x1010, 0x1020, 13 | 7 << 4 | 4 << 20, 0x1030, 0x1040, 2)
    tail += pack("8Q", 2, 1, 2, 3, 16, 1, 2, 8) + pack("3Q", 5 | 6 << 32, 0x68100142, 3)
    tail += pack("6Q", 2, 8, 9, 0xABC, 4096, 2 << 20)
    for time, ip in [(3, 0x1008), (4, 0x9008)]:
        read = pack("5Q", 10 * time, 11, 12, 100, 1)
        data.sample(event, time, 5, ip=ip, addr=119, chain=[CONTEXT_USER, ip], read=read, tail=tail)
    data.lost(5, 3)
    sides = {
        5: pack("3Q", 1, 100, 2),
        8: pack("ii5Q", 5, 5, 10, 11, 12, 100, 1),
        11: pack("3Q", 1, 2, 3),
        12: pack("ii", 5, 5),
        13: pack("Q", 4),
        14: b"",
        15: pack("ii", 3, 4),
        17: pack("QIHH", 0x100, 4, 1, 0) + padded("k"),
        19: pack("Q", 4) + padded("/a"),
        21: pack("Q", 4),
    }
    for kind, body in sides.items():
        data.side(kind, body, 10 + kind, 5)
    cpus = pack("4H", 0, 2, 0, 1)
    for kind, body in [
        (69, pack("5Q", 1, 100, 0, 1, 2**64 - 1)),
        (73, pack("QQ16s", 1, 5, b"prog")),
        (74, cpus),
        (75, pack("7Q", 3, 0, 1, 1, 0, 2, 1)),
        (76, pack("QII3Q", 100, 0, 0, 1, 2, 3)),
        (77, pack("QQ", 1, 99)),
        (78, pack("QQ", 0, 100) + padded("ms")),
        (78, pack("QQd", 1, 100, 0.5)),
        (78, pack("QQ", 3, 100) + cpus),
        (79, pack("3Q", 1, 2, 3)),
        (82, b""),
    ]:
        data.record(kind, body)
    data.round()
    return data


def group_with_calls():
    data = Detailed()
    data.branch_type = 1 << 11 | 1
    fields = USUAL | READ | CALLCHAIN | BRANCHES
    leader, _ = (data.event(name, fields, read_format=14) for name in ("cycles", "faults"))
    data.comm(1, 5, "prog")
    data.mmap(2, 5, 0x1000, 0x1000, "/x/prog")
    chain = [CONTEXT_KERNEL, 0xFFFF000, CONTEXT_USER, 0x1008]
    read = data.pack("6Q", 2, 7, 10, 100, 20, 101)
    tail = data.pack("7Q", 2, 0x1010, 0x1020, 1, 0x1030, 0x1040, 2)
    data.sample(leader, 3, 5, ip=0x1008, chain=chain, read=read, tail=tail)
    return data


def records_of(text):
    return text[text.index("\n0x") :].partition("\nAggregated stats:")[0]


@pytest.mark.parametrize("make", [every_kind, group_with_calls])
def test_records_are_spelled_as_perf_spells_them(make, tmp_path):
    if " 6.1" not in run(need("perf"), "version").stdout:
        pytest.skip("the lines are those of perf 6.1")
    words = "report", "--dump-raw-trace", "-i", make().file(tmp_path / "perf.data")
    assert records_of(dwell(*words).stdout) == records_of(run("perf", *words).stdout)


def shuffled(order="<", count=60):
    data, times = perfdata.Recording(order), random.Random(1).sample(range(1, 10**6), count)
    event = data.event(sample_type=USUAL | CALLCHAIN)
    for time in times:
        data.sample(event, time, 7, chain=[CONTEXT_USER] + [time] * (time % 5))
    return data, times


def dumped(text):
    """(offset, bytes, line) of each record."""
    return [
        (int(at, 0), bytes.fromhex("".join(row[9:57] for row in rows.splitlines())), line)
        for at, _, _, _, rows, line in HEAD.findall(text)
    ]


@pytest.mark.parametrize("order", "<>")
def test_each_record_lies_at_its_offset_in_either_order(order, tmp_path):
    data, times = shuffled(order)
    path = data.file(tmp_path / "perf.data")
    for words, wanted in [([], sorted(times)), (["--disable-order"], times)]:
        text = dwell("report", "-D", "-i", path, *words).stdout
        assert [int(line.split()[1]) for _, _, line in dumped(text)] == wanted
        assert all(path.read_bytes().startswith(held, at) for at, held, _ in dumped(text))
        assert re.search(r"TOTAL events: +60\n", text)


def test_offsets_in_a_pipe_hold_across_its_buffers():
    data = perfdata.Recording()
    event = data.event()
    for time in range(1, 41):
        data.record(999, bytes(60000))
        data.sample(event, time, 7)
        data.round()
    pipe = data.pipe()
    found = dumped(dwell("report", "-D", input=pipe).stdout)
    assert sum("RECORD_SAMPLE" in line for _, _, line in found) == 40
    assert all(pipe.startswith(held, at + 16) for at, held, _ in found)


def test_script_follows_each_record_with_its_lines(tmp_path):
    words = "script", "-F", "event,period", "-i", group_with_calls().file(tmp_path / "perf.data")
    text = dwell(*words, "-D").stdout
    assert text.count("PERF_RECORD_SAMPLE") == 1
    assert re.findall(r"dso: /x/prog\n(.*)", text) == dwell(*words).stdout.splitlines()
    assert "--dump-raw-trace" in dwell("script", "--json", "-D", status=1).stderr


def test_short_records_and_hostile_names_stay_harmless(tmp_path):
    data = perfdata.Recording()
    data.sample(data.event(), 2, 7)
    data.comm(1, 7, "a\x1b[2J\n")
    for kind in (5, 8, 11, 12, 16, 18, 19, 20, 21, 69, 73, 74, 75, 76, 77, 79):
        data.record(kind)
        data.record(kind, b"\xff" * 8)
    for mode in ("-D", "--mmaps"):
        text = dwell("report", mode, "-i", data.file(tmp_path / "perf.data")).stdout
        assert r"a\x1b[2J\n" in text and "\x1b" not in text


def test_other_commands_dump_too(tmp_path):
    plain = shuffled()[0].file(tmp_path / "plain.data")
    dump = dwell("report", "-D", "-i", plain).stdout
    assert dwell("annotate", "-D", "-i", plain).stdout == dump
    assert dwell("diff", "-D", plain, plain).stdout == 2 * dump + dwell("diff", plain, plain).stdout

    switches = simulate(1, 20)[0].file(tmp_path / "sched.data")
    whole = dwell("report", "-D", "-i", switches).stdout
    whole += dwell("sched", "latency", "-i", switches).stdout
    assert dwell("sched", "-D", "latency", "-i", switches).stdout == whole
    assert (
        "store it" in dwell("sched", "latency", "-D", input=shuffled()[0].pipe(), status=1).stderr
    )

    locks = Contention(tmp_path)
    locks.wait(10, 5)
    text = locks.contention("-D").stdout
    assert text.count("PERF_RECORD_SAMPLE") == 2 and text.endswith(locks.contention().stdout)


def test_tasks_form_a_tree_and_keep_their_last_maps(tmp_path):
    data = perfdata.Recording()
    event = data.event()
    data.comm(1, 10, "sh")
    data.mmap(2, 10, 0x1000, 0x4000, "/bin/sh")
    data.fork(3, 10, 11)
    data.fork(4, 10, 12)
    data.fork(5, 11, 11, 13)
    data.mmap(6, 11, 0x2000, 0x1000, "/lib/a.so", 0x9000, protection=3)
    data.comm(7, 12, "ls", is_exec=True)
    data.mmap(8, 12, 0x8000, 0x1000, "/bin/ls")
    data.exit(9, 12)
    data.sample(event, 10, 20)
    path = data.file(tmp_path / "perf.data")
    text = dwell("report", "--mmaps", "-i", path).stdout
    assert [re.sub(r"(?<!\|) +(?! *[a-z]+$)", " ", x).strip() for x in text.splitlines()[1:]] == [
        "0 0 -1 |swapper",
        "10 10 -1 |sh",
        "1000-5000 r-xp 00000000 0 /bin/sh",
        "11 11 10 | sh",
        "1000-2000 r-xp 00000000 0 /bin/sh",
        "2000-3000 rw-p 00009000 0 /lib/a.so",
        "3000-5000 r-xp 00002000 0 /bin/sh",
        "11 13 11 |  sh",
        "12 12 10 | ls",
        "8000-9000 r-xp 00000000 0 /bin/ls",
        "20 20 -1 |:20",
    ]
    tasks = [line for line in text.splitlines() if "|" in line or "#" in line]
    assert dwell("report", "--tasks", "-i", path).stdout.splitlines() == tasks
    assert "no filter" in dwell("report", "--tasks", "--pid", 10, "-i", path, status=1).stderr
