"""Paths from events on whole CPUs, which see every process and so run only in a guest."""

import re

import pytest
from guest import in_guest
from harness import dwell, need, run

pytestmark = pytest.mark.guest

OPENS = 12
SCRIPT = rf"""
cat >/tmp/work <<'END'
for i in $(seq {OPENS}); do
	taskset -p $((1 + i % 2)) $$ >/dev/null
	true </mine-$i
done 2>/dev/null
cat /childs 2>/dev/null
exit 0
END
loop() {{ while :; do true <$1 || true; usleep 5000; done 2>/dev/null; }}
loop /telltale &

export DWELL_PATH_EVENTS=tasks
dwell trace record -o tasks.data sh /tmp/work

export DWELL_PATH_EVENTS=cpus
dwell trace record -o cpus.data sh /tmp/work
dwell trace record -d --call-graph unwind -o unwind.data sh /tmp/work
dwell trace record -i -o alone.data sh /tmp/work
dwell why -o why.data sh /tmp/work 2>/dev/null
dwell trace record -D 1 -o delayed.data sh -c 'sleep 1; . /tmp/work'
unshare -pf dwell trace -o namespace.txt sh /tmp/work
loop /attached &
dwell trace -p $! -o attached.txt sleep 0.5
kill $!

# This tracer comes first on the tracepoint, so that each entry is then made before its path.
dwell trace -s -o /dev/null dwell trace -o reversed.txt sh /tmp/work
dwell trace record --keep-last 60s -o /tmp/last sh /tmp/work
mv /tmp/last* last.data
mkfifo /tmp/go /tmp/flooded
flood() {{ taskset $1 mkdir -p $(yes /telltale-flood | head -99); }}
(true </tmp/go; flood 1; flood 2; true >/tmp/flooded) &
dwell trace -m 1 -o /dev/null -e mkdir sh -c '
	kill -STOP $PPID; true >/tmp/go; true </tmp/flooded; mkdir /lost; kill -CONT $PPID' 2>flood.log
dwell trace -a --max-events 2000 -o all.txt sleep 0.5
"""


@pytest.fixture(scope="module")
def out():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAB_KERNEL", "new")
        patch.setenv("LAB_CPUS", "2")
        return in_guest(SCRIPT)


def calls(out, name):
    path = out / name
    return path.read_text() if path.suffix == ".txt" else dwell("trace", "-i", path).stderr


def paths(text):
    return re.findall(r'"(/mine-\d+|/childs)"', text)


def test_no_other_process_is_heard_of(out):
    assert "/telltale" in calls(out, "all.txt")
    for file in set(out.iterdir()) - {out / "all.txt"}:
        assert b"telltale" not in file.read_bytes(), file.name


@pytest.mark.parametrize(
    "name",
    [
        "cpus.data",
        "why.data",
        "unwind.data",
        "delayed.data",
        "last.data",
        "namespace.txt",
        "reversed.txt",
    ],
)
def test_every_path_of_the_program_is_there(out, name):
    assert paths(calls(out, name)) == [*(f"/mine-{i + 1}" for i in range(OPENS)), "/childs"]


def test_children_are_left_out_if_asked(out):
    assert len(paths(calls(out, "alone.data"))) == OPENS
    assert b"/childs" not in (out / "alone.data").read_bytes()


def test_a_neighbour_that_fills_the_buffers_is_told_of(out):
    assert "the paths of 1 call were lost" in (out / "flood.log").read_text()


def test_attaching(out):
    text = calls(out, "attached.txt")
    assert '"/attached"' in text and not re.search(r" openat\(.*filename: 0x", text)


def test_perf_reads_the_same_either_way(out):
    def read(name):
        events = run(need("perf"), "evlist", "-v", "-i", out / name).stdout
        samples = run(need("perf"), "script", "-F", "event", "-i", out / name).stdout
        return events, sorted(re.findall(r"syscalls:sys_enter_\w+", samples))

    assert read("cpus.data") == read("tasks.data")
