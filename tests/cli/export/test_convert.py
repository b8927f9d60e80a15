"""What every format of `data convert` promises: right totals, and whole output or none."""

import csv
import os
import random
import re
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from conversions import (
    FORMATS,
    Profile,
    convert,
    ctf_events,
    ctf_text,
    document,
    json_lines,
    of_category,
    reported,
    strict_json,
    timeline,
)
from harness import DWELL, FIXTURES, SHARED, Lab, dwell, public
from perfdata import Recording
from recording import in_private_mounts, running, wait_for


def lab_names():
    folders = [*(SHARED / "recordings/lab").glob("*/*/command"), *FIXTURES.glob("*/*/command")]
    return sorted({f"{path.parts[-3]}/{path.parts[-2]}" for path in folders})


def public_names():
    index = SHARED / "recordings/public/INDEX.tsv"
    lines = index.read_text().splitlines() if index.exists() else []
    return [row["file"] for row in csv.DictReader(lines, delimiter="\t")]


def many_samples(count=3000):
    recording = Recording()
    event = recording.event()
    for time in range(1, count + 1):
        recording.sample(event, time * 10**6, ip=time * 0x9E3779B97F4A7C15 % 2**47, cpu=time % 2)
    return recording


def contents(target):
    if target.is_dir():
        return {path.name: path.read_bytes() for path in target.iterdir()}
    return target.read_bytes()


def count_and_sum(periods):
    periods = [int(period) for period in periods]
    return len(periods), sum(periods)


def check_counts(source):
    """A recording of counters: each format adds up to the last totals that `script` prints."""
    last = {}
    for line in dwell("script", *source, "--totals").stdout.splitlines()[1:]:
        cpu, thread, total, _, _, _, event = line.split(None, 6)
        last[cpu, thread, event] = int(total)
    lines = json_lines(source)
    assert sum(
        {(r.get("cpu"), r.get("tid"), r["event"]): int(r["total"]) for r in lines}.values()
    ) == sum(last.values())
    events = ctf_events(convert("ctf", source).target)
    counts = (re.search(r"count = (\d+)", event.fields)[1] for event in events)
    assert count_and_sum(counts) == count_and_sum(line["count"] for line in lines)
    tracks = [e for e in of_category(timeline(source), "counter") if " " not in e["name"]]
    drawn = sum(value for track in tracks for value in track["args"].values())
    assert drawn == pytest.approx(sum(line["value"] for line in lines), rel=0.01)
    for kind in ("json", "pprof"):
        assert "holds counts" in convert(kind, source, status=1).stderr


def check_timeline(source, counts, periods):
    events = timeline(source)
    calls = of_category(events, "syscall")
    drawn = [name for name in counts if not (calls and "syscalls:sys_" in name)]
    assert count_and_sum(event["args"]["period"] for event in of_category(events, "sample")) == (
        sum(counts[name] for name in drawn),
        sum(periods[name] for name in drawn),
    )
    if calls:
        assert sum(call["dur"] for call in calls) == reported(source, "syscall-time").total()


def check_totals(source):
    if dwell("script", *source, "--totals", "-q", status=None).returncode == 0:
        check_counts(source)
        return
    counts, periods = reported(source, "samples"), reported(source, "period")
    wanted = counts.total(), periods.total()
    events = ctf_events(convert("ctf", source).target)
    assert count_and_sum(re.search(r"perf_period = (\d+)", e.fields)[1] for e in events) == wanted
    assert count_and_sum(sample["period"] for sample in document(source)["samples"]) == wanted
    assert count_and_sum(line["period"] for line in json_lines(source)) == wanted
    totals = Profile(convert("pprof", source).target).totals()
    assert (sum(totals[::2]), sum(totals[1::2])) == wanted
    check_timeline(source, counts, periods)


@pytest.mark.parametrize("name", lab_names())
def test_readers_find_the_totals_of_report_in_lab_recordings(name):
    check_totals([*Lab(name).options, "--max-stack", 3])


