"""`dwell record` on whole machines, which are lab guests."""

import re
import tarfile
from collections import Counter

import pytest
from guest import guest_fixture, in_guest
from harness import dwell
from recording import check_script_against_perf, report_rows, rows, workload

FIELDS = "comm,pid,tid,cpu,time,event,ip,sym,dso"
MODULE_RECORDING = """
modprobe loop
export PERF_BUILDID_DIR=/tmp/cache
dwell record -a -g -e kmem:kmalloc -o module.data allocs
cp /proc/modules modules
tar -cf cache.tar -C /tmp cache
"""


def read_with_both(names):
    # Left to read /proc/kcore, perf would call every module [kernel.kallsyms].
    return f"""cp /proc/kallsyms /tmp/kallsyms
for name in {names}; do
	perf script --kallsyms /tmp/kallsyms -F {FIELDS} -i $name.data >$name.perf
	dwell script --no-inline -F {FIELDS} -i $name.data >$name.dwell
	for tool in perf dwell; do
		$tool report --stdio --no-children -g none --sort pid,cpu -i $name.data >$name.$tool.report
	done
done"""


# `has-run PID` waits until burn has had more CPU time, which no sleep can promise on a busy host.
HAS_RUN = """
cat >/lab/has-run <<'END'
#!/bin/sh
ticks() { cut -d' ' -f14 /proc/$1/stat; }
until grep -qx burn /proc/$1/comm; do sleep 0.1; done
enough=$(($(ticks $1) + 30))
until [ $(ticks $1) -ge $enough ]; do sleep 0.1; done
END
chmod +x /lab/has-run
"""
SCRIPT = f"""
{MODULE_RECORDING}
{HAS_RUN}
sleep 1000 & idler=$!
taskset 2 burn 1000000 & spinner=$!
has-run $spinner
dwell record -a -o all.data taskset 1 has-run $spinner
dwell record -C 1 -o one.data has-run $spinner
dwell record --off-cpu -p $spinner,$idler -o every-cpu.data sleep 0.3
dwell record --off-cpu -p $spinner,$idler -C 0 -o other-cpu.data sleep 0.3
dwell record -o interrupted.data 2>interrupted.log & recorder=$!
until [ -e interrupted.data ]; do sleep 0.1; done
has-run $spinner; kill -INT $recorder; wait $recorder
kill $spinner $idler
dwell record -C 1 -o moved.data \\
	sh -c 'taskset 1 burn 1000000 & has-run $!; taskset -p 2 $!; has-run $!; kill $!'
dwell record -a -m 16 -z -e 'raw_syscalls:*' -o calls.data syscalls
dwell record -a --off-cpu -o waits.data recorded naps 10
dwell record -a -z -g -o - sleep 0.3 >piped.data
{read_with_both("all one calls waits module piped")}
dwell record -C 9 true 2>no-cpu.log || true
dwell record -a -p 1 true 2>both.log || true

echo 'user:x:1000:1000::/tmp/user:/bin/sh' >>/etc/passwd
mkdir /tmp/user; chown 1000 /tmp/user; unset PERF_BUILDID_DIR
as_user() {{ su user -c "cd; PATH=$PATH; $1"; }}
as_user 'burn 1000000 & echo $! >pid'; theirs=$(cat /tmp/user/pid)
burn 1000000 & spinner=$!
dwell record -a -B -u user --namespaces -o user.data has-run $theirs
kill $theirs $spinner
dwell record -a -B -s -e sched:sched_switch --exclude-perf -o excluded.data sleep 0.3
sysctl kernel.perf_event_paranoid=3
as_user 'dwell record -o a true' 2>forbidden.log || true
sysctl kernel.perf_event_paranoid=1
as_user 'dwell record -a -o a true' 2>no-cpus.log || true
as_user 'dwell record --off-cpu -o a recorded naps 10 && dwell script -i a' >user-waits.txt

# Do just what each refusal says, and see that it is enough.
USER_RECORDING='dwell record -e sched:sched_switch -o b recorded naps 10'
as_user "$USER_RECORDING" 2>no-tracefs.log || true
eval "$(grep -o "mount -o [^']*" no-tracefs.log)"
as_user "$USER_RECORDING" 2>no-tracepoints.log || true
eval "$(grep -o "sysctl [^']*" no-tracepoints.log)"
as_user "$USER_RECORDING && dwell script -i b" >user-switches.txt
"""
HARDWARE = f"""
dwell list >list
dwell stat -x, -e instructions:u burn 2>total
dwell record --sample-cpu -o default.data burn 2>default.log
dwell evlist -i default.data >default.events
for event in cycles instructions r8 armv8_pmuv3/inst_retired/ INST_RETIRED; do
	case $event in */) user=u ;; *) user=:u ;; esac
	dwell record -e $event$user -c 1000000 -o event.data taskset 1 burn
	echo "$event $(dwell script -F period -i event.data | wc -l)" >>periods
done
dwell record -a -e '{{cycles,instructions}}:Su' -c 1000000 -o group.data burn
dwell record -e cycles:u -F 500 --call-graph dwarf -o dwarf.data burn
for tool in perf dwell; do $tool script --no-inline -F tid,ip,sym -i dwarf.data >stacks.$tool; done
{read_with_both("default group")}
"""

