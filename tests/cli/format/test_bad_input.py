"""What is cut, damaged or no recording at all is named for what it is."""

import gzip
import os
import random
import resource
import struct
import subprocess

import pytest
from harness import DWELL, Lab, dwell, need_recording
from perfdata import CALLCHAIN, SAMPLE, USUAL, Recording

SAMPLE_SIZE = 56


def counting(count=100, sample_type=USUAL):
    recording = Recording()
    event = recording.event(sample_type=sample_type)
    for time in range(1, count + 1):
        recording.sample(event, time, period=time)
    return recording


def data_offset(path):
    return struct.unpack_from("<Q", path.read_bytes(), 40)[0]


def periods(path, **options):
    return dwell("script", "-F", "period", "-i", path, **options)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "it is empty"),
        (b"cycles: 12 main\n" * 9, "not perf.data but text"),
        (b"\xef\xbb\xbfhello\r\n", "not perf.data but text"),
        (gzip.compress(b"PERFILE2" * 9, mtime=0), "gzip"),
        (b"\x17\x08\x44tracing6\0" + bytes(40), "trace.dat"),
        (b"\x7fELF" + bytes(60), "ELF"),
        (bytes(200), "does not start with PERFILE2"),
        (b"PERFILE2\x68", "ends within its header"),
        (b"PERFILE2" + struct.pack("<Q", 16), "declares no events"),
    ],
)
@pytest.mark.parametrize("command", ["script", "report", "evlist", "buildid-list"])
def test_other_files_are_named(contents, words, command, tmp_path):
    path = tmp_path / "input"
    path.write_bytes(contents)
    assert words in dwell(command, "-i", path, status=1).stderr
    assert words in dwell(command, input=contents, status=1).stderr


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    assert "perf.data: cannot open it: No such" in dwell("script", cwd=tmp_path, status=1).stderr
    assert "holds no recording" in dwell("script", "-i", tmp_path, status=1).stderr


def test_a_cut_file_yields_every_whole_record_a_warning_and_status_1(tmp_path):
    path = counting().file(tmp_path / "perf.data")
    whole, start = path.read_bytes(), data_offset(path)
    for size in [*random.Random(1).sample(range(start, len(whole)), 25), len(whole) - 200]:
        path.write_bytes(whole[:size])
        done = periods(path, status=1)
        kept = min((size - start) // SAMPLE_SIZE, 100)
        assert done.stdout.split() == [str(time) for time in range(1, kept + 1)]
        assert "is cut short" in done.stderr


@pytest.mark.parametrize("command", ["report -q", "report --html", "inject -o"])
def test_what_is_left_of_a_cut_file_is_still_written(command, tmp_path):
    path, result = counting().file(tmp_path / "perf.data"), tmp_path / "result.html"
    os.truncate(path, data_offset(path) + 50 * SAMPLE_SIZE)
    words = command.split() + ([] if command == "report -q" else [result])
    done = dwell(*words, "-i", path, status=1)
    assert "only what is left" in done.stderr
    assert done.stdout or result.stat().st_size


def test_a_damaged_record_is_named_with_its_type_and_offset(tmp_path):
    recording = counting(10)
    recording.records.insert(0, struct.pack("<IHHQ", 10, 0, 16, 0))
    path = recording.file(tmp_path / "perf.data")
    said = periods(path, status=1).stderr
    assert f"MMAP2 (10) record at offset {data_offset(path):#x}:" in said


def test_a_cut_pipe_does_too():
    done = periods("-", input=counting().pipe()[:-9])
    assert len(done.stdout.split()) == 99
    assert "cut short within a record" in done.stderr


def test_a_killed_recorders_samples_are_read():
    done = Lab("amd64/killed").dwell("script", "-G")
    assert done.stdout.count("shared_leaf") > 50
    assert "never finished" in done.stderr


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (struct.pack("<IHH", SAMPLE, 0, 0), "damaged record"),
        (struct.pack("<IHH", 0xDEADBEEF, 0, 8), "damaged record"),
        (struct.pack("<IHH", SAMPLE, 0, 60000), "overruns the end of the data"),
        (struct.pack("<IHHQ", 71, 0, 16, 2**60), "claims a payload"),
        (struct.pack("<IHHQ", 81, 0, 16, 12345), "compressed record is damaged"),
    ],
)
def test_damage_is_an_error_with_its_offset(damage, words, tmp_path):
    recording = counting(10)
    recording.records.insert(5, damage)
    path = recording.file(tmp_path / "perf.data")
    done = periods(path, status=1)
    assert f"offset {data_offset(path) + 5 * SAMPLE_SIZE:#x}" in done.stderr
    assert words in done.stderr
    assert done.stdout.split() == list("12345")


