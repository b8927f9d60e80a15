"""Telling the recorded build from a later one, with no help from a build id or from the kernel."""

import os
import random
import re
import shutil
import tarfile
from collections import Counter

import pytest
from harness import DWELL, dwell, need, need_recording, run
from perfdata import MMAP2, USER, padded
from recording import in_private_mounts, record
from symbol_cases import BASE, PID, UNKNOWN, Samples, build, examine

NO_ID = "-Wl,--build-id=none"
HAS_ID_FLAG = 1 << 14
# Each fault is a sample, so that the count owes nothing to the machine's speed.
FAULTS = ("-e", "page-faults:u", "-c", 1)
PAGES = 40
TOUCHER = f"""
static volatile char pages[{PAGES} + 1][1 << 16];
static __attribute__((noinline)) void NAME(void)
{{ for (int i = 1; i <= {PAGES}; i++) pages[i][0] = 1; }}
int main(void) {{ NAME(); return 0; }}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two builds that differ in one name alone, with a build id and without."""
    folder = tmp_path_factory.mktemp("builds")
    return {
        (name, bool(flags)): build(
            folder / f"{name}{len(flags)}", *flags, name=name, source=TOUCHER
        ).path
        for name in ("original", "impostor")
        for flags in ([], [NO_ID])
    }


def install(source, path, how="overwritten"):
    if how == "replaced":
        shutil.copy2(source, f"{path}.new")
        os.rename(f"{path}.new", path)
    else:
        shutil.copy(source, path)
    return path


def touches(data, *words, **options):
    text = dwell("script", "-i", data, "-F", "ip,sym", "-G", *words, **options).stdout
    return Counter(re.findall(r"\b(original|impostor)$", text, re.M))


@pytest.mark.parametrize("how", ["replaced", "overwritten"])
@pytest.mark.parametrize("options", ["", "-N", "-B"])
def test_a_program_with_no_build_id_is_rebuilt(tmp_path, built, how, options):
    app, env = install(built["original", True], tmp_path / "app"), {"HOME": str(tmp_path)}
    data = record(tmp_path, *FAULTS, *options.split(), app, env=env).data
    assert touches(data, env=env) == {"original": PAGES}
    install(built["impostor", True], app, how)
    assert touches(data, env=env) == ({} if options else {"original": PAGES})
    if options:
        reason = "is not the build that was recorded" if options == "-N" else "has been re"
        assert f"{app} {reason}" in " ".join(dwell("script", "-i", data, env=env).stderr.split())


def test_a_fingerprint_is_no_build_id_to_others(tmp_path, built):
    app, env = install(built["original", True], tmp_path / "app"), {"HOME": str(tmp_path)}
    data = record(tmp_path, *FAULTS, "--call-graph", "dwarf", app, env=env).data
    stacks = run(need("perf"), "script", "-F", "ip,sym", "--no-inline", "-i", data).stdout
    assert len(re.findall(r"original\n.* main\n.* __libc_start", stacks)) == PAGES
    assert str(app) not in dwell("buildid-list", "-i", data).stdout
    assert "could confirm" not in dwell("script", "-i", data, env=env).stderr


def test_a_fingerprint_survives_strip_and_an_archive(tmp_path, built):
    app = install(built["original", True], tmp_path / "app")
    run(need("strip"), app)
    data = record(tmp_path, *FAULTS, "-N", app).data
    install(built["original", True], app)
    dwell("archive", "-o", tmp_path / "packed.tar.zst", data)
    (tmp_path / "there").mkdir()
    run(need("tar"), "xf", tmp_path / "packed.tar.zst", "-C", tmp_path / "there")
    assert touches(data, "--symfs", tmp_path / "there") == {"original": PAGES}


