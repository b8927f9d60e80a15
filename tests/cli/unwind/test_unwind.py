"""DWARF stacks against the paths that workloads are known to take."""

import random
import re
import struct
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from call_paths import CUT, WORKLOADS, build, folded, functions_in, own_path, record, section
from guest import guest_fixture
from harness import DWELL, SCRATCH, Lab, dwell, need, run
from perfdata import SAMPLE

FUNCTIONS = functions_in(WORKLOADS / "paths.c") | {"opaque", "low_cfa"}
# The deepest path of each scene. A sample may stop anywhere along it, and nowhere else.
PATHS = {
    "calls": "main calls middle leaf",
    "plt": "main plt",
    "vdso": "main vdso",
    "realign": "main realign realigned spin",
    "callback": "main callback compare spin",
    "signals": "main signals interrupted handler spin",
    "thread": "worker spin",
    "jit": "main jit spin",
}
STARTS = ["main thread"]
PORTABLE = [scene for scene in PATHS if scene != "jit"]
UNITS = 30
NO_EH_FRAME = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
FRAME_POINTERS = ["-fno-omit-frame-pointer"]


def is_along(path, known):
    return any(f"{whole} ".startswith(f"{path} ") for whole in known)


def check_paths(stacks, scenes, most_cut=0.0):
    """Every scene is seen to its end; no stack strays; and nearly all reach their root."""
    known = [PATHS[scene] for scene in scenes] + STARTS
    whole, cut = Counter(), Counter()
    for stack, count in stacks.items():
        if path := own_path(stack, FUNCTIONS):
            (cut if stack[0] == CUT else whole)[path] += count
            if stack[0] != CUT and "main" in stack:
                assert stack[0] == "_start" and stack.index("main") in (2, 3), stack
    assert [path for path in whole if not is_along(path, known)] == []
    assert [path for path in cut if not any(f" {path} " in f" {k} " for k in known)] == []
    assert {PATHS[scene] for scene in scenes} <= set(whole)
    assert cut.total() <= most_cut * whole.total(), cut


def need_linker(flags):
    for flag in flags:
        if flag.startswith("-fuse-ld="):
            need(flag.replace("-fuse-ld=", "ld."))


def paths_of(folder, program, scenes):
    return folded("-i", record(folder / "perf.data", program, UNITS, *scenes, dump=16384))


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", []),
        ("gcc", ["-O0"]),
        ("gcc", ["-no-pie", "-fno-pie", *FRAME_POINTERS]),
        ("gcc", ["-fuse-ld=gold"]),
        ("gcc", ["-fuse-ld=lld"]),
        ("gcc", ["-fuse-ld=lld", "-fcf-protection", "-Wl,-z,force-ibt"]),
        ("gcc", ["-Wl,--no-eh-frame-hdr"]),
        ("gcc", ["-Wl,--no-ld-generated-unwind-info"]),
        ("gcc", ["-static"]),
        ("gcc", ["-static-pie"]),
        ("gcc", NO_EH_FRAME),
        ("gcc", [*NO_EH_FRAME, "-gz"]),
        ("clang", ["-fuse-ld=lld"]),
        ("clang", NO_EH_FRAME),
    ],
    ids=lambda value: value if isinstance(value, str) else " ".join(value),
)
def test_toolchains(tmp_path, compiler, flags):
    need_linker(flags)
    program = build(tmp_path / "paths", "paths.c", *flags, compiler=compiler)
    check_paths(paths_of(tmp_path, program, PORTABLE), PORTABLE)


def test_32_bit_process(tmp_path):
    program = build(tmp_path / "paths", "paths.c", "-static", compiler="i686-linux-gnu-gcc")
    try:
        run(program, 0)
    except OSError:
        pytest.skip("this kernel runs no 32-bit x86 programs")
    scenes = [scene for scene in PORTABLE if scene not in ("vdso", "signals")]
    check_paths(paths_of(tmp_path, program, scenes), scenes)


def test_compressed_debug_frame_in_a_debug_file(tmp_path):
    program, debug = build(tmp_path / "paths", "paths.c", *NO_EH_FRAME), tmp_path / "paths.debug"
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    check_paths(paths_of(tmp_path, program, PORTABLE), PORTABLE)


def test_frame_pointers_where_there_is_no_unwind_information(tmp_path):
    program = build(tmp_path / "paths", "paths.c", *NO_EH_FRAME, "-g0", *FRAME_POINTERS)
    scenes = ["calls", "plt", "vdso", "callback", "signals", "thread", "jit"]
    check_paths(paths_of(tmp_path, program, scenes), scenes, most_cut=0.05)