def test_a_call_chain_cannot_overrun_its_record(tmp_path):
    recording = counting(1, USUAL | CALLCHAIN)
    recording.records[0] = recording.records[0][:-8] + struct.pack("<Q", 2**61)
    assert "overrun" in periods(recording.file(tmp_path / "perf.data"), status=1).stderr


@pytest.mark.parametrize("name", ["amd64/sched-stat", "amd64/pipe", "amd64/compressed", "s390x/fp"])
def test_seeded_corruption_never_crashes_or_hangs(name, tmp_path):
    lab, chance, path = Lab(name), random.Random(name), tmp_path / "perf.data"
    whole = lab.data.read_bytes()
    for turn in range(20):
        data = bytearray(whole)
        for _ in range(chance.choice([1, 4, 40])):
            at = chance.randrange(600 if turn % 3 == 0 else len(data))
            data[at] = chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])
        path.write_bytes(data)
        command = ["script", "--header", "-I"] if turn % 2 else ["report", "--stdio"]
        done = dwell(*command, "-i", path, "--symfs", lab.symfs, status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "dwell: " in done.stderr)


def test_control_characters_are_escaped(tmp_path):
    recording = Recording()
    event = recording.event("cpu\033clock")
    recording.comm(1, 1, b"a\nb\033[2J\xc3")
    recording.mmap(2, 1, 0x1000, 0x1000, "/no/\r\x9bfile")
    recording.sample(event, 3)
    path = recording.file(tmp_path / "perf.data")
    done = dwell("script", "-i", path, "--show-task-events", "--show-mmap-events")
    assert len(done.stdout.splitlines()) == 3
    assert r"a\nb\x1b[2J\xc3" in done.stdout
    text = done.stdout + done.stderr + dwell("script", "-i", path, "--header-only").stdout
    text += dwell("evlist", "-i", path).stdout + dwell("buildid-list", "-i", path).stdout
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("command", ["script", "report", "evlist", "--help", "--version"])
def test_a_failed_write_is_an_error(command, tmp_path):
    counting().file(tmp_path / "perf.data")
    with open("/dev/full", "w") as full:
        assert "No space left" in dwell(command, cwd=tmp_path, stdout=full, status=1).stderr


def test_a_closed_pipe_ends_quietly(tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    assert periods(counting().file(tmp_path / "perf.data"), stdout=write_end).stderr == ""
    os.close(write_end)


def test_a_file_that_shrinks_while_it_is_read_is_an_error(tmp_path):
    path = counting(100_000).file(tmp_path / "perf.data")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([DWELL, "script", "--jobs", "1", "-i", path], **pipes) as child:
        child.stdout.read(1)
        os.truncate(path, 4096)
        assert b"shrank" in child.communicate(timeout=60)[1]
    assert child.returncode == 1


def test_another_users_recording_needs_force(tmp_path):
    path = counting().file(tmp_path / "perf.data")
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(path, 4242, 4242)
    assert "--force reads it anyway" in periods(path, status=1).stderr
    assert dwell("script", "-f", "-i", path).stdout


def test_a_hundred_thousand_threads_and_mappings_stay_cheap(tmp_path):
    recording = Recording()
    event = recording.event()
    for number in range(1, 100_001):
        recording.mmap(number, 1, number << 12, 0x1000, f"/no/{number % 7}")
        recording.fork(number, 1, 1 + number)
        recording.sample(event, number, pid=1 + number, ip=(number + 1) // 2 << 12)

    def cap_time():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    path = recording.file(tmp_path / "perf.data")
    names = dwell("script", "-F", "ip,dso", "-i", path, preexec_fn=cap_time).stdout.split()[1::2]
    assert names == [f"(/no/{(number + 1) // 2 % 7})" for number in range(1, 100_001)]


@pytest.mark.parametrize("command", ["stat", "trace"])
def test_text_never_replaces_a_recording(command, tmp_path):
    if command == "trace":
        need_recording("raw_syscalls:sys_enter")
    path = counting().file(tmp_path / "perf.data")
    before = path.read_bytes()
    assert "is a recording" in dwell(command, "-o", path, "--", "true", status=1).stderr
    assert path.read_bytes() == before
