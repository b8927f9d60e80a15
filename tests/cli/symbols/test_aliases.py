"""Which name a function goes by if it has an inner and a public one."""

import re

import pytest
from call_paths import build, folded
from harness import dwell, need, need_recording, run

NAMES = re.compile(r"\b_*(?:knock|ring)\b")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A recording for each kind of stack. Without debug information, perf too has only symbols."""
    need_recording()
    folder = tmp_path_factory.mktemp("aliases")
    program = build(folder / "aliases", "aliases.c", "-g0")
    for kind in ("fp", "dwarf"):
        options = ["-e", "page-faults:u", "-c", 1, "--call-graph", kind, "-m", "2M"]
        dwell("record", *options, "-o", folder / kind, program)
    return {kind: folder / kind for kind in ("fp", "dwarf")}


def test_unwound_stacks_have_the_names_that_the_callers_wrote(data):
    leaves = [stack[-1] for stack in folded("-i", data["dwarf"]) if stack[-2:-1] == ("main",)]
    assert {"knock", "ring"} <= set(leaves)
    table = dwell("report", "--stdio", "-g", "none", "-i", data["dwarf"]).stdout
    assert sorted(NAMES.findall(table)) == ["knock", "ring"]


@pytest.mark.parametrize("kind", ["fp", "dwarf"])
@pytest.mark.parametrize("options", [[], ["--no-inline"], ["-G"]], ids=str)
def test_script_spells_them_as_perf_does(data, kind, options):
    words = ["script", "-F", "ip,sym", "-i", data[kind], *options]
    ours = NAMES.findall(dwell(*words).stdout)
    assert len(ours) == 2 and ours == NAMES.findall(run(need("perf"), *words).stdout)


def test_diff_matches_them_across_kinds_of_stack(data):
    table = dwell("diff", data["fp"], data["dwarf"]).stdout
    assert sorted(NAMES.findall(table)) == ["knock", "ring"]
