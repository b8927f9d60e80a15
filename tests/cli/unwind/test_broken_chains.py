"""`-g` stacks that missing frame pointers have broken."""

import platform

import perfdata
import pytest
from harness import dwell
from recording import record
from symbol_cases import BASE, PID, build

CURE = "--call-graph unwind"
PROGRAM = """
#include <time.h>
volatile long total;
__attribute__((noinline)) void inner(void) { for (int i = 0; i < 999999; i++) total++; clock(); }
__attribute__((noinline)) void outer(void) { inner(); total++; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 10) outer(); }
"""


def warnings(folder, *chains, command="report"):
    """Of a recording in which each chain is 100 samples' and lies in a file that is missing."""
    recording = perfdata.Recording()
    event = recording.event(sample_type=perfdata.USUAL | perfdata.CALLCHAIN)
    recording.mmap(1, PID, BASE, 0x1000, "/gone/program")
    for time, chain in enumerate(chains * 100):
        recording.sample(event, 2 + time, PID, ip=chain[0], chain=[perfdata.CONTEXT_USER, *chain])
    return " ".join(dwell(command, "-i", recording.file(folder / "perf.data")).stderr.split())


@pytest.mark.parametrize("command", ["report", "script"])
def test_chains_with_no_caller_are_counted(tmp_path, command):
    text = warnings(tmp_path, [BASE], [BASE, 0x1234, BASE], [BASE], [BASE, BASE], command=command)
    assert "75.0% of user stacks" in text and CURE in text


def test_a_stray_end_or_a_few_broken_chains_are_no_matter(tmp_path):
    assert CURE not in warnings(tmp_path, [BASE, BASE + 8, 0x1234], [BASE, BASE], [BASE])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="elsewhere a register has the caller")
@pytest.mark.parametrize(
    ("flag", "graph", "is_broken"),
    [
        ("-fomit-frame-pointer", "fp", True),
        ("-fno-omit-frame-pointer", "fp", False),
        ("-fomit-frame-pointer", "unwind", False),
    ],
)
def test_a_real_program(tmp_path, flag, graph, is_broken):
    program = build(tmp_path / "program", "-O2", flag, source=PROGRAM)
    data = record(tmp_path, "--call-graph", graph, program.path).data
    assert (CURE in dwell("report", "-i", data, "--folded").stderr) == is_broken