@pytest.mark.parametrize("how", ["replaced", "overwritten"])
def test_perfs_recording_of_a_program_with_no_build_id(tmp_path, built, how):
    need_recording()
    app, data = install(built["original", True], tmp_path / "app"), tmp_path / "perf.data"
    run(need("perf"), "record", "--no-bpf-event", "-N", "-o", data, *FAULTS, app)
    assert touches(data) == {"original": PAGES}
    os.utime(data, ns=(0, data.stat().st_mtime_ns - 10_000_000))  # File times go by ticks.
    install(built["impostor", True], app, how)
    assert touches(data) == {}
    install(built["original", True], app, how)
    assert touches(data, "--symfs", "/") == {"original": PAGES}


def test_perfs_build_id_of_a_program_that_was_rebuilt_meanwhile(tmp_path):
    """perf reads ids when it ends, from what then lies at each path."""
    app = tmp_path / "app"
    program = build(app, name="impostor")
    changed = app.stat().st_mtime_ns - 100 * 10**9
    os.utime(app, ns=(0, changed))

    def names(mapped_before):
        samples = Samples()
        samples.features[3] = samples.string(os.uname().nodename)
        wall = changed - mapped_before
        samples.features[29] = samples.pack("IIQQ", 1, 1, wall, 0)
        samples.features[21] = samples.pack("QQ", 1, 50 * 10**9)
        samples.build_id(app, program.id, USER)
        return samples.within(program, "impostor", with_id=False).names(tmp_path)

    assert names(mapped_before=10**9) == [UNKNOWN]
    assert names(mapped_before=-(10**9)) == names(mapped_before=60 * 10**9) == ["impostor"]


@pytest.mark.parametrize("has_no_id", [False, True])
def test_a_rebuild_during_the_recording(tmp_path, built, has_no_id):
    app, env = install(built["original", has_no_id], tmp_path / "app"), {"HOME": str(tmp_path)}
    script = f"""{app}
        for i in $(seq 500); do [ -e .debug{app}/*/elf ] && break; sleep .02; done
        cp {built["impostor", has_no_id]} {app}; {app}; {app}"""
    data = record(tmp_path, *FAULTS, "sh", "-c", script, env=env, cwd=tmp_path).data
    app.unlink()
    assert touches(data, env=env) == {"original": PAGES, "impostor": 2 * PAGES}


@pytest.mark.parametrize("clock", ["monotonic", "realtime"])
@pytest.mark.parametrize("change", ["cp", "cp -p", "cp --remove-destination"])
def test_a_rebuild_before_the_recorder_could_look(tmp_path, built, change, clock):
    app, env = install(built["original", False], tmp_path / "app"), {"HOME": str(tmp_path)}
    script = f"""kill -STOP $PPID; {app}; sleep .02
        {change} {built["impostor", False]} {app}; {app}; kill -CONT $PPID"""
    done = record(tmp_path, *FAULTS, "-k", clock, "sh", "-c", script, env=env)
    assert touches(done.data, env=env) == {"impostor": PAGES}


def test_a_containers_process_that_ended_before_the_recorder_could_look(tmp_path, built):
    """Its fork lies in the last CPU's ring, which is read after the one with its maps."""
    cpus = os.sched_getaffinity(0)
    inside, env = tmp_path / "root", {"HOME": str(tmp_path)}
    inside.mkdir()
    install(built["impostor", False], inside / "app")
    (tmp_path / "work").write_text(f"""mount -t tmpfs none {inside}
        cp {built["original", False]} {inside}/app
        kill -STOP $PPID; taskset -c {min(cpus)} {inside}/app; kill -CONT $PPID
        for i in $(seq 1000); do grep -qa {inside}/app perf.data && break; sleep .02; done""")
    work = f"{need('taskset')} -c {max(cpus)} unshare -m sh work"
    script = f"{DWELL} record -o perf.data {' '.join(map(str, FAULTS))} {work}"
    in_private_mounts(script, inside, env=env, cwd=tmp_path)
    assert touches(tmp_path / "perf.data", env=env) == {"original": PAGES}


