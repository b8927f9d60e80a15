"""`inject --jit`, `--convert-callchain`, `--aslr` and build ids; a jitdump's lines and tables."""

import struct

import perfdata
import pytest
from harness import dwell, need, run
from symbol_cases import BASE, PID, UNKNOWN, Jitdump, Samples, build, jit_samples

DUMP = f"jit-{PID}.dump"
STACK, FAR = 0x7FFC00000000, BASE + 0x1000
REGS_USER, STACK_USER, EXCLUDE_CALLCHAIN_USER = 1 << 12, 1 << 13, 22


def shown(data, fields="ip,sym", program=dwell):
    """What follows the address in each line."""
    lines = program("script", "-i", data, "-F", fields).stdout.splitlines()
    return [line.split(maxsplit=1)[1] for line in lines if line.strip()]


def perf(*words):
    return run(need("perf"), *words)


def source_lines(data):
    return dwell("script", "-i", data, "-F", "ip,srcline").stdout.split()[1::2]


def injected(data, *options):
    output = data.with_name("out.data")
    dwell("inject", *options, "-i", data, "-o", output)
    return output


def test_names_follow_the_code_through_time(tmp_path):
    dump = Jitdump()
    dump.load(5, BASE, 0x10, "first")
    dump.load(5, BASE + 0x100, 0x10, "never_sampled")
    index = dump.load(20, BASE, 0x10, "second")
    dump.move(40, index, BASE, FAR, 0x10)
    samples = jit_samples(str(dump.write(tmp_path / DUMP)), monotonic=True)
    samples.at(BASE + 1, time=10).at(BASE + 1, time=25)
    samples.mmap(26, PID, BASE, 0x1000, "//anon", BASE, protection=5)
    samples.at(BASE + 1, time=30).at(BASE + 1, time=50).at(FAR + 1, time=60)
    output = injected(samples.file(tmp_path / "perf.data"), "--jit")
    (tmp_path / DUMP).unlink()
    expected = ["first", "second", "second", UNKNOWN, "second"]
    assert shown(output) == shown(output, program=perf) == expected
    assert len(list(tmp_path.glob(f"jitted-{PID}-*.so"))) == 2


@pytest.mark.parametrize("order", "<>")
def test_lines(tmp_path, order):
    dump = Jitdump(order)
    dump.lines(BASE, [(BASE, 7, b"/a.js"), (BASE + 4, 300, b"\xff"), (BASE + 8, 2, b"/b.js")])
    dump.load(5, BASE, 0x10, "work")
    samples = jit_samples(str(dump.write(tmp_path / DUMP)), monotonic=True)
    data = samples.at(BASE + 3, BASE + 4, BASE + 15).file(tmp_path / "perf.data")
    expected = ["a.js:7", "a.js:300", "b.js:2"]
    assert source_lines(data) == source_lines(injected(data, "-j")) == expected
    (image,) = tmp_path.glob("jitted-*.so")
    assert not run(need("readelf"), "-aw", image).stderr


def test_lines_of_node_20_which_are_shifted_and_have_damaged_file_names(tmp_path):
    dump, script = Jitdump(), b"/home/someone/project/app.js"
    dump.parts[0] = dump.parts[0][:16] + struct.pack("<I", 0xDEADBEEF) + dump.parts[0][20:]
    freed = b"\x89\x12\x01" + bytes(13) + script[16:]
    dump.lines(BASE, [(BASE + 0x40, 1, freed), (BASE + 0x48, 4, freed)])
    dump.load(5, BASE, 0x10, f"JS:*work {script.decode()}:1:15")
    samples = jit_samples(str(dump.write(tmp_path / DUMP)), monotonic=True)
    data = samples.at(BASE + 7, BASE + 8).file(tmp_path / "perf.data")
    assert source_lines(data) == source_lines(injected(data, "-j")) == ["app.js:1", "app.js:4"]


