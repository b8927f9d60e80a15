"""`stat` on whole CPUs, and with a PMU."""

import itertools
import re

import pytest
from counterdata import counted, counts, readings, rows
from guest import guest_fixture

CALLS = "syscalls:sys_enter_getppid"
MODES = {
    "all": "-a",
    "cpus": "-a -A",
    "one": "-C 1",
    "other": "-A -C 0",
    "cores": "-a --per-core",
    "dies": "-a --per-die",
    "sockets": "-a --per-socket",
    "nodes": "-a --per-node",
    "intervals": "-a -A -I 100",
}

SYSTEM_WIDE = f"""
try() {{
    name=$1; shift
    dwell stat record -o $name.data -x, -e {CALLS},cpu-clock "$@" \
        taskset 2 counted calls 5000 2>$name.live
    dwell stat report -x, -i $name.data 2>$name.report
    for tool in dwell perf; do
        $tool stat -x, report -i $name.data 2>$name.$tool.report
        $tool script -i $name.data >$name.$tool.script
        for style in -B -x, -j; do
            $tool stat $style -e cpu-clock,faults,cycles "$@" -I 9000 sleep 0.1
            $tool stat $style -e cpu-clock,faults,cycles "$@" --no-scale true
        done 2>$name.$tool.layout
    done
}}
{"; ".join(f"try {name} {options}" for name, options in MODES.items())}
dwell stat report -x, -A -i all.data 2>regrouped
dwell stat -x, -a -I 200 -e cpu-clock \\
    sh -c 'sleep 0.5; until [ -s utilized ]; do sleep 0.1; done' 2>utilized
dwell stat -x, -a -r 3 -e {CALLS} counted calls 40 2>repeated
dwell stat --timeout 50 2>no-command
dwell stat -x, -a --per-cache=L1 -e {CALLS} taskset 2 counted calls 40 2>caches
dwell stat report -x, --per-cache -i all.data 2>last-caches
dwell stat report -x, --per-cluster -i all.data 2>clusters
dwell stat -a --per-cache=L4 echo ran >no-cache 2>&1 || true
dwell stat -C 99 echo ran >no-cpu 2>&1 || true
for tool in dwell perf; do
    $tool stat -x, -a -A -e software/config=2,percore=1,name=own/,cs true 2>percore.$tool
done

mkfifo /tmp/in /tmp/out
counted threads 100 </tmp/in >/tmp/out &
exec 5>/tmp/in 6</tmp/out
read -r _ <&6
dwell stat -x, -a --per-thread -e {CALLS} sh -c 'echo >&5; read -r _ <&6' 2>threads
exec 5>&-

sysctl kernel.perf_event_paranoid=2
counted nobody dwell stat -a true 2>refused || echo "status $?" >>refused
"""

HARDWARE = """
EVENTS=cycles:u,instructions:u
dwell stat record kill 2>kill.live || true
dwell stat report 2>kill.report
dwell stat -x, -e $EVENTS burn 2>whole
dwell stat -x, -e "{$EVENTS}" -I 100 burn 2>group
dwell stat -x, -e "$(seq 14 | sed 's/.*/instructions:u/' | xargs | tr ' ' ,)" burn 4 2>multiplexed
dwell stat -x, -e instructions:u burn 4 2>alone

# On another emulated CPU, the burner could run for a tenth of a second between two reads.
taskset -p 1 $$
burn 1000 &
burner=$!
mkfifo /tmp/lines
dwell stat -e $EVENTS -a -I 1000 record 2>/tmp/lines &
{
    for line in 1 2 3 4 5; do read -r line; echo "$line"; done
    kill -INT $!
    cat
} </tmp/lines >all.live
wait $!
dwell stat report 2>all.report
for tool in dwell perf; do $tool script >all.$tool; done
dwell stat -e $EVENTS -A -C 0 -I 1000 record | dwell --no-pager script | head -5 >streamed
kill $burner
"""

out = guest_fixture(SYSTEM_WIDE, files=lambda: [counted()])
arm = guest_fixture(HARDWARE, arch="arm64")


def text(folder, name):
    return (folder / name).read_text()


def calls(folder, name):
    """The label and the count of each line of calls."""
    lines = [row for row in rows(text(folder, name)) if CALLS in row]
    return [(*row[: row.index(CALLS) - 2], int(row[row.index(CALLS) - 2])) for row in lines]


def test_calls_are_counted_on_the_cpu_that_made_them(out):
    assert calls(out, "all.live") == calls(out, "one.live") == [(5000,)]
    assert calls(out, "cpus.live") == calls(out, "regrouped") == [("CPU0", 0), ("CPU1", 5000)]
    assert calls(out, "other.live") == [("CPU0", 0)]
    assert [line[1:] for line in calls(out, "cores.live")] == [("1", 0), ("1", 5000)]
    for name in "dies", "sockets", "nodes", "intervals":
        assert sum(line[-1] for line in calls(out, f"{name}.live")) == 5000
    assert calls(out, "repeated") == [(40,)]


