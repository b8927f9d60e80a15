"""The fields of `script -F` that perf gained after 6.1."""

import re

from harness import Lab, dwell
from perfdata import USUAL, Recording, padded

CGROUP_RECORD, SAMPLE_CGROUP = 19, 1 << 21


def test_dsoff_is_the_address_that_perf_prints_in_a_stack():
    lab = Lab("amd64/fp")
    text = lab.dwell("script", "-F", "+dsoff").stdout
    assert re.sub(r"\+0x\w+\)$", ")", text, flags=re.M) == lab.dwell("script").stdout
    frames = re.findall(r"^\t *(\w+) .* \(/.*\+0x(\w+)\)$", text, re.M)
    assert frames and all(address == offset for address, offset in frames)
    assert "kallsyms]+" not in text
    assert re.search(r" \(/\S+\+0x\w+\)", lab.dwell("script", "-G", "-F", "ip,dsoff").stdout)


def test_cgroup(tmp_path):
    made = Recording()
    event = made.event("cpu-clock", USUAL | SAMPLE_CGROUP)
    made.side(CGROUP_RECORD, made.pack("Q", 5) + padded("/web"), 1, 1)
    for time, cgroup in [(10, 5), (11, 6)]:
        made.sample(event, time, tail=made.pack("Q", cgroup))
    words = "script", "-i", made.file(tmp_path / "perf.data"), "-F", "cgroup"
    assert dwell(*words).stdout == " /web\n unknown\n"
    assert "PERF_RECORD_CGROUP" in dwell(*words, "--show-cgroup-events").stdout
    done = Lab("amd64/fp").dwell("script", "-F", "cgroup", status=1)
    assert "Record with --all-cgroups" in done.stderr
