"""Inlined calls and source lines, at every instruction of a program, against addr2line."""

import os
import re
import shutil
from pathlib import Path

import pytest
from call_paths import build, folded, record, section
from harness import dwell, need, run
from inline_data import instructions, sample_each
from perfdata import KERNEL, Recording


def our_sites(data, *options):
    """For each sample, (function, file:line) from the innermost call out."""
    text = dwell("script", "-i", data, "-F", "ip,sym,srcline", *options).stdout
    site = re.compile(r"^\s+[0-9a-f]+ (.*?)(?: \(inlined\))?\n +(\S+)", re.M)
    return [site.findall(sample) for sample in text.strip("\n").split("\n\n")]


def their_sites(addr2line, program, addresses):
    request = "".join(f"{address:#x}\n" for address in addresses).encode()
    text = run(need(addr2line), "-aif", "-e", program, input=request).stdout
    text = run("c++filt", "--no-params", "--no-verbose", input=text.encode()).stdout
    site = re.compile(r"^(.*)\n(?:.*/)?(\S+).*\n", re.M)
    return [site.findall(answer) for answer in re.split(r"^0x\w+\n", text, flags=re.M)[1:]]


def comparable(sites):
    """The outermost name is the symbol table's, and each tool has its own way to say line 0."""
    names = [name for name, _ in sites[:-1]]
    return names, [place if re.search(r":[1-9]\d*$", place) else None for _, place in sites]


def check_every_instruction(folder, program, oracle=None, addr2line="addr2line"):
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the samples are made for x86-64")
    addresses, offsets = zip(*instructions(oracle or program), strict=True)
    ours = our_sites(sample_each(folder / "perf.data", program, offsets))
    theirs = their_sites(addr2line, oracle or program, addresses)
    assert max(map(len, theirs)) > 5
    for address, our, their in zip(addresses, ours, theirs, strict=True):
        # For an innermost call with no linkage name, binutils gives the symbol's name instead.
        if addr2line == "addr2line" and len(their) > 1 and their[0][0].startswith(their[-1][0]):
            their[0] = (our[0][0], their[0][1])
        assert comparable(our) == comparable(their), hex(address)


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-4 -gz", "-gdwarf-4 -gz=zlib-gnu -no-pie"])
def test_against_binutils(tmp_path, flags):
    program = build(tmp_path / "inlined", "inlined.cc", *flags.split(), compiler="g++")
    check_every_instruction(tmp_path, program)


# The addr2line of binutils 2.40 misnumbers DWARF 5's files, and misses clang's inlined calls.
@pytest.mark.parametrize(
    "command",
    [
        "g++ -gdwarf-5",
        "g++ -gdwarf-5 -gz",
        "g++ -gdwarf-5 -gdwarf64",
        "g++ -flto",
        "g++ -ffunction-sections -Wl,--gc-sections",
        "g++ -gsplit-dwarf",
        "clang++ -gdwarf-4",
        "clang++ -gdwarf-5",
        "clang++ -flto -fuse-ld=lld",
    ],
)
def test_against_llvm(tmp_path, command):
    compiler, *flags = command.split()
    program = build(tmp_path / "inlined", "inlined.cc", *flags, compiler=compiler)
    check_every_instruction(tmp_path, program, addr2line="llvm-addr2line")


def test_a_fifo_in_place_of_a_dwo_file_is_not_opened(tmp_path):
    program = build(tmp_path / "inlined", "inlined.cc", "-gsplit-dwarf", compiler="g++")
    (split,) = tmp_path.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    offsets = [offset for _, offset in instructions(program)]
    sites = our_sites(sample_each(tmp_path / "perf.data", program, offsets))
    assert len(sites) == len(offsets) and max(map(len, sites)) == 1


def test_zstd(tmp_path):
    original = build(tmp_path / "original", "inlined.cc", "-gdwarf-4", compiler="g++")
    run("objcopy", "--compress-debug-sections=zstd", original, tmp_path / "inlined")
    check_every_instruction(tmp_path, tmp_path / "inlined", oracle=original)


def test_dwz(tmp_path):
    original = build(tmp_path / "original", "inlined.cc", "-gdwarf-4", compiler="g++")
    program, twin = (shutil.copy(original, tmp_path / name) for name in ("inlined", "twin"))
    run(need("dwz"), "-m", tmp_path / "common.debug", program, twin)
    assert ".gnu_debugaltlink" in run("readelf", "-SW", program).stdout
    check_every_instruction(tmp_path, program, oracle=original)