def test_caches_and_clusters(out):
    assert calls(out, "caches") == [("S0-D0-L1-ID0", "1", 0), ("S0-D0-L1-ID1", "1", 40)]
    assert calls(out, "last-caches") == [("S0-D0-L3-ID0", "2", 5000)]
    assert sum(line[-1] for line in calls(out, "clusters") if "-CLS" in line[0]) == 5000


def test_what_the_machine_lacks_is_refused_before_the_run(out):
    assert text(out, "no-cache") == "dwell: the kernel tells of no L4 cache for CPU 0\n"
    assert "No supported events found" in text(out, "no-cpu") and "ran" not in text(out, "no-cpu")


def test_events_that_are_summed_by_core_have_perfs_labels(out):
    ours, theirs = (rows(text(out, f"percore.{tool}")) for tool in ("dwell", "perf"))
    assert [row[0] for row in ours] == [row[0] for row in theirs]
    assert ours[0][0] == "S0-D0-C0" and len(ours[0]) == len(theirs[0])


@pytest.mark.parametrize("name", MODES)
def test_report_is_the_live_output_and_perf_agrees(out, name):
    assert text(out, f"{name}.report") == text(out, f"{name}.live")
    assert text(out, f"{name}.dwell.script") == text(out, f"{name}.perf.script")
    ours, theirs = (rows(text(out, f"{name}.{tool}.report")) for tool in ("dwell", "perf"))
    assert [row[:-2] for row in ours] == [row[:-2] for row in theirs]


@pytest.mark.parametrize("name", MODES)
def test_the_layout_is_perfs(out, name):
    def shape(tool):
        figures = r" *\b\d+(\.\d+)?| *[KM]?(?=/sec)"
        return re.sub(r"[ ~]+", " ", re.sub(figures, "~", text(out, f"{name}.{tool}.layout")))

    assert shape("dwell") == shape("perf")


def test_a_short_last_interval_uses_as_many_cpus(out):
    """Each rate is over its interval's own length, and both CPUs count for all of the sleep."""
    lines = rows(text(out, "utilized"))
    ends, seconds = [float(row[0]) for row in lines], [float(row[1]) / 1000 for row in lines]
    lengths = [end - start for start, end in itertools.pairwise([0, *ends])]
    for row, used, length in zip(lines, seconds, lengths, strict=True):
        assert float(row[-2]) * length == pytest.approx(used, rel=0.001, abs=0.001)
    assert len(lines) > 1 and sum(seconds) >= 2 * 0.5


def test_every_thread_that_counted_is_listed(out):
    lines = [(label.split("-")[0], count) for label, count in calls(out, "threads")]
    assert lines == [("many", 300), ("few", 100), ("sh", 1)]


def test_with_no_command_it_watches_the_system(out):
    assert re.search(r"'system wide'.*cpu-clock", text(out, "no-command"), re.DOTALL)


def test_a_refusal_names_the_setting(out):
    assert re.search(r"perf_event_paranoid.*status 1", text(out, "refused"), re.DOTALL)


def test_four_cycles_an_instruction(arm):
    found = counts(text(arm, "whole"))
    assert found["cycles:u"] / found["instructions:u"] == pytest.approx(4, rel=0.001)
    lines = [row for row in rows(text(arm, "group")) if "instructions:u" in row]
    assert {tuple(row[-2:]) for row in lines if row[1][0] != "<" and int(row[1]) > 10**6} == {
        ("0.25", "insn per cycle")
    }


def test_multiplexed_counts_are_scaled(arm):
    lines = rows(text(arm, "multiplexed"))
    assert len(lines) == 14 and all(float(row[4]) < 90 for row in lines)
    wanted = counts(text(arm, "alone"))["instructions:u"]
    assert [int(row[0]) for row in lines] == pytest.approx([wanted] * 14, rel=0.25)


def test_record_then_report(arm):
    assert "insn per cycle" in text(arm, "kill.report")
    assert text(arm, "kill.live").endswith(text(arm, "kill.report"))


def test_recording_the_system_until_interrupted(arm):
    assert text(arm, "all.report").split() == text(arm, "all.live").split()
    assert text(arm, "all.report").count("0.25  insn per cycle") >= 2
    assert text(arm, "all.report").count("cycles:u") >= 3
    assert text(arm, "all.dwell") == text(arm, "all.perf")


def test_intervals_stream_into_script(arm):
    lines = readings(text(arm, "streamed"))
    assert [(line[0], line[6]) for line in lines] == [(0, "cycles:u"), (0, "instructions:u")] * 2
    assert lines[2][2] / lines[3][2] == pytest.approx(4, rel=0.02)