@pytest.mark.parametrize("name", public_names())
def test_readers_find_the_totals_of_report_in_public_recordings(name, tmp_path):
    check_totals(["-i", public(name), "--symfs", tmp_path, "--max-stack", 3])


@pytest.mark.parametrize("name", ["trace", "fp", "stat-interval", "group", "sched-stat-task"])
def test_a_damaged_recording_gives_an_error_or_output_that_readers_take(name, tmp_path):
    readers = {
        "ctf": ctf_text,
        "pprof": Profile,
        "json": lambda path: strict_json(path.read_bytes()),
        "trace-json": lambda path: strict_json(path.read_bytes()),
    }
    chance, whole, read = random.Random(name), Lab(f"amd64/{name}").data.read_bytes(), 0
    source = ["-i", tmp_path / "perf.data", "--symfs", tmp_path]
    for _ in range(int(os.environ.get("DWELL_MUTATIONS", "8"))):
        data = bytearray(whole)
        for _ in range(chance.choice([2, 10, 40])):
            data[chance.randrange(104, len(data))] = chance.choice([0, 255, chance.randrange(256)])
        source[1].write_bytes(data)
        for kind, reader in readers.items():
            more = ["--all", "--symbols"] * (kind == "ctf" and name != "stat-interval")
            done = convert(kind, source, *more, status=None)
            assert done.returncode in (0, 1) and done.target.exists() == (done.returncode == 0)
            if done.returncode == 0:
                reader(done.target)
                read += 1
        json_lines(source, "--show-task-events", "--show-mmap-events", status=None)
    assert read


@pytest.mark.parametrize("kind", FORMATS)
def test_output_is_the_same_for_any_jobs(kind):
    options = Lab("amd64/sched-syscalls").options + ["--symbols"] * (kind == "ctf")
    one, five = (contents(convert(kind, options, "--jobs", jobs).target) for jobs in (1, 5))
    assert one == five


@pytest.mark.parametrize("kind", FORMATS)
def test_closing_lines_tell_the_size_and_the_samples_that_time_admits(kind, tmp_path):
    data = many_samples().file(tmp_path / "perf.data")
    done = convert(kind, data, "--time", "1.0005,3")
    files = done.target.iterdir() if kind == "ctf" else [done.target]
    size = sum(path.stat().st_size for path in files) / 2**20
    title = {"ctf": "CTF", "json": "JSON", "trace-json": "trace-event"}.get(kind, kind)
    assert done.stderr.splitlines()[-2:] == [
        f"[ perf data convert: Converted '{data}' into {title} data '{done.target}' ]",
        f"[ perf data convert: Converted and wrote {size:.3f} MB (2000 samples) ]",
    ]
    assert not convert(kind, data, "-q").stderr


def test_a_pipe_in_and_a_pipe_out():
    piped = many_samples(10).pipe()
    assert len(ctf_events(convert("ctf", [], input=piped).target)) == 10
    done = convert("json", [], target="/dev/stdout", input=piped)
    assert done.stdout.count('"timestamp"') == 10


@pytest.mark.parametrize("kind", FORMATS)
def test_an_existing_target_needs_force_and_is_then_replaced_whole(kind, tmp_path):
    target, small = tmp_path / "out", many_samples(1).file(tmp_path / "small.data")
    before = contents(convert(kind, many_samples(), target=target).target)
    assert "--force" in convert(kind, small, target=target, status=1).stderr
    assert contents(target) == before
    convert(kind, small, "--force", target=target)
    assert contents(target) == contents(convert(kind, small).target)
    assert sorted(os.listdir(tmp_path)) == ["out", "small.data"]


@pytest.mark.parametrize("intruder", ["notes.txt", "perf.data", "folder", "metadata"])
def test_force_replaces_only_a_ctf_trace(intruder):
    trace = convert("ctf", many_samples(1)).target
    source = many_samples(2)
    if intruder == "folder":
        (trace / intruder).mkdir()
    elif intruder == "perf.data":
        source = source.file(trace / intruder)
    else:
        (trace / intruder).write_text("of value")
    names = os.listdir(trace)
    assert intruder in convert("ctf", source, "-f", target=trace, status=1).stderr
    assert os.listdir(trace) == names


