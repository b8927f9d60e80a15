"""Names in programs and libraries, and finding the files that hold them."""

import os
import random
import re
import resource
import shutil
import socket
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from harness import DWELL, Lab, dwell, need, need_recording, run
from perfdata import USER
from symbol_cases import BASE, PID, UNKNOWN, Samples, build, examine, split_debug, write


@pytest.fixture
def program(tmp_path):
    return build(tmp_path / "bin/app")


LAYOUTS = [
    ("gcc", []),
    ("gcc", ["-no-pie"]),
    ("gcc", ["-fuse-ld=lld"]),
    ("gcc", ["-fuse-ld=gold"]),
    ("gcc", ["-Wl,-z,noseparate-code,-z,max-page-size=0x200000"]),
    ("gcc", ["-fcf-protection", "-Wl,-z,ibtplt"]),
    ("gcc", ["-Wl,-z,now"]),
    ("aarch64-linux-gnu-gcc", []),
    ("aarch64-linux-gnu-gcc", ["-no-pie", "-Wl,-z,force-bti"]),
    ("s390x-linux-gnu-gcc", []),
]


@pytest.mark.parametrize(("compiler", "flags"), LAYOUTS, ids=str)
def test_functions_and_plt_entries(tmp_path, compiler, flags):
    program = build(tmp_path / "app", *flags, compiler=compiler)
    listing = run(compiler.replace("gcc", "objdump"), "-d", program.path).stdout
    entries = {int(at, 16): name for at, name in re.findall(r"^(\w+) <(\w+@plt)>:", listing, re.M)}
    assert "strtol@plt" in entries.values()
    samples = Samples().within(program, "hidden", "main", *(at + 4 for at in entries))
    expected = ["hidden+0x0", "main+0x0", *(f"{name}+0x4" for name in entries.values())]
    assert samples.names(tmp_path, offsets=True) == expected
    assert samples.warnings == ""


def compress_section(path, name):
    """The gABI allows it of any section that is not loaded; objcopy does debug sections alone."""
    number = re.search(rf"\[ *(\d+)\] {name} ", run("readelf", "-SW", path).stdout)[1]
    image = bytearray(path.read_bytes())
    image += bytes(-len(image) % 8)
    fields_at = struct.unpack_from("<Q", image, 40)[0] + 64 * int(number) + 8
    flags, address, offset, size = struct.unpack_from("<4Q", image, fields_at)
    packed = struct.pack("<3Q", 1, size, 8) + zlib.compress(image[offset : offset + size])
    struct.pack_into("<4Q", image, fields_at, flags | 0x800, address, len(image), len(packed))
    path.write_bytes(image + packed)


@pytest.mark.parametrize("sections", [".strtab", ".symtab", ".strtab .symtab"])
def test_symbol_tables_may_be_compressed(tmp_path, program, sections):
    for name in sections.split():
        compress_section(program.path, name)
    assert Samples().within(program, "hidden", "main").names(tmp_path) == ["hidden", "main"]


def test_a_static_program_names_its_indirect_functions(tmp_path):
    program = build(tmp_path / "app", "-static")
    listing = run("objdump", "-d", "--disassemble=main", program.path).stdout
    calls = [int(at, 16) for at in re.findall(r"call +(\w+) <", listing)]
    assert "strlen@plt" in Samples().within(program, *calls).names(tmp_path)


def test_aliases_and_labels_are_named_as_perf_names_them(tmp_path):
    lines = ["__asm__(", '".text\\n"']
    choose = random.Random(7).choice
    for place in range(150):
        size = choose([8, 16])
        for alias in range(choose([1, 2, 4])):
            name = f"{choose(['', '_', '__'])}f{place}_{alias}{choose(['', 'x', 'yy'])}"
            lines.append(f'"{choose([".globl", ".weak", ".local"])} {name}\\n{name}:\\n"')
            if choose([True, True, False]):
                lines.append(f'".type {name}, @function\\n.size {name}, {size}\\n"')
        lines.append(f'"{"first:" * (place == 0)}.fill 16, 1, 0x90\\n"')
    program = build(tmp_path / "app", source="\n".join([*lines, ");int main(void) { return 0; }"]))
    first = program.addresses["first"]
    samples = Samples().within(program, *range(first, first + 150 * 16, 4))
    ours = samples.names(tmp_path, offsets=True)
    theirs = run(need("perf"), "script", "-i", tmp_path / "perf.data", "-F", "ip,sym,symoff")
    assert ours == [line.split()[1] for line in theirs.stdout.splitlines()]


