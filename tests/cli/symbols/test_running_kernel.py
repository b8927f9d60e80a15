"""The running kernel's list is read in parts, and names what a whole copy of it does."""

import re
from pathlib import Path

import pytest
from harness import dwell, need_recording, run


@pytest.fixture
def recording_and_list(tmp_path):
    need_recording("cpu-clock:k")
    text = Path("/proc/kallsyms").read_text()
    if re.search(r"^0+ T _stext$", text, re.M):
        pytest.skip("the kernel hides its addresses here")
    data, copy = tmp_path / "perf.data", tmp_path / "kallsyms"
    copy.write_text(text)
    workload = ["dd", "if=/dev/zero", "of=/dev/null", "bs=512", "count=100000"]
    run("perf", "record", "-N", "-g", "-e", "cpu-clock", "-o", data, *workload)
    return data, copy


def test_reports_and_both_sides_of_a_diff(recording_and_list):
    data, copy = recording_and_list
    for words in (["report", "--stdio", "-i", data], ["diff", data, data]):
        whole = dwell(*words, "--kallsyms", copy).stdout
        assert re.search(r"\[k\] [a-z_]", whole)
        for jobs in ("1", "3"):
            assert dwell(*words, "--jobs", jobs).stdout == whole
