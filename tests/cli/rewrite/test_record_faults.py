"""`dwell record` when things go wrong: bad starts, kills, full buffers and disks, lost binaries."""

import re
import shutil
import stat
from pathlib import Path

import pytest
from harness import DWELL, SCRATCH, dwell, need, need_recording, run
from recording import (
    ONLY_OURS,
    WRITES,
    attrs,
    compile_workload,
    in_private_mounts,
    lost_in,
    need_lost_counts,
    ordinary_user,
    preloading,
    record,
    rows,
    running,
    samples_told,
    symbols,
    two_workers,
    wait_for,
    wait_for_samples,
    workload,
)

FOREVER = 10**10
TOO_MANY = 400_000  # writes for a disk of 2 MB, even when they are compressed


def hottest(data, **options):
    return symbols(data, **options).most_common(1)[0][0]


def test_a_failed_start_leaves_earlier_recordings_alone(tmp_path):
    record(tmp_path, "true", "first")
    record(tmp_path, "true", "second")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in range(2):
        done = record(tmp_path, "-e", "faults:u", "ture", status=1)
        assert done.stderr == "dwell: cannot run ture: No such file or directory\n"
    record(tmp_path, "-e", "nonsense", "true", status=1)
    assert len(before) == 2 and {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("options", [[], ["-z"]], ids=str)
def test_a_killed_recorder_leaves_names_formats_and_binaries(tmp_path, options):
    need_recording("raw_syscalls:sys_enter")
    program, data = compile_workload(tmp_path / "gone", "-DSPINNER=killed"), tmp_path / "perf.data"
    events = ["-e", "cpu-clock/name=ticks/,raw_syscalls:sys_enter"]
    with running(DWELL, "record", "-o", data, *options, *events, program, "spin", FOREVER):
        wait_for_samples(data, 500)
        wait_for(lambda: any(Path(SCRATCH.name).glob(".debug/**/gone/*/elf")))
    program.unlink()
    done = dwell("script", "-i", data)
    assert re.search(r"ticks: +\w+ killed\+", done.stdout)
    assert re.search(r"raw_syscalls:sys_enter: NR \d+ \(", done.stdout)
    assert "never finished" in done.stderr


def check_kept_and_lost(done, total):
    kept, lost = len(rows(done.data, "tid")), lost_in(done.data)
    assert lost and kept + lost == total and kept == samples_told(done)
    assert f"{lost} events were lost, and {kept} samples kept" in done.stderr
    assert f"{lost} of {total} samples" in dwell("script", "-i", done.data).stderr
    report = run(need("perf"), "report", "--stdio", "-i", done.data).stdout
    assert f"Total Lost Samples: {lost}\n" in report


def test_kept_plus_lost_is_the_true_number(tmp_path):
    need_lost_counts()
    options = ["-m", 1, "-e", WRITES, *ONLY_OURS]
    script = (
        f"kill -STOP $PPID; {workload()} writes 500; kill -CONT $PPID; {workload()} writes 99500"
    )
    check_kept_and_lost(record(tmp_path, *options, "sh", "-c", script), 200_000)


def test_losses_that_no_record_follows_are_counted_and_cost_no_names(tmp_path):
    need_lost_counts()
    script = f"kill -STOP $PPID; {workload()} writes 5000; /bin/true; kill -CONT $PPID"
    done = record(tmp_path, "-m", 1, "-e", WRITES, *ONLY_OURS, "sh", "-c", script)
    check_kept_and_lost(done, 10_000)
    assert "bin/true" in dwell("buildid-list", "-i", done.data).stdout


@pytest.mark.parametrize("options", ["", "-z"])
def test_stops_before_the_disk_is_full(tmp_path, options):
    need_recording(WRITES)
    script = f"""mount -t tmpfs -o size=2M none {tmp_path}/disk; cd {tmp_path}/disk
        {DWELL} record {options} -e {WRITES} -o perf.data {workload()} writes {TOO_MANY} || echo $?
        echo room >left; cp perf.data .."""
    (tmp_path / "disk").mkdir()
    done = in_private_mounts(script, tmp_path)
    assert done.stdout == "1\n" and "the disk is nearly full" in done.stderr
    text = run(need("perf"), "script", "-F", "tid", "-i", tmp_path / "perf.data").stdout
    assert len(text.split()) == samples_told(done) > 10_000


def test_a_disk_that_another_fills_leaves_a_readable_file(tmp_path):
    need_recording(WRITES)
    work = (
        f"{workload()} writes 100; until [ $(wc -c <perf.data) -gt 25000 ]; do sleep .1; done;"
        f"cat /dev/zero >filler; exec {workload()} writes 5000"
    )
    script = f"""mount -t tmpfs -o size=8M none {tmp_path}/disk; cd {tmp_path}/disk
        {DWELL} record -e {WRITES} --filter 'fd == 9' -o perf.data sh -c '{work}' || echo $?
        cp perf.data .."""
    (tmp_path / "disk").mkdir()
    done = in_private_mounts(script, tmp_path)
    assert done.stdout == "1\n" and "cannot write perf.data: No space left" in done.stderr
    assert dwell("script", "-i", tmp_path / "perf.data").stdout.count("fd: 0x00000009") >= 200


def test_stops_at_the_limit_on_file_size(tmp_path):
    need_recording(WRITES)
    words = f"{DWELL} record -N -e {WRITES} -o perf.data {workload()} writes 20000"
    done = run("sh", "-c", f"ulimit -f 1000; {words}", cwd=tmp_path, status=1)
    assert "'ulimit -f'" in done.stderr
    assert len(rows(tmp_path / "perf.data", "tid")) == samples_told(done)


@pytest.mark.parametrize("change", ["deleted", "overwritten"])
def test_names_outlive_the_binary(tmp_path, change):
    program, env = compile_workload(tmp_path / "a", "-DSPINNER=original"), {"HOME": str(tmp_path)}
    done = record(tmp_path, program, "spin", 60, env=env)
    if change == "deleted":
        program.unlink()
    else:
        program.write_bytes(workload().read_bytes())
    assert hottest(done.data, env=env) == "original"
    assert " original+" in run(need("perf"), "script", "-i", done.data, env=env).stdout
    for path in [tmp_path / ".debug", *(tmp_path / ".debug").rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) in (0o700, 0o600)  # programs stay executable


@pytest.mark.parametrize("is_replaced", [False, True])
def test_attaching_to_a_deleted_binary(tmp_path, is_replaced):
    program, env = compile_workload(tmp_path / "a", "-DSPINNER=original"), {"HOME": str(tmp_path)}
    with two_workers(program) as child:
        program.unlink()
        if is_replaced:
            shutil.copy(workload(), program)
        ticks = f"$(cut -d' ' -f14 /proc/{child.pid}/stat)"
        has_run = f"enough=$(({ticks} + 5)); until [ {ticks} -ge $enough ]; do sleep .02; done"
        done = record(tmp_path, "-p", child.pid, "sh", "-c", has_run, env=env)
    assert hottest(done.data, env=env) == "original"


def test_names_outlive_a_container(tmp_path):
    need_recording()
    program, inside = compile_workload(tmp_path / "a", "-DSPINNER=contained"), tmp_path / "root"
    inside.mkdir()
    shutil.copy(workload(), inside / "a")  # another program, at the same path outside
    # The container lasts until the recorder has had its turn.
    work = f"""mount -t tmpfs none {inside}; mv {program} {inside}
        {inside}/a spin {FOREVER} &
        for _ in $(seq 600); do [ -e ~/.debug{inside}/a/*/elf ] && break; sleep .1; done
        {inside}/a spin 200; kill $!"""
    script = f"{DWELL} record -o {tmp_path}/perf.data unshare -m sh -ec '{work}'"
    env = {"HOME": str(tmp_path)}
    in_private_mounts(script, inside, env=env)
    assert hottest(tmp_path / "perf.data", env=env) == "contained"


def test_only_sampled_processes_fill_the_cache(tmp_path):
    need_recording(WRITES)
    env = {"PERF_BUILDID_DIR": str(tmp_path / "cache")}
    script = f"/bin/true; {workload()} writes 1"
    done = record(tmp_path, "-e", WRITES, "sh", "-c", script, env=env)
    kept = {path.parts[-3] for path in (tmp_path / "cache").glob("[!.]*/**/elf")}
    assert "recorded" in kept and "true" not in kept
    assert "bin/true" in run(need("perf"), "buildid-list", "-i", done.data).stdout


@pytest.mark.parametrize(("option", "has_ids"), [("-N", True), ("-B", False)])
def test_the_cache_can_be_left_alone(tmp_path, option, has_ids):
    done = record(tmp_path, option, workload(), "spin", 20, env={"HOME": str(tmp_path)})
    assert not (tmp_path / ".debug").exists()
    text = run(need("perf"), "script", "--show-mmap-events", "-i", done.data).stdout
    assert bool(re.search(r"<[0-9a-f]{40}>\]: r-xp \S+/recorded", text)) == has_ids


def test_an_unusable_cache_does_not_stop_the_recording(tmp_path):
    done = record(tmp_path, workload(), "spin", 40, env={"HOME": "/no/such/home"})
    assert "no binaries will be kept in the build-id cache" in done.stderr
    assert hottest(done.data) == "spinner"


def test_a_binary_is_kept_though_its_process_ends_as_it_is_looked_up(tmp_path):
    program, env = compile_workload(tmp_path / "a", "-DSPINNER=original"), {"HOME": str(tmp_path)}
    done = record(tmp_path, program, "spin", 600, env=env | preloading("ends_early.c", tmp_path))
    program.unlink()
    assert hottest(done.data, env=env) == "original"


def test_an_old_kernel_still_gives_names_that_outlive_the_binary(tmp_path):
    program, env = compile_workload(tmp_path / "a", "-DSPINNER=original"), {"HOME": str(tmp_path)}
    preload = preloading("old_kernel.c", tmp_path)
    done = record(tmp_path, "--switch-events", program, "spin", 60, env=env | preload)
    assert "this kernel has no records of switches" in done.stderr
    assert not re.search("LOST|build_id|ksymbol", str(attrs(done.data)))
    program.unlink()
    assert hottest(done.data, env=env) == "original"
    assert " original+" in run(need("perf"), "script", "-i", done.data, env=env).stdout


def test_an_ordinary_user_records_user_code():
    with ordinary_user() as (as_user, folder):
        done = as_user("record", "-o", "a", "-g", "./recorded", "spin", 60)
        assert re.search("kernel is left out.*CAP_PERFMON.*paranoid=1", done.stderr)
        assert as_user("evlist", "-i", "a").stdout in ("cpu-clock:u\n", "cycles:u\n")
        as_user("record", "-o", "b", "--call-graph", "dwarf", "./recorded", "spin", 60)
        (folder / "recorded").unlink()
        for name in "ab":
            assert re.search(r" spinner\+.*\n.* outer\+", as_user("script", "-i", name).stdout)
        done = as_user("record", "-o", "a", "--off-cpu", "sleep", 0.01)
        assert "no stacks" in done.stderr and "kernel.perf_event_paranoid=1" in done.stderr
        assert "SWITCH OUT" in as_user("script", "--show-switch-events", "-i", "a").stdout


def test_refusals_name_the_setting_or_capability():
    with ordinary_user() as (as_user, folder), running("sleep", 600) as roots_child:
        for options, words in [
            (["-e", "cpu-clock:k"], ["CAP_PERFMON", "kernel.perf_event_paranoid=1", "now 2"]),
            (["-p", roots_child.pid], ["another user's process", "CAP_SYS_PTRACE"]),
            (["-m", "1G"], ["kernel.perf_event_mlock_kb", "ulimit -l", "CAP_IPC_LOCK"]),
            (["-e", "sched:sched_switch"], ["CAP_PERFMON", "kernel.perf_event_paranoid"]),
        ]:
            message = as_user("record", "-o", "a", *options, "true", status=1).stderr
            assert all(word in message for word in words), message
        assert not (folder / "a").exists()
