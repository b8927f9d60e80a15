"""`report --folded`, and the marking of cut stacks."""

import re

import pytest
from harness import Lab, dwell
from perfdata import CALLCHAIN, CONTEXT_USER, USER, USUAL, Recording
from report_data import Stacks
from report_text import folded_weights, rows

REGS_USER, STACK_USER = 1 << 12, 1 << 13


def folded(done):
    stacks = folded_weights(done)
    assert list(stacks) == sorted(stacks)
    return stacks


def test_stacks_weigh_their_periods_unless_counts_are_asked_for(tmp_path):
    stacks = Stacks(tmp_path)
    for _ in range(100):
        stacks.add("main often", 1)
    stacks.add("main once", 1_000_000)
    assert stacks.report("--folded").stdout == "app;main;often 100\napp;main;once 1000000\n"
    assert "# Event count (approx.): 1000100\n" in stacks.report().stdout
    counted = folded(stacks.report("--folded", "--weight", "samples"))
    assert counted == {"app;main;often": 100, "app;main;once": 1}


@pytest.mark.parametrize(
    "name", ["amd64/fp", "amd64/cpu-clock", "amd64/family-fp", "amd64/dwarf", "s390x/fp"]
)
def test_totals_agree_with_the_report(name):
    lab = Lab(name)
    total = re.search(r"Event count \(approx.\): (\d+)", lab.expected("report.stdout"))[1]
    assert sum(folded(lab.dwell("report", "--folded")).values()) == int(total)


def test_known_paths():
    stacks = folded(Lab("amd64/fp").dwell("report", "--folded", "--weight", "samples"))
    assert stacks["burn;[libc.so.6+0x271d0];main;heavy;shared_leaf"] == 122
    assert stacks["burn;[libc.so.6+0x271d0];main;light;shared_leaf"] == 30


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("std::map<int, char*>::operator[](int const&)", None),
        ("(anonymous namespace)::größe" + "x" * 3000, None),
        ("Ljava/lang/String;::hash", r"Ljava/lang/String\x3b::hash"),
        ("lambda at line 12", r"lambda at line\x2012"),
        ("a\x1bb", r"a\x1bb"),
    ],
    ids=range(5),
)
def test_names_survive_and_cannot_break_the_format(tmp_path, name, spelt):
    stacks = Stacks(tmp_path)
    stacks.comm(2, stacks.pid, "# a;b\nc")
    stacks.add([name], 7)
    assert stacks.report("--folded").stdout == rf"\x23 a\x3bb\nc;{spelt or name} 7" + "\n"


def test_one_event_is_folded_and_the_others_are_named(tmp_path):
    stacks = Stacks(tmp_path, ["idle", "cycles", "faults"])
    stacks.add("main work", 900, event=1)
    stacks.add("main touch", 2, event=2)
    first = stacks.report("--folded")
    assert folded(first) == {"app;main;work": 900} and "without faults" in first.stderr
    assert folded(stacks.report("--folded", "--event", "faults")) == {"app;main;touch": 2}
    assert folded(stacks.report("--folded", "--sort", "event,pid")) == {
        "cycles;77:app;main;work": 900,
        "faults;77:app;main;touch": 2,
    }


def test_filters_apply(tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main early")
    stacks.add("main late")
    assert list(folded(stacks.report("--folded", "--time", "1.5,"))) == ["app;main;late"]
    assert list(folded(stacks.report("--folded", "-S", "early"))) == ["app;main;early"]


def test_processes_merge_by_file(tmp_path):
    recording = Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    for pid, base in [(1, 0x10000), (2, 0x50000)]:
        recording.comm(1, pid, "app")
        recording.mmap(1, pid, base, 0x1000, "/missing/lib.so")
        recording.sample(event, 2, pid, ip=base + 8, chain=[CONTEXT_USER, base + 8, base + 64])
    words = ["report", "-i", recording.file(tmp_path / "perf.data")]
    assert folded(dwell(*words, "--folded")) == {"app;[lib.so];[lib.so]": 2}
    assert {row[0] for row in rows(dwell(*words).stdout)} == {"100.00%"}


def test_a_cut_stack_is_marked_everywhere(tmp_path):
    recording = Recording()
    sample_type = USUAL | CALLCHAIN | REGS_USER | STACK_USER
    event = recording.event(sample_type=sample_type, user_registers=0b111000000, user_stack=64)
    recording.comm(1, 1, "app")
    recording.mmap(1, 1, 0x10000, 0x1000, "/missing/lib.so")
    registers = recording.pack("4Q", 2, 8, 0x7000, 0x10008)  # the ABI, bp, sp and ip
    tail = registers + recording.pack("Q64xQ", 64, 64)
    recording.sample(event, 2, ip=0x10008, misc=USER, tail=tail)
    words = ["report", "-i", recording.file(tmp_path / "perf.data")]
    assert folded(dwell(*words, "--folded")) == {"app;[cut stack];[lib.so]": 1}
    text = dwell(*words).stdout
    assert re.search(r"---\[cut stack\]\n +0x10008\n", text)
    assert ["100.00%", "0.00%", "app", "[unknown]", "[.] [cut stack]"] in rows(text)


def test_max_stack_marks_unwound_stacks_and_inlines_can_be_left_out():
    lab = Lab("amd64/dwarf")
    whole = folded(lab.dwell("report", "--folded"))
    assert any(re.search(";_start;.*;has_inlines;inline_outer;inline_inner$", x) for x in whole)
    assert not any(
        "inline_outer" in x for x in folded(lab.dwell("report", "--folded", "--no-inline"))
    )
    short = folded(lab.dwell("report", "--folded", "--max-stack", "2"))
    assert "burn-nofp;[cut stack];heavy;shared_leaf" in short
