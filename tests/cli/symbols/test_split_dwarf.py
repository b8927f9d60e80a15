"""Split DWARF: .dwo files and .dwp packages give the inlined calls that unsplit DWARF gives."""

import functools
import os
import random
import shutil
import struct
from pathlib import Path

import pytest
from call_paths import section
from harness import DWELL, dwell, need, run
from inline_data import instructions, sample_each
from test_inlines import comparable, our_sites, their_sites

# Calls that are inlined in scattered pieces, so that they have lists of ranges.
SOURCE = """
static inline __attribute__((always_inline)) long UNIT_inner(volatile long *at)
{
    if (__builtin_expect(at[0] > 9, 0))
        return at[1] * at[2];
    return at[3];
}
static inline __attribute__((always_inline)) long UNIT_outer(volatile long *at)
{
    long sum = 0;
    while (at[4])
        sum += UNIT_inner(at + sum);
    return sum;
}
struct UNIT_pair { long a, b; } UNIT_kept;
long _ZUNIT(volatile long *at) { return at[5] ? UNIT_outer(at) + at[6] : UNIT_inner(at + 1) * 3; }
"""
# The second unit's ranges count from its own start, and the others' from 0.
UNITS = {"one": ["-ffunction-sections"], "two": [], "three": ["-ffunction-sections"]}
LEFT_OUT = "some inlined calls of"


def build(folder, command, source=SOURCE):
    """Each unit is in a folder of its own, and all have one name."""
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the samples are made for x86-64")
    compiler, *flags = command.split()
    for name, own in UNITS.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        main = "int main(void) { return 0; }\n" if name == "one" else ""
        (folder / name / "unit.c").write_text(source.replace("UNIT", name) + main)
        words = ["-O2", "-g", *flags, *own, "-c", f"{name}/unit.c", "-o", f"{name}/unit.o"]
        run(need(compiler), *words, cwd=folder)
    (folder / "bin").mkdir(exist_ok=True)
    objects = [f"{name}/unit.o" for name in UNITS]
    run(need("gcc"), *objects, "-Wl,--build-id", "-o", "bin/app", cwd=folder)
    return folder / "bin/app"


def pack(program, packer):
    objects = sorted(program.parent.parent.glob("*/*.dwo"))
    run(need(packer), *objects, "-o", f"{program}.dwp")
    for path in objects:
        path.unlink()
    return program.with_suffix(".dwp")


def sample(folder, program):
    return sample_each(folder / "perf.data", program, [at for _, at in instructions(program)])


def inlined_names(sites):
    return {name for calls in sites for name, _ in calls[:-1]}


EVERY_NAME = {f"{unit}_{function}" for unit in UNITS for function in ("inner", "outer")}


@pytest.fixture(scope="module")
def unsplit_sites(tmp_path_factory):
    @functools.cache
    def sites(compiler):
        whole = build(tmp_path_factory.mktemp("whole"), compiler)
        return their_sites("llvm-addr2line", whole, [at for at, _ in instructions(whole)])

    return sites


@pytest.mark.parametrize(
    ("command", "packer"),
    [
        ("gcc -gdwarf-4", "dwp"),
        ("gcc -gdwarf-5 -gdwarf64 -gz -fdebug-types-section", None),
        ("clang -gdwarf-5", "llvm-dwp"),
        ("clang -gdwarf-4 -fsplit-dwarf-inlining -gsplit-dwarf=single", None),
    ],
)
def test_against_llvm_on_the_unsplit_build(tmp_path, unsplit_sites, command, packer):
    compiler, *flags = command.split()
    program = build(tmp_path / "split", " ".join([compiler, "-gsplit-dwarf", *flags]))
    if packer:
        pack(program, packer)
    ours = our_sites(sample(tmp_path, program))
    assert inlined_names(ours) == EVERY_NAME
    assert list(map(comparable, ours)) == list(map(comparable, unsplit_sites(compiler)))


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder, command = tmp_path_factory.mktemp("builds"), "gcc -gdwarf-4 -gsplit-dwarf"
    build(folder / "other", command, source=SOURCE.replace("_inner", "_other"))
    build(folder / "here", command)
    (folder / "here").rename(folder / "pristine")
    return folder


@pytest.fixture
def here(builds):
    """A fresh copy of the build, in the folder that its skeletons name."""
    shutil.rmtree(builds / "here", ignore_errors=True)
    return shutil.copytree(builds / "pristine", builds / "here")


@pytest.fixture
def program(here):
    return here / "bin/app"


@pytest.fixture
def other(builds, tmp_path):
    return shutil.copytree(builds / "other", tmp_path / "other") / "bin/app"


def test_a_package_compressed_with_zstd(tmp_path, program):
    run("objcopy", "--compress-debug-sections=zstd", pack(program, "dwp"))
    assert inlined_names(our_sites(sample(tmp_path, program))) == EVERY_NAME


def test_a_package_beside_the_debug_file(tmp_path, program):
    package, debug = pack(program, "dwp"), program.parent / ".debug"
    debug.mkdir()
    run("objcopy", "--only-keep-debug", program, debug / "app.debug")
    run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}/app.debug", program)
    package.rename(debug / "app.dwp")
    assert inlined_names(our_sites(sample(tmp_path, program))) == EVERY_NAME


def test_a_build_that_does_not_name_its_folder(tmp_path):
    program = build(tmp_path / "here", f"gcc -gsplit-dwarf -fdebug-prefix-map={tmp_path}/here=.")
    assert inlined_names(our_sites(sample(tmp_path, program))) == EVERY_NAME


