"""-G and --for-each-cgroup. They watch whole CPUs, so they run in a guest."""

import json
import re

from guest import guest_fixture
from harness import dwell, need, run
from recording import rows

# The command makes 30 calls in /box/a, 500 in /box/b and 7000 outside.
out = guest_fixture(r"""
mkdir /tmp/cg && mount -t cgroup2 none /tmp/cg && mkdir -p /tmp/cg/box/a /tmp/cg/box/b
dwell stat -a -e cs -G box true 2>refusals || true
echo +pids >/tmp/cg/cgroup.subtree_control
cat >/tmp/job <<'END'
copy() { dd if=/dev/zero of=/dev/null bs=77 count=$1 2>/dev/null; }
inside() { echo 0 >/tmp/cg/box/$1/cgroup.procs; copy $2; sleep 0.2; }
(inside a 30); (inside b 500); copy 7000; sleep 0.3
END
E='-e syscalls:sys_enter_write --filter count==77'
J='sh /tmp/job'
dwell stat -a -x, -o listed $E $E $E -G box/b,,box/a $J
dwell stat -a -x, -o each $E -e cpu-clock --for-each-cgroup '^box' $J
perf stat -a -x, -o perf-each -e cs,cpu-clock --for-each-cgroup box,box/a,box/b $J
dwell stat record -a -o counts.data $E --for-each-cgroup box/a,/ $J 2>table
dwell record -a -o writes.data $E -G box/a $J
dwell record -a -o waits.data --off-cpu -g --cgroup box/a $J
dwell top -a --stdio -n -s comm -d 60 $E -G box/a $J >top
for words in 'record -a -e cs -G gone' 'record -e cs -G box' 'stat -e cs -G box' \
	'stat -a -e cs -G box,box' 'stat -a --for-each-cgroup ^gone' \
	'record -a -e {cs,faults} -G box,/' 'stat -a -e cs -G box --for-each-cgroup box'; do
	dwell $words true 2>>refusals && exit 1
done
rmdir /tmp/cg/box/a /tmp/cg/box/b /tmp/cg/box
echo -pids >/tmp/cg/cgroup.subtree_control
umount /tmp/cg
""")


def table(path):
    return [line.split(",") for line in path.read_text().splitlines() if "," in line]


def test_each_event_has_its_own_cgroup_or_none(out):
    found = [(row[0], row[3]) for row in table(out / "listed")]
    assert found == [("500", "box/b"), ("7530", ""), ("30", "box/a")]


def test_each_cgroup_has_every_event_as_in_perf(out):
    ours, theirs = table(out / "each"), table(out / "perf-each")
    assert [(row[1], row[3], len(row)) for row in ours] == [
        (row[1], row[3], len(row)) for row in theirs
    ]
    assert [row[0] for row in ours[::2]] == ["530", "30", "500"]


def test_a_rate_is_by_the_clock_of_the_same_cgroup(out):
    lines = table(out / "each")
    for calls, clock in zip(lines[::2], lines[1::2], strict=True):
        rate = float(calls[6]) * {"/sec": 1, "K/sec": 1e3}[calls[7]]
        assert abs(rate * float(clock[0]) / 1e3 / int(calls[0]) - 1) < 0.02


def test_stored_counts_keep_their_cgroups(out):
    assert re.search(r" 30 +syscalls:sys_enter_write +box/a ", (out / "table").read_text())
    lines = dwell("stat", "report", "-j", "-i", out / "counts.data").stderr.splitlines()
    found = [(row["cgroup"], float(row["counter-value"])) for row in map(json.loads, lines)]
    assert found == [("box/a", 30), ("/", 7530)]
    assert "7530" in run(need("perf"), "stat", "report", "-i", out / "counts.data").stderr


def test_record_samples_just_the_cgroup(out):
    assert rows(out / "writes.data", "comm") == [["dd"]] * 30


def test_top_shows_just_the_cgroup(out):
    found = re.findall(r"^ *([\d.]+)% +(\d+) +(\S+)", (out / "top").read_text(), re.M)
    assert found == [("100.00", "30", "dd")]


def test_tasks_outside_the_cgroup_have_no_waits(out):
    data = out / "waits.data"
    text = dwell("sql", "-i", data, "--csv", "select tid, duration from waits").stdout
    waits = [line.split(",") for line in text.splitlines()[1:]]
    assert {tid for tid, _ in waits} <= {row[0] for row in rows(data, "tid", "-G")}
    assert 1 <= len({tid for tid, _ in waits}) <= 3
    assert sum(int(length) for _, length in waits) >= 0.19e9


def test_refusals_say_why(out):
    text = (out / "refusals").read_text()
    for cause in (
        "has no perf_event controller",
        "no access to cgroup /tmp/cg/gone",
        "only available in system-wide mode",
        "use -a or -C",
        "more cgroups than events",
        "no cgroup matched",
        "need the same cgroup",
        "cannot be used together",
    ):
        assert cause in text