def test_a_label_ends_with_its_section(tmp_path, program):
    sections = run("readelf", "-WS", program.path).stdout
    stub = int(re.search(r" \.plt +PROGBITS +(\w+)", sections)[1], 16)
    assert Samples().within(program, "_init", stub).names(tmp_path) == ["_init", UNKNOWN]


def test_demangling_and_no_demangle(tmp_path):
    source = "namespace n { template <class T> T f(T x) { return x; } template int f(int); }"
    program = build(tmp_path / "a.so", "-shared", source=source, compiler="g++", language="c++")
    mangled = next(name for name in program.addresses if name.startswith("_ZN1n"))
    samples = Samples().within(program, mangled)
    assert samples.names(tmp_path) == ["n::f<int>"]
    assert samples.names(tmp_path, "--no-demangle") == [mangled]


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["another id", "no id"])
def test_a_rebuilt_binary_gives_no_names(tmp_path, program, flags):
    samples = Samples().within(program, "hidden")
    build(program.path, *flags, name="impostor")
    assert samples.names(tmp_path) == [UNKNOWN]
    assert f"not the recorded {program.id.hex()}" in samples.warnings


@pytest.mark.parametrize("entry", ["", "/elf"])
@pytest.mark.parametrize("variable", ["HOME", "PERF_BUILDID_DIR"])
def test_a_rebuilt_binary_is_named_from_the_cache(tmp_path, program, entry, variable):
    samples = Samples().within(program, "hidden")
    cache = tmp_path / ".debug" if variable == "HOME" else tmp_path
    shutil.move(program.path, program.id_path(cache, entry))
    build(program.path, name="impostor")
    assert samples.names(tmp_path, env={variable: str(tmp_path)}) == ["hidden"]
    assert samples.warnings == ""


@pytest.mark.parametrize("recorder", ["perf", DWELL], ids=["perf", "dwell"])
def test_the_cache_that_a_recorder_fills(tmp_path, program, recorder):
    need_recording()
    home, data = {"HOME": str(tmp_path)}, tmp_path / "perf.data"
    run(recorder, "record", "-e", "cpu-clock:u", "-o", data, program.path, 10**8, env=home)
    build(program.path, name="impostor")
    names = dwell("script", "-i", data, "-F", "ip,sym", env=home).stdout
    assert " hidden\n" in names and "impostor" not in names


def test_with_no_recorded_id_the_file_is_used_and_that_is_said(tmp_path, program):
    samples = Samples().within(program, "hidden", with_id=False)
    assert samples.names(tmp_path) == ["hidden"]
    assert "no build id" in samples.warnings


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_build_id_that_follows_its_mapping_in_a_pipe(tmp_path, program, jobs):
    samples = Samples().within(program, with_id=False)
    samples.fork(samples.time + 1, PID, PID + 1)
    samples.round()
    samples.at(0x1000).round()
    samples.late_build_id(program.path, program.id, USER)
    for pid in (PID, PID + 1):
        samples.at(BASE + program.offset("hidden"), pid=pid)
    shutil.move(program.path, program.id_path(tmp_path / ".debug", "/elf"))
    build(program.path, name="impostor")
    words = ["script", "-i", "-", "-F", "ip,sym", "--jobs", jobs]
    done = dwell(*words, input=samples.pipe(), env={"HOME": str(tmp_path)})
    assert done.stdout.split()[1::2] == [UNKNOWN, "hidden", "hidden"]
    assert "no build id" not in done.stderr