@pytest.mark.parametrize("packer", [None, "dwp"])
def test_symfs_holds_all_that_is_read(tmp_path, here, program, packer):
    if packer:
        pack(program, packer)
    data, root = sample(tmp_path, program), tmp_path / "root"
    copy = shutil.copytree(here, root / here.relative_to("/"))
    assert inlined_names(our_sites(data, "--symfs", root)) == EVERY_NAME
    for path in copy.glob("*/*.dw[op]"):
        path.unlink()
    assert not inlined_names(our_sites(data, "--symfs", root))


@pytest.mark.parametrize("packer", [None, "dwp"])
@pytest.mark.parametrize("has_id", [True, False])
def test_archive(tmp_path, here, program, packer, has_id):
    if packer:
        pack(program, packer)
    data, archive = sample(tmp_path, program), tmp_path / "packed.tar.zst"
    if has_id:
        dwell("inject", "-b", "-i", data, "-o", data := tmp_path / "with-ids.data")
    before = our_sites(data)
    dwell("archive", "-i", data, "-o", archive)
    shutil.rmtree(here)
    (there := tmp_path / "there").mkdir()
    run("tar", "xf", archive, "-C", there)
    assert (there / ".build-id").exists() == has_id
    assert our_sites(data, "--symfs", there) == before
    assert inlined_names(before) == EVERY_NAME


def test_a_missing_file_costs_its_own_calls_and_a_warning(tmp_path, here, program):
    (lost := here / "two/unit.dwo").unlink()
    data = sample(tmp_path, program)
    assert inlined_names(our_sites(data)) == EVERY_NAME - {"two_inner", "two_outer"}
    for words in (["script"], ["archive", "-o", tmp_path / "packed.tar.zst"]):
        said = " ".join(dwell(*words, "-i", data).stderr.split())
        assert said.count(LEFT_OUT) == 1 and f"neither {lost} nor a .dwp" in said


@pytest.mark.parametrize("packer", [None, "dwp"])
def test_files_of_another_build_are_not_used(tmp_path, here, program, other, packer):
    if packer:
        pack(program, packer)
        pack(other, packer)
    for path in (tmp_path / "other").glob("*/*.dw[op]"):
        shutil.copy(path, here / path.relative_to(tmp_path / "other"))
    done = dwell("script", "-i", sample(tmp_path, program))
    assert "(inlined)" not in done.stdout
    assert " ".join(done.stderr.split()).count("is of another build") == 1


def test_a_stale_package_does_not_hide_the_objects(tmp_path, program, other):
    shutil.copy(pack(other, "dwp"), program.parent)
    assert inlined_names(our_sites(sample(tmp_path, program))) == EVERY_NAME


def test_a_fifo_in_place_of_a_package_is_not_opened(tmp_path, program):
    os.mkfifo(f"{program}.dwp")
    assert inlined_names(our_sites(sample(tmp_path, program))) == EVERY_NAME


def test_a_damaged_package_costs_no_frames(tmp_path, program):
    package, data = pack(program, "dwp"), sample(tmp_path, program)
    image, chance = package.read_bytes(), random.Random(1)
    frames = dwell("script", "-i", data, "-F", "ip,sym", "--no-inline").stdout.splitlines()
    for name in ("cu_index", "info.dwo", "abbrev.dwo", "str_offsets.dwo"):
        start, size = section(package, f".debug_{name}")
        for _ in range(2):
            damaged = bytearray(image)
            for _ in range(6):
                word = chance.choice([0, 1, 200, 0xFFFFFFFF])
                struct.pack_into("I", damaged, start + chance.randrange(size // 4) * 4, word)
            package.write_bytes(damaged)
            lines = dwell("script", "-i", data, "-F", "ip,sym").stdout.splitlines()
            assert [line for line in lines if not line.endswith("(inlined)")] == frames


@pytest.mark.parametrize("place", ["_Ztwo", "_Ztwo:1", "two/unit.c:5"])
def test_probe_names_the_true_cure(program, place):
    said = dwell("probe", "-x", program, "-V", place, status=1).stderr
    assert "without split DWARF" in " ".join(said.split())


def test_timed_calls_know_of_inlined_copies(program):
    lister = DWELL.parent / "tests/list_call_sites"
    if not lister.exists() or not (DWELL.parent / "src/disassembly/disassembler.so").exists():
        pytest.skip("this dwell has no disassembler, or is not in its build folder")
    pack(program, "dwp")
    assert "is only ever inlined" in run(lister, program, "two_inner").stdout


RUST = """
#![no_std]
#![no_main]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
#[no_mangle]
extern "C" fn main(count: u64) -> u64 {
    (0..count).filter(|n| n % 3 > 0).map(|n| core::hint::black_box(n) * n).sum()
}
"""


def test_rust_packed(tmp_path):
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the samples are made for x86-64")
    (source := tmp_path / "app.rs").write_text(RUST)
    flags = ["-O", "-g", "-Cpanic=abort", "-Csplit-debuginfo=packed", "-Clink-arg=-lc"]
    # rustup finds its compilers under the true home folder.
    home = {"HOME": str(Path.home())}
    run(need("rustc"), *flags, source, "-o", program := tmp_path / "app", env=home)
    ours = our_sites(sample(tmp_path, program))
    theirs = their_sites("llvm-addr2line", program, [at for at, _ in instructions(program)])
    assert "core::hint::black_box" in inlined_names(ours)
    assert [comparable(each)[1] for each in ours] == [comparable(each)[1] for each in theirs]
