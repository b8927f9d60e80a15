"""Stacks pass through CPython's trampolines, which have no tables, even before they have names."""

import platform

import pytest
from harness import ROOT, dwell, need, need_recording, run


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the trampolines are x86-64 code")
@pytest.mark.parametrize("mode", ["dwarf", "unwind"])
def test_every_caller_is_found(tmp_path, mode):
    need_recording("sched:sched_switch")
    program, data = tmp_path / "app", tmp_path / "perf.data"
    source = ROOT / "tests/workloads/python_trampolines.c"
    run(need("gcc"), "-O2", "-fomit-frame-pointer", source, "-o", program)
    dwell("record", "--off-cpu", "--call-graph", mode, "-o", data, program)
    lines = dwell("report", "-i", data, "--weight", "off-cpu", "--folded").stdout.splitlines()
    stacks = [line.split(";") for line in lines if "nanosleep" in line]
    assert stacks
    for stack in stacks:
        inside = stack[stack.index("main") + 1 :]
        assert inside[0:9:2] == ["_PyEval_EvalFrameDefault"] * 5
        assert stack.count("_PyEval_EvalFrameDefault") == 5