def test_generated_code(tmp_path):
    program = build(tmp_path / "paths", "paths.c")
    check_paths(paths_of(tmp_path, program, ["jit"]), ["jit"])


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-fuse-ld=gold"],
        ["-fuse-ld=lld"],
        ["-fuse-ld=lld", "-fcf-protection", "-Wl,-z,force-ibt"],
        ["-Wl,--no-ld-generated-unwind-info"],
    ],
    ids=" ".join,
)
def test_the_plt_and_the_vdso_are_sampled(tmp_path, flags):
    """The tests above unwind from either only if a sample happens to fall there."""
    need_linker(flags)
    program = build(tmp_path / "first_calls", "first_calls.c", *flags)
    data = record(tmp_path / "perf.data", program, event="page-faults:u", rate="-c1")
    script = dwell("script", "-i", data, "-F", "ip,sym,dso", "--no-inline").stdout
    assert re.search(r"labs@plt .*\n.* plt .*\n.* main ", script)
    assert re.search(r"\(\[vdso\]\)\n.*libc.*\n.* vdso .*\n.* main ", script)


needs_x86_assembly = pytest.mark.skipif(
    run("uname", "-m").stdout != "x86_64\n", reason="the scene is x86-64 assembly"
)


@needs_x86_assembly
def test_a_return_address_above_the_cfa_belongs_to_its_own_frame(tmp_path):
    stacks = paths_of(tmp_path, build(tmp_path / "paths", "paths.c"), ["trampoline"])
    spinning = {(stack[0], own_path(stack, FUNCTIONS)) for stack in stacks if "spin" in stack}
    assert spinning == {("_start", "main trampoline low_cfa spin")}


@needs_x86_assembly
def test_an_ancestors_frame_pointer_is_not_followed(tmp_path):
    program = build(tmp_path / "paths", "paths.c", *FRAME_POINTERS)
    stacks = paths_of(tmp_path, program, ["assembly"])
    spinning = {(stack[0], own_path(stack, FUNCTIONS)) for stack in stacks if "spin" in stack}
    assert spinning == {("_start", "main assembly opaque spin")}


def test_a_handler_on_its_own_stack_is_cut(tmp_path):
    stacks = paths_of(tmp_path, build(tmp_path / "paths", "paths.c"), ["other_stack"])
    found = {(stack[0], own_path(stack, FUNCTIONS)) for stack in stacks if stack[-1] == "spin"}
    assert found == {(CUT, "interrupted handler spin")}


def test_a_missing_binary_cuts_the_stack(tmp_path):
    program = build(tmp_path / "paths", "paths.c", *FRAME_POINTERS)
    data = record(tmp_path / "perf.data", program, UNITS, "callback")
    program.unlink()
    (stack, _), *_ = folded("-i", data).most_common()
    assert len(stack) == 2 and stack[0] == CUT


def test_cut_stacks_are_marked_and_the_advised_size_mends_them(tmp_path):
    program = build(tmp_path / "paths", "paths.c")
    data = record(tmp_path / "small.data", program, UNITS, "deep")
    deep = [stack for stack in folded("-i", data) if stack[-1] == "spin"]
    assert deep and all(set(stack[1:-1]) == {"recurse"} and stack[0] == CUT for stack in deep)

    advice = dwell("report", "--folded", "-i", data).stderr
    size = int(re.search(r"dwarf,(\d+)", advice)[1])
    assert "%" in advice and 40 * 1024 < size < 64 * 1024
    data = record(tmp_path / "large.data", program, UNITS, "deep", dump=size, rate="-F1000")
    paths = {own_path(stack, FUNCTIONS) for stack in folded("-i", data) if stack[-1] == "spin"}
    assert paths == {f"main deep {'recurse ' * 40}spin"}