def test_perf_injects_build_ids_into_a_pipe(program):
    need_recording()
    words = ["-q", "-N", "-e", "cpu-clock:u", "-o", "-", program.path, 10**8]
    stream = run("perf", "inject", "-b", input=run("perf", "record", *words).bytes).bytes
    build(program.path, name="impostor")
    done = dwell("script", "-i", "-", "-F", "ip,sym", input=stream)
    assert "impostor" not in done.stdout
    assert f"not the recorded {program.id.hex()}" in " ".join(done.stderr.split())


def test_a_file_for_another_architecture_is_refused(tmp_path, program):
    samples = Samples(machine="s390x").within(program, "hidden", with_id=False)
    assert samples.names(tmp_path) == [UNKNOWN]
    assert "another architecture" in samples.warnings


def test_a_deleted_binary(tmp_path, program):
    path = f"{program.path} (deleted)"
    samples = Samples().within(program, "hidden", path=path)
    assert samples.names(tmp_path) == ["hidden"]
    shutil.move(program.path, program.id_path(tmp_path / ".debug", "/elf"))
    build(program.path, name="impostor")
    assert samples.names(tmp_path) == [UNKNOWN]
    assert samples.names(tmp_path, env={"HOME": str(tmp_path)}) == ["hidden"]
    unidentified = Samples().within(program, "hidden", path=path, with_id=False)
    assert unidentified.names(tmp_path) == [UNKNOWN]
    assert "deleted while it ran" in unidentified.warnings


def test_a_container_root_as_symfs(tmp_path):
    program = build(tmp_path / "root/opt/app")
    samples = Samples().within(program, "hidden", path="/opt/app")
    assert samples.names(tmp_path, "--symfs", tmp_path / "root") == ["hidden"]
    assert samples.names(tmp_path, env={"HOME": str(tmp_path)}) == [UNKNOWN]
    for place in [
        "/opt/app",
        f"{tmp_path}/.debug",
        "/usr/lib/debug",
        "--symfs",
    ]:
        assert place in samples.warnings


def test_a_path_in_a_warning_stays_text(tmp_path, program):
    samples = Samples().within(program, "hidden", path="/gone/a\nb\x1b[2J")
    assert samples.names(tmp_path) == [UNKNOWN]
    assert "looked in /gone/a\\nb\\x1b[2J" in samples.warnings


@pytest.mark.parametrize("prefix", ["", "/../../../../../../../.."])
def test_under_symfs_nothing_comes_from_the_host(tmp_path, program, prefix):
    shutil.copy(program.path, program.id_path(tmp_path / ".debug", "/elf"))
    (tmp_path / "empty").mkdir()
    samples = Samples().within(program, "hidden", path=f"{prefix}{program.path}")
    options = ["--symfs", tmp_path / "empty"]
    assert samples.names(tmp_path, *options, env={"HOME": str(tmp_path)}) == [UNKNOWN]


@pytest.mark.parametrize("option", ["--symfs", "--kallsyms", "--vmlinux"])
def test_an_option_must_name_the_right_kind_of_file(tmp_path, option):
    data = Samples().at(1).file(tmp_path / "perf.data")
    os.mkfifo(tmp_path / "fifo")
    for path in (tmp_path / "absent", tmp_path / "fifo"):
        assert f"{option} {path}" in dwell("script", "-i", data, option, path, status=1).stderr


@pytest.mark.parametrize("with_id", [True, False])
def test_a_stripped_binary_keeps_its_exported_names(tmp_path, with_id):
    program = build(tmp_path / "app", "-rdynamic")
    run("strip", program.path)
    samples = Samples().within(program, "exported", "hidden", with_id=with_id)
    assert samples.names(tmp_path) == ["exported", UNKNOWN]
    assert "stripped" in samples.warnings and "-dbgsym" in samples.warnings


