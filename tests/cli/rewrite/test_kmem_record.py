"""`kmem record`: of one command here, and of whole machines in a lab guest."""

import re
import sys

import pytest
from guest import guest_fixture
from harness import dwell, need, need_recording, run
from kmem_data import PAGE, SLAB, folded_in, page_rows, slab_rows, summary

PIPES = "import os; pipes = [os.pipe() for _ in range(50)]; os._exit(3)"


def record(folder, *words, **options):
    need_recording("kmem:kmalloc")
    dwell("kmem", *words, cwd=folder, **options)
    return folder / "out.data"


def alone(*options):
    return ["record", "--per-process", "-N", "-o", "out.data", *options, "--"]


def events(data):
    """Each tracepoint, and whether it has stacks."""
    found = re.findall(r"^kmem:(\w+): (.*)", dwell("evlist", "-v", "-i", data).stdout, re.M)
    return {name: "CALLCHAIN" in attr for name, attr in found if not name.endswith("_node")}


@pytest.mark.parametrize(
    "words, names, has_stacks",
    [
        (alone(), SLAB, False),
        (alone("--slab", "-g"), SLAB, True),
        (alone("--page"), PAGE, True),
        (["--slab", *alone("--page")], SLAB + PAGE, True),
    ],
)
def test_the_allocators_that_are_asked_for(tmp_path, words, names, has_stacks):
    data = record(tmp_path, *words, "true")
    assert events(data) == {name: has_stacks and "alloc" in name for name in names}


def test_a_command_alone_is_read_alike_by_perf(tmp_path):
    data = record(tmp_path, *alone("-g"), sys.executable, "-Sc", PIPES, status=3)
    done = dwell("kmem", "stat", "--caller", "--raw-ip", "-i", data)
    perfs = run(need("perf"), "kmem", "-i", data, "--caller", "--raw-ip", "stat").stdout
    assert {row[:4] for row in slab_rows(done.stdout)} == {row[:4] for row in slab_rows(perfs)}
    assert 50 in [row.hits for row in slab_rows(done.stdout)]
    assert "only some tasks" in done.stderr
    assert len(set(dwell("script", "-F", "pid", "-G", "-i", data).stdout.split())) == 1


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "needs a command"),
        ("-c 10 true", "-F and -c do not apply"),
        ("-F 99 true", "-F and -c do not apply"),
        ("--caller true", "no option --caller"),
    ],
)
def test_mistakes_record_nothing(tmp_path, words, message):
    words = ["kmem", "record", "--per-process", "-o", "out.data", *words.split()]
    assert message in dwell(*words, cwd=tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


SCRIPT = """
modprobe loop
dwell kmem record -g -o slab.data -- allocs
dwell kmem stat --caller -i slab.data >slab.txt 2>slab.log
perf kmem -i slab.data --caller stat >slab.perf
dwell report --weight alloc-bytes --folded -i slab.data >slab.folded
dwell kmem record --page -o page.data -- allocs
dwell kmem stat --caller -i page.data >page.txt
dwell report --weight alloc-bytes --folded -i page.data >page.folded
dwell report --weight live-bytes --folded -i page.data >live.folded
dwell kmem record -o all.data -- sleep 1 & echo $! >recorder; wait $!
dwell script -F pid,event -i all.data >all.txt
dwell kmem record --per-process -a true 2>both.log || true
"""
out = guest_fixture(SCRIPT)


def bytes_under(path, pattern):
    return sum(n for stack, n in folded_in(path.read_text()).items() if re.search(pattern, stack))


def test_the_whole_system_gives_the_known_answer_for_slabs(out):
    text = (out / "slab.txt").read_text()
    rows = slab_rows(text)
    assert {row[:4] for row in rows} == {
        row[:4] for row in slab_rows((out / "slab.perf").read_text())
    }
    assert [row.hits for row in rows if row.name.startswith("loop_add+")] == [3]
    pipes = [row for row in rows if row.name.startswith("alloc_pipe_info+")]
    one_pipe = sum(row.bytes // row.hits for row in pipes)
    assert bytes_under(out / "slab.folded", "^allocs;.*;alloc_pipe_info$") == 50 * one_pipe
    assert bytes_under(out / "slab.folded", "^allocs;.*main;.*;loop_add$")
    assert "Live at the end" in summary(text)
    assert "only some tasks" not in (out / "slab.log").read_text()


def test_the_whole_system_gives_the_known_answer_for_pages(out):
    assert bytes_under(out / "page.folded", "touch_pages;.*mm_fault$") == 200 * 4096
    assert bytes_under(out / "live.folded", "touch_pages;.*mm_fault$") == 0
    rows = page_rows((out / "page.txt").read_text())
    assert any(row.hits >= 200 and row[4::2] == ("MOVABLE", "__handle_mm_fault") for row in rows)


def test_frees_are_kept_even_in_the_recorder(out):
    lines = [line.split() for line in (out / "all.txt").read_text().splitlines()]
    own = [event for pid, event in lines if pid == (out / "recorder").read_text().strip()]
    assert sum("free" in event for event in own) > sum("alloc" in event for event in own)


def test_one_command_and_the_whole_system_exclude_each_other(out):
    assert "cannot go with -a" in (out / "both.log").read_text()