@pytest.mark.parametrize("compression", ["none", "zlib"])
def test_a_dwz_file_may_hold_strings_alone(tmp_path, compression):
    name, common = "a_name_that_is_long_enough_to_be_worth_sharing", tmp_path / "common.debug"
    (source := tmp_path / "small.c").write_text(
        f"static inline int {name}(int x) {{ return x * x + 3; }}\n"
        f"int main(int count) {{ return {name}(count); }}\n"
    )
    program = build(tmp_path / "small", source)
    run(need("dwz"), "-m", common, program, shutil.copy(program, tmp_path / "twin"))
    run("objcopy", f"--compress-debug-sections={compression}", common)
    assert re.findall(r"\.debug_\w+", run("readelf", "-SW", common).stdout) == [".debug_str"]
    offsets = [offset for _, offset in instructions(program)]
    sites = our_sites(sample_each(tmp_path / "perf.data", program, offsets))
    assert [(name, "small.c:1"), ("main", "small.c:2")] in sites


@pytest.mark.parametrize("compression", ["none", "zlib", "zstd"])
def test_a_kernel_modules_lines_are_relocated(tmp_path, compression):
    (tmp_path / "one.c").write_text("int one(int x) { return x + 1; }\n")
    (tmp_path / "two.c").write_text("\n\nint two(int x) { return x * 2; }\n")
    run("gcc", "-O2", "-g", "-r", "one.c", "two.c", "-o", "both.ko", cwd=tmp_path)
    run("objcopy", f"--compress-debug-sections={compression}", tmp_path / "both.ko")
    start, recording = 0xFFFF_FFFF_C000_0000, Recording()
    event = recording.event()
    recording.kernel_map(start, 0x1000, "/both.ko")
    for offset in re.findall(r"(\w+) T ", run("nm", "-n", tmp_path / "both.ko").stdout):
        recording.sample(event, 1, ip=start + int(offset, 16), misc=KERNEL)
    data = recording.file(tmp_path / "perf.data")
    assert our_sites(data, "--symfs", tmp_path) == [[("one", "one.c:1"), ("two", "two.c:3")]]


def test_lines_of_discarded_code_are_not_shown(tmp_path):
    """The linker leaves them at address 0, from where a long function's reach the real code."""
    unused = "void unused(void)\n{\n" + "sink++;\n" * 1000 + "}\n"
    text = f"volatile long sink;\nint main(void) {{ {'sink--;' * 20} }}\n{unused}"
    (source := tmp_path / "short.c").write_text(text)
    program = build(tmp_path / "short", source, "-ffunction-sections", "-Wl,--gc-sections")
    offsets = [offset for _, offset in instructions(program)]
    sites = our_sites(sample_each(tmp_path / "perf.data", program, offsets))
    assert {name for sample in sites for name, _ in sample} == {"main"}
    assert {comparable(sample)[1][0] for sample in sites} <= {"short.c:2", None}


def test_report_sorts_by_line_and_file(recorded):
    _, data = recorded
    words = ["report", "-i", data, "--stdio", "--no-children", "-g", "none", "--sort"]
    assert re.search(r"% +inlined\.cc:\d+", dwell(*words, "srcline").stdout)
    assert re.search(r"% +inlined\.cc *\n", dwell(*words, "srcfile").stdout)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inlined")
    program = build(folder / "inlined", "inlined.cc", compiler="g++")
    return program, record(folder / "perf.data", program, 3000)


def test_callers_are_expanded_too(recorded):
    _, data = recorded
    stacks = [";".join(stack) for stack in folded("-i", data, inline=True)]
    assert any(re.search(r"churn<.*;std::sort<.*;std::__introsort_loop<", s) for s in stacks)
    assert not any("std::sort<" in name for stack in folded("-i", data) for name in stack)


def test_no_other_program_is_run(recorded):
    _, data = recorded
    assert "(inlined)" in dwell("script", "-i", data, env={"PATH": "/nowhere"}).stdout


@pytest.mark.parametrize(
    ("name", "place", "filler"),
    [
        (".debug_info", 0, 0xFF),
        (".debug_info", 0, 0),
        (".debug_info", 0.5, 0xFF),
        (".debug_info", 0.5, 0),
        (".debug_abbrev", 0, 0xFF),
        (".debug_rnglists", 0.1, 0xFF),
        (".debug_line", 0, 0xFF),
    ],
)
def test_damage_costs_one_warning_and_no_frames(recorded, tmp_path, name, place, filler):
    program, data = recorded
    start, size = section(program, name)
    image, first = bytearray(program.read_bytes()), start + int(size * place)
    image[first : start + size] = bytes([filler]) * (start + size - first)
    damaged = tmp_path / program.relative_to("/")
    damaged.parent.mkdir(parents=True)
    damaged.write_bytes(image)
    for library in re.findall(r"(/\S+) \(", run("ldd", program).stdout):
        path = Path(library).resolve()
        (tmp_path / path.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / path.relative_to("/"))

    def script(*options):
        return dwell("script", "-i", data, "--symfs", tmp_path, *options)

    def physical_frames(text):
        return [line for line in text.splitlines() if not line.endswith("(inlined)")]

    plain = script("-F", "ip,sym", "--no-inline").stdout
    assert " main\n" in plain
    assert physical_frames(script("-F", "ip,sym").stdout) == plain.splitlines()
    assert script("-F", "ip,sym,srcline").stderr.count(f"of {program} is damaged") == 1