out = guest_fixture(SCRIPT, files=lambda: [workload()])
arm = guest_fixture(HARDWARE, arch="arm64")


def cache_of(out):
    with tarfile.open(out / "cache.tar") as archive:
        archive.extractall(out)
    return {"PERF_BUILDID_DIR": str(out / "cache")}


def samples(out, name):
    return [line.split() for line in (out / f"{name}.dwell").read_text().splitlines() if line]


def check_same_answers(folder, name):
    ours, theirs = ((folder / f"{name}.{tool}").read_text() for tool in ("dwell", "perf"))
    check_script_against_perf(folder / f"{name}.data", ours, theirs)
    ours, theirs = ((folder / f"{name}.{tool}.report").read_text() for tool in ("dwell", "perf"))
    assert report_rows(ours) and report_rows(ours) == report_rows(theirs)


@pytest.mark.parametrize("name", ["all", "one", "calls", "waits", "module", "piped"])
def test_perf_gives_the_same_answers(out, name):
    check_same_answers(out, name)


def test_processes_that_were_running_have_names_and_symbols(out):
    seen = Counter((row[0], row[2], row[-2]) for row in samples(out, "all"))
    assert seen["burn", "[001]", "shared_leaf"] and any(cpu == "[000]" for _, cpu, _ in seen)


def test_one_users_processes(out):
    """Root ran a second burn, and the command."""
    names = [row[0] for row in {tuple(row) for row in rows(out / "user.data", "comm,pid")}]
    assert names.count("burn") == 1 and "has-run" not in names
    text = dwell("script", "-i", out / "user.data", "--show-namespace-events").stdout
    assert "PERF_RECORD_NAMESPACES" in text


def test_dwell_is_left_out_of_the_schedulers_events_on_request(out):
    threads = rows(out / "excluded.data", "comm,pid")
    assert ["sleep"] in [row[:1] for row in threads]
    # The command has dwell's name until its exec, and is not the recorder.
    workload_pids = {row[-1] for row in threads if row[0] == "sleep"}
    assert {row[-1] for row in threads if row[0] == "dwell"} <= workload_pids


def test_one_cpu(out):
    assert {row[2] for row in samples(out, "one")} == {"[001]"}


def test_a_thread_that_runs_unseen_on_another_cpu_is_not_called_idle(out):
    def waits(name):
        return dwell("report", "--folded", "--weight", "wall", "-i", out / f"{name}.data").stdout

    assert re.search("^sleep;.*nanosleep", waits("every-cpu"), re.MULTILINE)
    assert "burn" not in waits("other-cpu")


def test_a_process_that_started_on_another_cpu_has_its_maps(out):
    seen = {(row[0], row[-1]) for row in rows(out / "moved.data", "comm,ip,dso")}
    assert ("burn", "(/lab/burn)") in seen