class StackSamples(Samples):
    """Samples with the stack pointer, the instruction pointer and stack bytes."""

    def __init__(self):
        super().__init__(monotonic=True)
        self.clock.sample_type |= perfdata.CALLCHAIN | REGS_USER | STACK_USER
        self.clock.flags = [*self.clock.flags, EXCLUDE_CALLCHAIN_USER]

    def attr(self, event):
        data = super().attr(event)
        return data[:80] + self.pack("QI", 0b11 << 7, 256) + data[92:]


@pytest.mark.parametrize("option", [None, "--jit", "--convert-callchain"])
def test_code_with_no_frame_pointer_is_unwound_by_its_tables(tmp_path, option):
    dump = Jitdump()
    dump.unwind_table()
    dump.load(5, BASE, 0x10, "leaf")
    dump.load(5, FAR, 0x10, "caller")
    samples = StackSamples()
    samples.mmap(1, PID, 0x10000, 0x1000, str(dump.write(tmp_path / DUMP)))
    samples.mmap(2, PID, BASE, 1 << 24, "//anon", BASE, protection=7)
    tail = struct.pack("<4Q24xQ224xQ", 2, STACK, BASE + 4, 256, FAR + 8, 256)
    samples.sample(samples.clock, 10, PID, ip=BASE + 4, tail=tail)
    data = samples.file(tmp_path / "perf.data")
    assert shown(injected(data, option) if option else data) == ["leaf", "caller"]
    if option == "--convert-callchain":
        assert tail[32:] not in (tmp_path / "out.data").read_bytes()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("program") / "program")


def test_moved_addresses_keep_their_names(tmp_path, program):
    data = Samples().within(program, "hidden", "main").file(tmp_path / "perf.data")
    output = injected(data, "--aslr")
    assert shown(output) == shown(output, program=perf) == ["hidden", "main"]
    top = struct.pack("<Q", BASE)[3:]
    assert top in data.read_bytes() and top not in output.read_bytes()


@pytest.mark.parametrize(
    ("option", "mappings", "with_ids"),
    [("--buildid-all", 2, 0), ("--mmap2-buildid-all", 2, 2), ("--mmap2-buildids", 1, 1)],
)
def test_build_ids_in_mappings(tmp_path, program, option, mappings, with_ids):
    unused = tmp_path / "unused"
    unused.write_bytes(program.path.read_bytes())
    samples = Samples()
    samples.mmap(1, PID, 0x10000, 0x1000, unused)
    data = samples.within(program, "main", with_id=False).file(tmp_path / "perf.data")
    output = injected(data, option)
    text = dwell("script", "-i", output, "--show-mmap-events").stdout
    assert (text.count("MMAP2"), text.count(program.id.hex())) == (mappings, with_ids)
    assert shown(output, program=perf) == ["main"]


def test_known_build_ids(tmp_path, program):
    data = Samples().within(program, "main", with_id=False).file(tmp_path / "perf.data")
    output = injected(data, "-b", "--known-build-ids", f"{'ab' * 20} {program.path}")
    assert perf("buildid-list", "-i", output).stdout.split() == ["ab" * 20, str(program.path)]
    assert "not a build id" in dwell("inject", "-i", data, "--known-build-ids=x", status=1).stderr


def test_a_nameless_frame_is_spelt_alike_before_and_after_conversion(tmp_path, program):
    samples = StackSamples()
    samples.mmap(1, PID, BASE, 1 << 24, program.path, 0, program.id)
    ip = BASE + (1 << 23)
    samples.sample(
        samples.clock, 10, PID, ip=ip, tail=struct.pack("<4Q256xQ", 2, STACK, ip, 256, 256)
    )
    data = samples.file(tmp_path / "perf.data")
    before, after = (
        dwell("report", "-q", "--no-children", "-i", path).stdout
        for path in (data, injected(data, "--convert-callchain"))
    )
    assert f" {ip:#x}\n" in before.replace("---", " ")
    assert f" {ip:#x}\n" in after.replace("---", " ")
