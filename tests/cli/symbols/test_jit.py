"""Code that was compiled as it ran: perf maps and jitdumps."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import dwell, need, need_recording, run
from symbol_cases import BASE, PID, UNKNOWN, Jitdump, Samples, jit_samples, write

MAP, DUMP = f"tmp/perf-{PID}.map", f"jit-{PID}.dump"
STRANGER = 54321


def test_a_perf_map(tmp_path):
    lines = [
        f"\ufeff{BASE:x} 100 JS:*outer /app/main.js:1:1",
        "",
        "not a line",
        f"0x{BASE + 0x40:X} 0x10 a later\x1b line",
        f"{BASE + 0x200:x} 0 empty",
    ]
    write(tmp_path / MAP, " \r\n".join(lines))
    samples = jit_samples().at(BASE + 1, BASE + 0x44, BASE + 0x50, BASE + 0x100, BASE + 0x200)
    assert samples.names(tmp_path, "--symfs", tmp_path, offsets=True) == [
        "JS:*outer /app/main.js:1:1+0x1",
        "a later\\x1b line+0x4",
        "JS:*outer /app/main.js:1:1+0x50",
        UNKNOWN,
        UNKNOWN,
    ]


def test_files_are_also_found_beside_the_recording(tmp_path):
    write(tmp_path / f"perf-{PID}.map", f"{BASE:x} 10 from_map\n")
    dump = Jitdump()
    dump.load(1, BASE + 0x10, 0x10, "from_dump")
    dump.write(tmp_path / DUMP)
    samples = jit_samples(f"/elsewhere/{DUMP}", monotonic=True).at(BASE, BASE + 0x10)
    assert samples.names(tmp_path) == ["from_map", "from_dump"]


def test_with_no_file_the_warning_says_how_to_get_one(tmp_path):
    samples = jit_samples().at(BASE)
    assert samples.names(tmp_path) == [UNKNOWN]
    assert f"/{MAP}" in samples.warnings and "--perf-basic-prof" in samples.warnings


def test_a_fifo_is_not_read(tmp_path):
    (tmp_path / "tmp").mkdir()
    os.mkfifo(tmp_path / MAP)
    os.mkfifo(tmp_path / DUMP)
    samples = jit_samples(f"/{DUMP}").at(BASE)
    assert samples.names(tmp_path, "--symfs", tmp_path, timeout=30) == [UNKNOWN]
    assert "not a regular file" in samples.warnings


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("kind", ["map", "dump", "link"])
def test_the_file_of_a_stranger_needs_force(tmp_path, kind):
    if kind == "dump":
        dump = Jitdump()
        dump.load(1, BASE, 0x10, "theirs")
        path = dump.write(tmp_path / DUMP)
    else:
        path = write(tmp_path / MAP, f"{BASE:x} 10 theirs\n")
    if kind == "link":
        path.symlink_to(path.rename(tmp_path / "target"))
    os.lchown(path, STRANGER, -1)
    samples = jit_samples(f"/{DUMP}", monotonic=True).at(BASE)
    assert samples.names(tmp_path, "--symfs", tmp_path) == [UNKNOWN]
    assert "another user" in samples.warnings and "-f" in samples.warnings
    assert samples.names(tmp_path, "--symfs", tmp_path, "-f") == ["theirs"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run as another user")
def test_the_file_of_the_recorded_process_s_user_is_read(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=STRANGER) as process:
        os.chown(write(tmp_path / f"perf-{process.pid}.map", f"{BASE:x} 10 theirs\n"), STRANGER, -1)
        samples = Samples(machine=os.uname().machine)
        samples.release(os.uname().release)
        samples.mmap(2, process.pid, BASE, 0x1000, "//anon", BASE, protection=7)
        assert samples.at(BASE, pid=process.pid).names(tmp_path) == ["theirs"]


def test_the_map_of_a_process_that_still_runs_in_a_container(tmp_path):
    container = [need("unshare"), "--user", "--map-root-user", "--mount", "--pid", "--fork"]
    if run(*container, "mount", "-t", "tmpfs", "none", "/tmp", status=None).returncode:
        pytest.skip("the kernel forbids making a container here")
    script = (
        f"mount -t tmpfs none /tmp && echo {BASE:x} 10 inside >/tmp/perf-$$.map; echo; exec cat"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*container, "sh", "-c", script], **pipes) as outer:
        outer.stdout.readline()
        pid = int(run(need("pgrep"), "-P", outer.pid).stdout)
        samples = Samples(machine=os.uname().machine)
        samples.release(os.uname().release)
        samples.mmap(2, pid, BASE, 0x1000, "//anon", BASE, protection=7)
        assert samples.at(BASE, pid=pid).names(tmp_path) == ["inside"]


def history(order="<", flags=0):
    dump = Jitdump(order, flags)
    dump.load(100, BASE, 0x40, "first")
    dump.record(2, 150, bytes(16))
    dump.load(150, BASE + 0x800, 0x40, "Lapp/Main;run(I)V")
    index = dump.load(200, BASE, 0x20, "second")
    dump.move(300, index, BASE, BASE + 0x100, 0x20)
    dump.record(3, 400, b"")
    return dump


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("jobs", [1, 3])
def test_loads_and_moves_count_from_their_time(tmp_path, order, jobs):
    samples = jit_samples(history(order).write(tmp_path / DUMP), monotonic=True)
    for time in (99, 100, 199, 200, 300):
        samples.at(BASE + 4, BASE + 0x104, time=time)
    names = samples.at(BASE + 0x800).names(tmp_path, "--jobs", jobs)
    assert names[0:10:2] == [UNKNOWN, "first", "first", "second", UNKNOWN]
    assert names[1:10:2] == [UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, "second"]
    assert names[10] == "app.Main.run(int)"


@pytest.mark.parametrize(("monotonic", "flags"), [(False, 0), (True, 1)], ids=["ours", "theirs"])
def test_on_another_clock_reused_addresses_are_not_guessed(tmp_path, monotonic, flags):
    samples = jit_samples(history(flags=flags).write(tmp_path / DUMP), monotonic=monotonic)
    samples.at(BASE + 4, BASE + 0x30, BASE + 0x104)
    assert samples.names(tmp_path) == [UNKNOWN, "first", "second"]
    assert "-k mono" in samples.warnings


def test_a_cut_or_damaged_dump_keeps_its_whole_records(tmp_path):
    dump = history()
    samples = jit_samples(tmp_path / DUMP, monotonic=True).at(BASE, time=250)
    write(tmp_path / DUMP, b"".join(dump.parts[:5])[:-40])
    assert samples.names(tmp_path) == ["first"]
    write(tmp_path / DUMP, b"".join(dump.parts[:5]) + b"\1\0\0\0\4" + bytes(20))
    assert samples.names(tmp_path) == ["second"]
    assert f"offset {len(b''.join(dump.parts[:5])):#x}" in samples.warnings
    write(tmp_path / DUMP, "text")
    assert samples.names(tmp_path) == [UNKNOWN]
    assert "not a jitdump" in samples.warnings


@pytest.mark.parametrize("stride", [16, 0], ids=["apart", "at one address"])
def test_fifty_thousand_functions_need_no_files(tmp_path, stride):
    dump, samples = Jitdump(), jit_samples(tmp_path / DUMP, monotonic=True)
    for number in range(50_000):
        dump.load(10 + number, BASE + stride * number, 16, f"f{number}")
        samples.at(BASE + stride * number, time=10 + number)
    dump.write(tmp_path / DUMP)
    names = samples.names(tmp_path, env={"HOME": str(tmp_path)}, cwd=tmp_path)
    assert names == [f"f{number}" for number in range(50_000)]
    assert sorted(path.name for path in tmp_path.iterdir()) == [DUMP, "perf.data"]


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(tmp_path, flag):
    need_recording()
    script = """
        function hotLoop(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; }
        for (let i = 0; i < 300; i++) hotLoop(1e6);
        console.log(process.pid);
    """
    words = [
        "-o",
        "perf.data",
        "-N",
        "-k",
        "mono",
        "-e",
        "cpu-clock:u",
        need("node"),
        flag,
        "--no-turbo-inlining",
    ]
    pid = run("perf", "record", *words, "-e", script, cwd=tmp_path).stdout.strip()
    try:
        lines = dwell("script", "-F", "ip,sym,dso", cwd=tmp_path).stdout.splitlines()
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    compiled = [line for line in lines if f"perf-{pid}.map" in line]
    assert sum(bool(re.search(r":\W?hotLoop", line)) for line in compiled) > 0.9 * len(compiled)