def test_no_command_records_everything_until_interrupted(out):
    assert "Captured and wrote" in (out / "interrupted.log").read_text()
    assert ["burn", "[001]"] in rows(out / "interrupted.data", "comm,cpu")


def test_dwells_own_calls_are_left_out(out):
    calls = rows(out / "calls.data", "comm,pid,trace")
    workload = next(row[1] for row in calls if row[0] == "syscalls")
    assert sum(row[2:4] == ["NR", "999"] for row in calls) == 2
    # Until its exec, the workload too has dwell's name.
    assert {row[1] for row in calls if row[0] == "dwell"} <= {workload}


def test_waits(out):
    for text, event in [
        ("waits.dwell", "sched:sched_switch"),
        ("user-waits.txt", "context-switches"),
    ]:
        waits = (out / text).read_text().split("\n\n")
        pattern = rf"^\s*recorded .*{event}.*nanosleep.* main\b"
        assert sum(bool(re.search(pattern, wait, re.DOTALL)) for wait in waits) >= 10


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ("no-cpu", "there is no CPU 9 online"),
        ("both", "cannot go with -p or -t"),
        ("forbidden", "kernel.perf_event_paranoid=2'; it is now 3"),
        ("no-cpus", "kernel.perf_event_paranoid=0'; it is now 1"),
    ],
)
def test_refusals(out, log, words):
    assert words in (out / f"{log}.log").read_text()


def test_the_advice_on_tracepoints_works(out):
    assert "remount,mode=750,gid=1000" in (out / "no-tracefs.log").read_text()
    assert (out / "user-switches.txt").read_text().count("prev_comm=recorded") >= 10


def kernel_frames(text):
    return re.findall(r"^\s+ffff.*", text, re.MULTILINE)


def test_kernel_and_module_names_outlive_a_reboot(out):
    later = in_guest(
        f"tar -xf /lab/cache.tar -C /tmp\n{MODULE_RECORDING}", files=[out / "cache.tar"]
    )
    assert (out / "modules").read_text() != (later / "modules").read_text()
    env = cache_of(later)
    text = dwell("script", "-F", FIELDS, "-i", out / "module.data", env=env).stdout
    assert kernel_frames(text) == kernel_frames((out / "module.dwell").read_text())
    for folder in (out, later):
        text = dwell("script", "-F", "tid,ip,sym", "-i", folder / "module.data", env=env).stdout
        assert re.search(r" loop_add\n(.*\n)*?.* do_syscall_64\n", text)


def test_with_a_pmu_the_default_is_cycles(arm):
    assert (arm / "default.events").read_text() == "cycles\n"
    assert "warning" not in (arm / "default.log").read_text()
    assert Counter(row[-2] for row in samples(arm, "default")).most_common(1)[0][0] == "shared_leaf"


def test_each_name_of_a_hardware_event_samples_its_true_number(arm):
    millions = int((arm / "total").read_text().split(",")[0]) / 10**6
    found = {name: int(count) for name, count in map(str.split, (arm / "periods").open())}
    assert millions > 20 and found.pop("cycles") == pytest.approx(4 * millions, rel=0.05)
    assert list(found.values()) == pytest.approx([millions] * 4, rel=0.05)


@pytest.mark.parametrize("name", ["default", "group"])
def test_perf_gives_the_same_answers_on_hardware_events(arm, name):
    check_same_answers(arm, name)


def test_both_unwind_arm64(arm):
    ours, theirs = (
        len(re.findall(r"shared_leaf\n.* heavy\n.* main\n", (arm / f"stacks.{tool}").read_text()))
        for tool in ("dwell", "perf")
    )
    assert ours == theirs > 5


def test_hardware_events_are_listed(arm):
    listed = (arm / "list").read_text()
    for name, kind in [
        ("cpu-cycles OR cycles", "Hardware"),
        ("armv8_pmuv3/inst_retired/", "Kernel PMU"),
        ("INST_RETIRED", "Vendor"),
    ]:
        assert re.search(rf" {name} +\[{kind} event", listed)
    assert "branch-misses" not in listed
