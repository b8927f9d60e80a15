"""Each limit of docs/limits.md: past it, a clear end within a cap on memory and CPU time."""

import resource
import struct
from array import array

import pytest
from counterdata import Counters
from harness import dwell, is_sanitized, need, run
from perfdata import (
    CALLCHAIN,
    CONTEXT_KERNEL,
    FINISHED_ROUND,
    MMAP,
    SAMPLE,
    TID,
    USER,
    USUAL,
    Recording,
)

GIB = 1 << 30
ATTR, AUXTRACE, COMPRESSED, DEFERRED_CHAIN = 64, 71, 81, 22
CONTEXT_DEFERRED, DEFERS_CHAINS = 2**64 - 640, 38


def capped(*words, memory=GIB // 2, seconds=10, status=1, **options):
    def cap():
        # A sanitizer reserves terabytes, and runs several times slower.
        if not is_sanitized():
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (10 if is_sanitized() else 1),) * 2)

    return dwell(*words, "--jobs", 2, preexec_fn=cap, status=status, **options)


def framed(kind, body=b"", misc=USER):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def add_compressed(recording, block, times):
    stream = run(need("zstd"), "-c", input=block).bytes * times
    for at in range(0, len(stream), 60_000):
        recording.record(COMPRESSED, stream[at : at + 60_000])


def untimed():
    """Its records carry nothing but their thread, so they are as small as they can be."""
    recording = Recording()
    recording.event(sample_type=TID, flags=[])
    return recording


@pytest.mark.parametrize(("count", "status"), [(65_536, 0), (65_537, 1)])
def test_events(count, status):
    recording = Recording()
    attr = recording.attr(recording.event())
    events = b"".join(framed(ATTR, attr + struct.pack("<Q", n + 1)) for n in range(count))
    done = capped("evlist", input=recording.pipe()[:16] + events, status=status)
    assert len(done.stdout.splitlines()) == (0 if status else count)
    assert ("more than 65536 events" in done.stderr) == bool(status)


def test_event_ids(tmp_path):
    count = 2**24 + 1
    path = untimed().file(tmp_path / "x")
    with path.open("r+b") as file:
        start = file.seek(0, 2)
        file.write(array("Q", range(1, count + 1)))
        file.seek(104 + 8 + 128)  # past the header, the one id and the attr
        file.write(struct.pack("<QQ", start, 8 * count))
    done = capped("evlist", "-i", path, memory=4 * GIB, seconds=30)
    path.unlink()
    assert "more than 16777216 event ids" in done.stderr


def test_threads(tmp_path):
    recording = untimed()
    # Each sample brings two threads: its own, and its process's first.
    count = 2**22 + 1
    words = array("I", framed(SAMPLE, bytes(8)) * count)
    words[2::4] = array("I", range(1, count + 1))
    words[3::4] = array("I", range(count + 1, 2 * count + 1))
    recording.records.append(words.tobytes())
    path = recording.file(tmp_path / "x")
    done = capped("report", "--stats", "-i", path, memory=4 * GIB, seconds=30)
    path.unlink()
    assert "more threads than the limit of 8388608" in done.stderr


def test_mappings(tmp_path):
    recording = untimed()
    recording.records.append(framed(200, bytes(60_000)) * 20)  # so that it is no bomb
    mapping = framed(MMAP, struct.pack("<iiQQQ8s", 1, 1, 4096, 4096, 0, b"[x]"))
    add_compressed(recording, framed(FINISHED_ROUND) + mapping * 2**16, 2**9 + 1)
    done = capped("report", "--stats", "-i", recording.file(tmp_path / "x"), seconds=30)
    assert "more mappings than the limit of 33554432" in done.stderr