def test_many_processes_open_a_binary_no_more_often_than_one(tmp_path):
    program = build(tmp_path / "paths", "paths.c")

    def opens(runs):
        loop = f"for i in $(seq {runs}); do {program} 3 calls; done"
        data, log = record(tmp_path / f"{runs}.data", "sh", "-c", loop), tmp_path / "log"
        words = [need("strace"), "-fo", log, "-e", "trace=openat", DWELL, "script", "-i", data]
        assert " middle" in run(*words, env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout
        return log.read_text().count(f'"{program}"')

    # Symbols, unwind information, .debug_frame in two places, and units.
    assert 0 < opens(30) <= opens(2) + 2


@pytest.mark.parametrize("name", [".eh_frame", ".eh_frame_hdr", ".debug_info", ".debug_line"])
def test_random_damage_loses_no_sample(tmp_path, name):
    program = build(tmp_path / "paths", "paths.c")
    data = record(tmp_path / "perf.data", program, 5, "calls", "plt", "realign", "callback")
    samples = folded("-i", data).total()
    (start, size), intact, seeded = section(program, name), program.read_bytes(), random.Random(1)
    for _ in range(10):
        image = bytearray(intact)
        for _ in range(1 + size // 100):
            image[start + seeded.randrange(size)] = seeded.randrange(256)
        program.write_bytes(image)
        assert (
            dwell("script", "-i", data, "-F", "+srcline").stdout.count(" cpu-clock:u:") == samples
        )


def test_any_number_of_jobs_gives_the_same_stacks(tmp_path):
    data = record(tmp_path / "perf.data", build(tmp_path / "paths", "paths.c"), UNITS, *PORTABLE)
    assert len({dwell("script", "-i", data, "--jobs", jobs).stdout for jobs in (1, 2, 7)}) == 1


BURN = {
    "main heavy shared_leaf": 8,
    "main light shared_leaf": 2,
    "main own_work": 4,
    f"main{' recurse' * 6}": 3,
    "main has_inlines inline_outer inline_inner": 3,
}


@pytest.mark.parametrize("name", ["amd64/dwarf", "arm64/cycles-dwarf", "s390x/dwarf"])
def test_the_known_proportions_of_burn(name):
    functions, paths = {word for path in BURN for word in path.split()}, Counter()
    for stack, count in folded(*Lab(name).options, inline=True).items():
        if path := own_path(stack, functions):
            assert stack[0] == "_start" and stack.index("main") == 3
            paths[path] += count
    assert all(is_along(path, BURN) for path in paths)
    for path, units in BURN.items():
        assert paths[path] / paths.total() == pytest.approx(units / 20, abs=0.05)


def check_signed_pointers(data, options):
    """The guest's processor signs nothing, so put a code in each saved address of the program."""
    maps = dwell("script", "-i", data, "--show-mmap-events", "-F", "tid", *options).stdout
    start, size = (int(x, 16) for x in re.search(r"\[(\w+)\((\w+)\).* r-xp /lab/", maps).groups())
    image = bytearray(data.read_bytes())
    at, length = struct.unpack_from("<2Q", image, 40)
    end, signed = at + length, 0
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", image, at)
        # A sample ends with the stack's bytes, their count, and the data source.
        for word in range(at + length - 16 - GUEST_DUMP, at + length - 16, 8):
            if kind == SAMPLE and 0 <= struct.unpack_from("<Q", image, word)[0] - start < size:
                image[word + 6], signed = 0x5A, signed + 1
        at += length
    data.with_suffix(".signed").write_bytes(image)
    assert signed > 100

    def stacks(path):
        # The address at which a signal arrived lies on the stack too, and is never signed.
        found = folded("-i", path, *options)
        return {stack: count for stack, count in found.items() if "handler" not in stack}

    assert stacks(data.with_suffix(".signed")) == stacks(data)


GUEST_DUMP = 12288
GUEST_SCRIPT = """
for program in /lab/paths*; do
    name=${{program#/lab/}}
    perf record -q --no-bpf-event -e cpu-clock:u -F {rate} --call-graph dwarf,{dump} \\
        -o $name.data $program {units} {scenes}
done
perf record -q --no-bpf-event -e cpu-clock:u -F 1500 -g -o chains.data /lab/paths 4 calls plt
for file in /lab/paths* /usr/lib/*/libc.so.6 /usr/lib/*-linux-*/ld*.so.?; do
    mkdir -p symfs${{file%/*}} && cp $file symfs$file
done
for file in $HOME/.debug/?vdso?/*/vdso; do
    id=$(basename ${{file%/*}})
    folder=symfs/.debug/.build-id/${{id:0:2}}
    mkdir -p $folder && cp $file $folder/${{id:2}}
done
"""
GUESTS = {
    "arm64": (
        "aarch64",
        2,
        list(PATHS),
        {
            "paths-signed": ["-mbranch-protection=standard"],
            "paths-debug-frame": [*NO_EH_FRAME, "-mbranch-protection=standard"],
        },
    ),
    "s390x": (
        "s390x",
        30,
        PORTABLE,
        {"paths-static": ["-static"], "paths-debug-frame": NO_EH_FRAME},
    ),
}


def recordings_on(arch):
    cpu, units, scenes, variants = GUESTS[arch]

    def programs():
        folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
        return [
            build(folder / name, "paths.c", *flags, compiler=f"{cpu}-linux-gnu-gcc")
            for name, flags in {"paths": [], **variants}.items()
        ]

    # A guest's clock runs on while its emulator waits, so a long run must be sampled sparsely.
    rate = 1500 if units < 10 else 300
    script = GUEST_SCRIPT.format(dump=GUEST_DUMP, rate=rate, units=units, scenes=" ".join(scenes))
    return guest_fixture(script, arch, programs)


arm64, s390x = recordings_on("arm64"), recordings_on("s390x")


def check_guest(out, arch):
    _, _, scenes, variants = GUESTS[arch]
    for name in ("paths", *variants):
        stacks = folded("-i", out / f"{name}.data", "--symfs", out / "symfs")
        check_paths(stacks, scenes, most_cut=0.01)
        assert not any(stack[0] == CUT and "clock_gettime" in stack[-1] for stack in stacks)


def test_s390x(s390x):
    check_guest(s390x, "s390x")


def test_arm64(arm64):
    check_guest(arm64, "arm64")
    symfs = ["--symfs", arm64 / "symfs"]
    check_signed_pointers(arm64 / "paths-signed.data", symfs)
    chains = {own_path(stack, FUNCTIONS) for stack in folded("-i", arm64 / "chains.data", *symfs)}
    assert {path for path in chains if path.endswith("leaf")} == {PATHS["calls"]}
