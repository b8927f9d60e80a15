"""Names that a recording carries, from records that are made here by hand."""

import random

import pytest
from harness import dwell
from symbol_cases import (
    BASE,
    KERNEL_BASE,
    MODULE_BASE,
    MODULE_PATH,
    PID,
    UNKNOWN,
    Samples,
    build,
    jit_samples,
    kernel_samples,
)

READ, MISC_NAMES, TIMED = 8, 0x1180, 2
GONE, ID = "/gone/program", bytes(range(1, 21))
CODE = f"build {ID.hex()} {GONE}"


def entry(samples, start, size, name, plain="", timed=None):
    data = samples.pack("QQBB", start, size, TIMED if timed else 0, 1)
    data += samples.pack("QQ", *timed) if timed else b""
    return data + f"{name}\0{plain}\0".encode()


def carry(samples, code, *entries, version=1, count=None):
    body = bytes(32) + samples.pack("IHHQ", version, 0, 0, len(samples.records))
    body += samples.pack("I", count or len(entries)) + code.encode() + b"\0"
    body += b"".join(entry(samples, *fields) for fields in entries)
    samples.side(READ, body + bytes(-len(body) % 8), 0, 0, misc=MISC_NAMES)
    return samples


def gone_program(identity=ID, **options):
    samples = Samples(**options)
    samples.mmap(1, PID, BASE, 1 << 24, GONE, 0, identity)
    return samples


@pytest.mark.parametrize("order", "<>")
def test_a_missing_file_has_the_carried_names_and_no_warning(tmp_path, order):
    samples = carry(
        gone_program(order=order), CODE, (0x100, 0x20, "_Z1fv", "f"), (0x120, 8, "g\x1b")
    )
    samples.at(BASE + 0x11F, BASE + 0x120)
    assert samples.names(tmp_path, offsets=True) == ["f+0x1f", "g\\x1b+0x0"]
    assert not samples.warnings
    assert samples.names(tmp_path, "--no-demangle")[0] == "_Z1fv"


def test_what_is_not_named_is_still_warned_of(tmp_path):
    samples = carry(gone_program(), CODE, (0x100, 0x20, "f")).at(BASE + 0x100, BASE + 0x120)
    assert samples.names(tmp_path) == ["f", UNKNOWN]
    assert f"{GONE} (50.0%): not found" in samples.warnings


@pytest.mark.parametrize("identity", [bytes([7] * 20), None])
def test_another_build_at_that_path_does_not_get_them(tmp_path, identity):
    samples = carry(gone_program(identity), CODE, (0x100, 0x20, "f")).at(BASE + 0x100)
    assert samples.names(tmp_path) == [UNKNOWN]


def test_the_real_file_comes_first(tmp_path):
    program = build(tmp_path / "program")
    code = f"build {program.id.hex()} {program.path}"
    samples = carry(Samples(), code, (program.offset("exported"), 4, "carried"))
    assert samples.within(program, "exported", "hidden").names(tmp_path) == ["exported", "hidden"]


def test_the_kernel_and_a_module(tmp_path):
    samples = carry(kernel_samples(), "kernel", (0x100, 0x10, "first"))
    carry(samples, f"module {MODULE_PATH}", (0x40, 0x10, "tail"))
    samples.at(KERNEL_BASE + 0x104, MODULE_BASE + 0x48)
    assert samples.names(tmp_path, offsets=True) == ["first+0x4", "tail+0x8"]
    assert not samples.warnings


def test_a_kernel_whose_place_was_hidden_is_not_named(tmp_path):
    samples = Samples()
    samples.kernel_map(0, 0)
    carry(samples, "kernel", (KERNEL_BASE, 0x10, "first")).at(KERNEL_BASE)
    assert samples.names(tmp_path) == [UNKNOWN]


def test_jit_code_goes_by_time_and_may_be_named_late(tmp_path):
    code = f"jit {PID}"
    samples = carry(jit_samples(), code, (0, 0, "", "", (BASE, 100)))
    for time in range(100, 5100):
        samples.at(BASE, time=time)
        samples.round()
    history = [("old", 100), ("", 2000), ("new", 3000)]
    carry(samples, code, *((BASE, 16, name, "", (BASE, since)) for name, since in history))
    assert samples.names(tmp_path) == ["old"] * 1900 + [UNKNOWN] * 1000 + ["new"] * 2100


def test_a_later_version_and_a_cut_entry_are_passed_over(tmp_path):
    samples = carry(gone_program(), CODE, (0x100, 8, "later"), version=2)
    carry(samples, CODE, (0x200, 8, "whole"), count=2**32 - 1).at(BASE + 0x100, BASE + 0x200)
    assert samples.names(tmp_path) == [UNKNOWN, "whole"]


def test_they_come_through_a_pipe_and_through_inject(tmp_path):
    samples = carry(gone_program(), CODE, (0x100, 8, "f")).at(BASE + 0x100)
    injected = dwell("inject", "-b", input=samples.pipe()).bytes
    done = dwell("script", "-i", "-", "-F", "ip,sym", input=injected)
    assert (done.stdout.split()[1:], done.stderr) == (["f"], "")


def test_an_address_has_the_smallest_function_that_covers_it(tmp_path):
    chance = random.Random(1)
    sizes = {chance.randrange(1, 1 << chance.randrange(1, 14)) for _ in range(300)}
    functions = [(chance.randrange(1 << 16), size, f"f{size}") for size in sorted(sizes)]
    edges = [max(at + step, 0) for at, size, _ in functions for step in (-1, 0, size - 1, size)]
    samples = carry(gone_program(), CODE, *chance.sample(functions, len(functions)))
    assert samples.at(*(BASE + edge for edge in edges)).names(tmp_path) == [
        next((name for at, size, name in functions if at <= edge < at + size), UNKNOWN)
        for edge in edges
    ]