@pytest.mark.parametrize("is_pipe", [False, True], ids=["file", "pipe"])
def test_a_bomb_that_would_fill_memory(tmp_path, is_pipe):
    recording = Recording()
    recording.sample(recording.event(), 1, tail=bytes(60_000))
    add_compressed(recording, recording.records.pop() * 1000, 1000)  # 60 GB
    source = recording.pipe() if is_pipe else None
    path = "-" if is_pipe else recording.file(tmp_path / "x")
    done = capped("report", "-i", path, input=source, memory=3 * GIB // 2)
    assert "past the limit of 2048 times their size between round markers" in done.stderr


@pytest.mark.parametrize("command", [["report"], ["sql", "select max(pid) from samples"]], ids=str)
def test_a_bomb_that_would_take_hours(tmp_path, command):
    recording = untimed()
    block = framed(FINISHED_ROUND) + framed(SAMPLE, struct.pack("<ii", 1, 1)) * 2**20
    add_compressed(recording, block, 10_000)  # ten billion samples
    done = capped(*command, "-i", recording.file(tmp_path / "x"), memory=GIB)
    assert "past the limit of 64 records a byte" in done.stderr


def test_copies_of_an_idle_stack_are_no_bomb(tmp_path):
    recording = Recording()
    recording.sample(recording.event(), 1, tail=bytes(60_000))
    add_compressed(recording, recording.records.pop() * 200 + framed(FINISHED_ROUND), 100)  # 1.2 GB
    done = capped("script", "-F", "tid", "-i", recording.file(tmp_path / "x"), status=0)
    assert len(done.stdout.split()) == 20_000


def test_a_payload():
    recording = untimed()
    recording.record(AUXTRACE, struct.pack("<Q32x", GIB + 8))
    assert "the limit is 1073741824" in capped("script", input=recording.pipe()).stderr


def test_counters(tmp_path):
    recording = Counters(["faults"] * 3)
    recording.begin(cpus=range(1024), threads=dict.fromkeys(range(1, 1025), "t"))
    recording.end_round(1)
    done = capped("script", "-i", recording.file(tmp_path / "x"))
    assert "more than the limit of 2097152 counters" in done.stderr


@pytest.mark.parametrize(
    ("options", "depth", "warns"),
    [([], 8192, True), (["--max-stack", 99_999], 8192, True), (["--max-stack", 50], 50, False)],
)
def test_stack_depth(tmp_path, options, depth, warns):
    recording = Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN, flags=[18, DEFERS_CHAINS])
    # One record cannot hold so many, but a sample and its deferred user frames can.
    recording.sample(event, 1, chain=[CONTEXT_KERNEL, *range(1, 5001), CONTEXT_DEFERRED, 7])
    recording.side(DEFERRED_CHAIN, struct.pack("<5002Q", 7, 5000, *range(1, 5001)), 2, 1)
    done = capped("script", "-F", "ip", "-i", recording.file(tmp_path / "x"), *options, status=0)
    assert len(done.stdout.split()) == depth
    assert ("deeper than the limit of 8192 frames" in done.stderr) == warns


@pytest.mark.parametrize(
    "argument",
    ["(" * 50_000 + "REC->n" + ")" * 50_000, "-" * 100_000 + "REC->n", "1+" * 200_000 + "REC->n"],
    ids=["parentheses", "operators", "length"],
)
def test_a_print_format_past_its_limits_gives_the_fields_by_name(tmp_path, argument):
    recording = Recording()
    event = recording.tracepoint("a:b", [("int n", 4, 1)], f'"value %d", {argument}')
    recording.sample(event, 1, fields=struct.pack("<i", 42))
    done = capped("script", "-F", "trace", "-i", recording.file(tmp_path / "x"), status=0)
    assert done.stdout.split() == ["n=42"]


def test_jobs(tmp_path):
    done = dwell("script", "-i", untimed().file(tmp_path / "x"), "--jobs", 65, status=1)
    assert "--jobs cannot be more than 64" in done.stderr


@pytest.mark.parametrize(
    ("words", "size"),
    [(["script", "--comms", "file://big"], 64 << 20), (["sql", "-f", "big"], 16 << 20)],
    ids=["list", "query"],
)
def test_text_files(tmp_path, words, size):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(100 * GIB)
    done = capped(*words, "-i", untimed().file(tmp_path / "x"), cwd=tmp_path)
    assert "big" in done.stderr and str(size) in done.stderr