@pytest.mark.parametrize(
    ("place", "link"),
    [
        ("usr/lib/debug/.build-id/{id}.debug", False),
        (".debug/.build-id/{id}/debug", False),
        ("usr/lib/debug/usr/bin/app.debug", False),
        ("usr/lib/debug/usr/bin/app", False),
        ("usr/lib/debug/bin/app", False),
        ("usr/bin/.debug/app", False),
        ("usr/bin/app.debug", False),
        ("usr/bin/symbols", True),
        ("usr/bin/.debug/symbols", True),
        ("usr/lib/debug/usr/bin/symbols", True),
    ],
)
def test_separate_debug_files(tmp_path, place, link):
    program = build(tmp_path / "usr/bin/app")
    name = f"{program.id.hex()[:2]}/{program.id.hex()[2:]}"
    debug = split_debug(program, tmp_path / place.format(id=name), link)
    samples = Samples().within(program, "hidden", path="/usr/bin/app")
    assert samples.names(tmp_path, "--symfs", tmp_path) == ["hidden"]
    split_debug(build(tmp_path / "other", name="impostor"), debug)
    assert samples.names(tmp_path, "--symfs", tmp_path) == [UNKNOWN]


def test_with_no_id_a_debug_link_is_checked_by_its_checksum(tmp_path):
    program = build(tmp_path / "app", "-Wl,--build-id=none")
    debug = split_debug(program, tmp_path / "app.dbg", link=True)
    samples = Samples().within(program, "hidden")
    assert samples.names(tmp_path) == ["hidden"]
    split_debug(build(tmp_path / "other", "-Wl,--build-id=none", name="impostor"), debug)
    assert samples.names(tmp_path) == [UNKNOWN]


@pytest.mark.parametrize("flags", [flags for compiler, flags in LAYOUTS[:5]], ids=str)
def test_a_debug_file_alone_is_enough(tmp_path, flags):
    program = build(tmp_path / "app", *flags)
    split_debug(program, program.id_path(tmp_path / "usr/lib/debug", ".debug"))
    samples = Samples().within(program, "hidden", "main", path="/gone")
    assert samples.names(tmp_path, "--symfs", tmp_path, offsets=True) == ["hidden+0x0", "main+0x0"]


def test_the_richest_file_wins(tmp_path, program):
    shutil.copy(program.path, program.id_path(tmp_path / ".debug", "/elf"))
    run("strip", "--keep-symbol=main", program.path)
    samples = Samples().within(program, "main", "hidden")
    assert samples.names(tmp_path) == ["main", UNKNOWN]
    assert samples.names(tmp_path, env={"HOME": str(tmp_path)}) == ["main", "hidden"]


def test_mini_debug_info(tmp_path):
    program = build(tmp_path / "app", "-rdynamic")
    mini = split_debug(program, tmp_path / "mini")
    run("objcopy", "--strip-all", "--keep-symbol=hidden", mini)
    run(need("xz"), mini)
    run("objcopy", f"--add-section=.gnu_debugdata={mini}.xz", program.path)
    samples = Samples().within(program, "hidden", "exported")
    assert samples.names(tmp_path) == ["hidden", "exported"]
    assert samples.warnings == ""


@pytest.fixture
def server(tmp_path):
    """A debuginfod that serves a program which is nowhere else; and the environment to reach it."""
    program = build(tmp_path / "served/app")
    split_debug(program, tmp_path / "served/app.debug")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    words = [
        need("debuginfod"),
        "-d",
        tmp_path / "index",
        "-p",
        str(port),
        "-F",
        tmp_path / "served",
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env={"DEBUGINFOD_URLS": ""}, **quiet) as process:
        try:
            reach = {"DEBUGINFOD_URLS": url, "no_proxy": "127.0.0.1"}
            for attempt in range(300):
                env = {**reach, "DEBUGINFOD_CACHE_PATH": str(tmp_path / f"probe{attempt}")}
                if not any(
                    run("debuginfod-find", kind, program.id.hex(), env=env, status=None).returncode
                    for kind in ("executable", "debuginfo")
                ):
                    break
                time.sleep(0.1)
            yield program, {**reach, "DEBUGINFOD_CACHE_PATH": str(tmp_path / "client")}
        finally:
            process.kill()