def test_the_kernel_is_not_asked_for_build_ids(tmp_path, built):
    """On many kernels, that request spoils the maps of every other recorder."""
    need_recording()
    log, data, app = tmp_path / "calls", tmp_path / "perf.data", built["original", False]
    tracing = [need("strace"), "-v", "-o", log, "-e", "trace=perf_event_open"]
    run(*tracing, DWELL, "record", "-o", data, *FAULTS, app, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert "mmap2=1" in log.read_text() and "build_id=1" not in log.read_text()
    assert f"{examine(app).id.hex()} {app}" in run(need("perf"), "buildid-list", "-i", data).stdout


def test_stray_bytes_in_an_old_perfs_generations(tmp_path):
    program, samples = build(tmp_path / "app", NO_ID), Samples()
    samples.features[3] = samples.string(os.uname().nodename)
    inode = samples.pack("IIQQ", 8, 1, program.path.stat().st_ino, 0xD123456789ABCDEF)
    body = samples.pack("iiQQQ", PID, PID, BASE, 1 << 24, 0) + inode + samples.pack("II", 5, 2)
    samples.side(MMAP2, body + padded(str(program.path)), 0, PID, misc=USER)
    assert samples.at(BASE + program.offset("hidden")).names(tmp_path) == ["hidden"]


@pytest.mark.parametrize("order", "<>")
def test_maps_that_another_recorder_made_the_kernel_flag(tmp_path, order):
    """They hold a device and an inode, and perf may have listed those as the file's build id."""
    program, chance = build(tmp_path / "app"), random.Random(3)
    samples, majors = Samples(order=order), [0, 7, 8, 9, 20, 253, 254, 259]
    for at, major in enumerate(majors):
        path = tmp_path / f"app{major}"
        path.symlink_to(program.path)
        generation = chance.choice([0, chance.getrandbits(32)])
        minor, number = chance.randrange(64), chance.getrandbits(24)
        inode = samples.pack("IIQQ", major, minor, number, generation)
        if inode[0]:
            samples.build_id(path, inode[4 : 4 + inode[0]], USER)
        body = samples.pack("iiQQQ", PID, PID, BASE, 1 << 24, 0) + inode + samples.pack("II", 5, 2)
        samples.side(MMAP2, body + padded(str(path)), 100 + 2 * at, PID, misc=USER | HAS_ID_FLAG)
        samples.at(BASE + program.offset("hidden"), time=101 + 2 * at)
    assert samples.names(tmp_path) == ["hidden"] * len(majors)
    text = dwell("script", "--show-mmap-events", "-i", tmp_path / "perf.data").stdout
    assert [int(major, 16) for major in re.findall(r" (\w+):\w+ \d+ \d+\]", text)] == majors


def test_short_build_ids_are_not_taken_for_inodes(tmp_path):
    program, chance, samples = build(tmp_path / "app"), random.Random(4), Samples()
    ids = [chance.randbytes(size) for size in (8, 16, 20) for _ in range(300)]
    for identity in ids:
        samples.mmap(1, PID, BASE, 4096, program.path, build_id=identity)
    text = dwell("script", "--show-mmap-events", "-i", samples.file(tmp_path / "data")).stdout
    assert re.findall(r"<(\w+)>", text) == [identity.hex() for identity in ids]


@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
@pytest.mark.parametrize("name", ["perf.data", "recordings/of/last/week/perf.data"])
def test_a_tar_is_named(tmp_path, layout, name):
    packed = tmp_path / "packed"
    with tarfile.open(packed, "w", format=layout) as archive:
        archive.add(Samples().at(BASE).file(tmp_path / "perf.data"), name)
    for done in (
        dwell("report", "-i", packed, status=1),
        dwell("script", "-i", "-", input=packed.read_bytes(), status=1),
    ):
        assert "it is not perf.data but a tar archive; unpack it with tar xf" in done.stderr