def test_force_takes_perfs_trace_an_empty_folder_and_a_link(tmp_path):
    folder, link = tmp_path / "folder", tmp_path / "link"
    folder.mkdir()
    link.symlink_to(folder)
    convert("ctf", many_samples(2), "-f", target=f"{folder}/")
    (folder / "perf_stream_7").touch()
    convert("ctf", many_samples(1), "-f", target=link)
    assert link.is_symlink() and sorted(os.listdir(folder)) == ["metadata", "perf_stream_1"]


@pytest.mark.parametrize("kind", FORMATS)
def test_force_spares_the_recording_and_other_folders(kind, tmp_path):
    data = many_samples(1).file(tmp_path / "perf.data")
    before = contents(tmp_path)
    for target in (data, tmp_path, tmp_path / "missing/out"):
        assert str(target) in convert(kind, data, "-f", target=target, status=1).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("kind", FORMATS)
def test_output_is_no_more_readable_than_the_recording(kind, tmp_path):
    data = many_samples(1).file(tmp_path / "perf.data")
    for mode in (0o600, 0o644):
        data.chmod(mode)
        target = convert(kind, data, umask=0o022).target
        paths = [target, *target.glob("*")]
        assert {stat.S_IMODE(path.stat().st_mode) & 0o666 for path in paths} == {mode}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_failed_write_leaves_the_old_output(kind, tmp_path):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    target = convert(kind, many_samples(1), target=tmp_path / "out").target
    before = contents(target)
    done = convert(kind, many_samples(), "-f", target=target, status=1, preexec_fn=limit_size)
    assert f"cannot write {target}" in done.stderr and "Converted" not in done.stderr
    assert contents(target) == before and os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_full_disk_is_an_error_and_leaves_nothing(kind, tmp_path):
    data, disk = many_samples().file(tmp_path / "perf.data"), tmp_path / "disk"
    disk.mkdir()
    script = f"""mount -t tmpfs -o size=16k none {disk}
        {DWELL} data convert -i {data} --to-{kind} {disk}/out || echo failed; ls -A {disk}"""
    done = in_private_mounts(script, disk)
    assert done.stdout == "failed\n" and "No space left on device" in done.stderr


def test_script_json_fails_on_a_full_disk(tmp_path):
    with Path("/dev/full").open("wb") as full:
        data = many_samples().file(tmp_path / "perf.data")
        assert "No space" in dwell("script", "--json", "-i", data, stdout=full, status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("kind", FORMATS)
def test_an_interruption_leaves_nothing(kind, number, tmp_path):
    def has_output():
        return any(str(tmp_path) in os.path.realpath(path) for path in descriptors.iterdir())

    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    words = [DWELL, "data", "convert", f"--to-{kind}", tmp_path / "out"]
    with running(*words, stdin=subprocess.PIPE, text=False, preexec_fn=hear_interrupts) as child:
        descriptors = Path(f"/proc/{child.pid}/fd")
        child.stdin.write(many_samples().pipe())
        child.stdin.flush()
        wait_for(has_output)
        child.send_signal(number)
        assert child.wait() == -number
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "dwell data convert"),
        ("convert", "name a format"),
        ("convert --to-ctf a --to-json b", "exclude each other"),
        ("convert --to-json a --tod", "does not go with --tod"),
        ("convert --to-pprof a --all", "does not go with --all"),
        ("convert --to-trace-json a --symbols", "does not go with --symbols"),
        ("convert --to-ctf a --weight wall", "does not go with --weight"),
        ("convert --to-json -", "/dev/stdout"),
        ("convert --to-json a -Z", "no option -Z"),
    ],
)
def test_mistakes_are_named(words, message, tmp_path):
    assert message in dwell("data", *words.split(), cwd=tmp_path, status=1).stderr
    assert not os.listdir(tmp_path)