def test_debuginfod(tmp_path, server):
    program, env = server
    samples = Samples().within(program, "hidden", path="/gone/app")
    assert samples.names(tmp_path, env={**env, "DEBUGINFOD_URLS": ""}) == [UNKNOWN]
    assert samples.names(tmp_path, "--symfs", tmp_path, env=env) == [UNKNOWN]
    assert not (tmp_path / "client").exists()
    assert samples.names(tmp_path, env=env) == ["hidden"]
    program.id = bytes(reversed(program.id))
    unserved = Samples().within(program, "hidden", path="/gone/app")
    assert unserved.names(tmp_path, env=env) == [UNKNOWN]
    assert "DEBUGINFOD_URLS" in unserved.warnings


def own_vdso(folder):
    maps = Path("/proc/self/maps").read_text()
    found = re.search(r"^(\w+)-(\w+) .*\[vdso\]", maps, re.M) or pytest.skip("there is no vDSO")
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        memory.seek(int(found[1], 16))
        vdso = examine(write(folder / "vdso", memory.read(int(found[2], 16) - int(found[1], 16))))
    return vdso, next(name for name in vdso.addresses if re.match(r"__\w+_gettimeofday", name))


def test_this_vdso_is_used_only_if_it_is_the_recorded_one(tmp_path):
    vdso, symbol = own_vdso(tmp_path)
    name = symbol.split("@")[0]
    samples = Samples(machine=os.uname().machine).within(vdso, symbol, path="[vdso]")
    assert samples.names(tmp_path) == [name]
    assert samples.names(tmp_path, "--symfs", tmp_path) == [UNKNOWN]
    unidentified = Samples(machine=os.uname().machine)
    assert unidentified.within(vdso, symbol, path="[vdso]", with_id=False).names(tmp_path) == [
        UNKNOWN
    ]
    unidentified.release(os.uname().release)
    assert unidentified.names(tmp_path) == [name]
    vdso.id = bytes(reversed(vdso.id))
    assert Samples().within(vdso, symbol, path="[vdso]").names(tmp_path) == [UNKNOWN]


def test_a_guest_vdso_comes_from_its_cache():
    assert "__vdso_clock_gettime" in Lab("amd64/threads").dwell("script").stdout


@pytest.mark.parametrize("kind", ["fifo", "device", "folder"])
def test_only_regular_files_are_opened(tmp_path, program, kind):
    samples = Samples().within(program, "hidden")
    program.path.unlink()
    make = {"fifo": os.mkfifo, "device": lambda path: path.symlink_to("/dev/zero")}
    for path in (program.path, program.id_path(tmp_path / ".debug", "/elf")):
        make.get(kind, os.mkdir)(path)
    assert samples.names(tmp_path, env={"HOME": str(tmp_path)}, timeout=30) == [UNKNOWN]
    assert "not a regular file" in samples.warnings


def test_damaged_elf_files(tmp_path, program):
    whole, chance = program.path.read_bytes(), random.Random(3)
    sections = int.from_bytes(whole[40:48], "little")
    regions = [(4, 64), (64, 0x700), (sections - 0x900, sections), (sections, len(whole))]
    samples, places = Samples(), range(0xFF0, 0x1200, 16)
    for number in range(400):
        data = bytearray(whole[: chance.randrange(len(whole))] if number % 10 == 0 else whole)
        for _ in range(chance.randrange(1, 30) * (number % 10 != 0)):
            data[chance.randrange(*chance.choice(regions))] = chance.choice([0, 1, 0x7F, 0xFF])
        samples.mmap(samples.time + 1, PID, BASE, 1 << 24, write(tmp_path / f"bad{number}", data))
        samples.at(*(BASE + place for place in places))
    data = samples.file(tmp_path / "perf.data")
    assert dwell("script", "-i", data, "-F", "ip,sym").stdout.count("\n") == 400 * len(places)


def test_many_binaries_need_few_descriptors(tmp_path, program):
    samples = Samples()
    for number in range(100):
        os.link(program.path, tmp_path / f"copy{number}")
        samples.within(program, "hidden", path=tmp_path / f"copy{number}")
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))  # noqa: E731
    assert samples.names(tmp_path, preexec_fn=limit) == ["hidden"] * 100
