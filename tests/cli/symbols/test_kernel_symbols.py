"""Names in the kernel and its modules: never those of another build or another boot."""

import os
import re
import shutil
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import Lab, dwell, need, need_recording, run
from symbol_cases import (
    KERNEL_BASE,
    MODULE_BASE,
    MODULE_PATH,
    UNKNOWN,
    Samples,
    build_kernel,
    build_module,
    kallsyms,
    kernel_samples,
    write,
)


@pytest.mark.parametrize("base", [KERNEL_BASE, 0xFFFFFFFF81000000, 0xFFFFFFFFB2200000], ids=hex)
def test_kallsyms_of_any_boot_is_relocated(tmp_path, base):
    samples = kernel_samples().at(KERNEL_BASE + 0x104, KERNEL_BASE + 0x200)
    path = write(tmp_path / "kallsyms", kallsyms(base))
    assert samples.names(tmp_path, "--kallsyms", path, offsets=True) == ["first+0x4", "second+0x0"]
    assert samples.warnings == ""


def test_kallsyms_as_an_editor_saves_it(tmp_path):
    lines = kallsyms().splitlines()
    text = "\ufeff" + " \r\n\r\n".join([lines[0], *reversed(lines[1:])])
    samples = kernel_samples().at(KERNEL_BASE + 0x104, MODULE_BASE + 0x44)
    assert samples.names(tmp_path, "--kallsyms", write(tmp_path / "k", text)) == ["first", "tail"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (kallsyms(length=0x2000), "of another kernel"),
        (kallsyms().replace(" _text", " _other"), "lacks _text"),
        (re.sub(r"(?m)^\w+", "0" * 16, kallsyms()), "kptr_restrict"),
        ("not symbols\n", "no kernel symbols"),
    ],
    ids=["length", "anchor", "zeros", "text"],
)
def test_a_wrong_kallsyms_is_refused(tmp_path, text, reason):
    samples = kernel_samples().at(KERNEL_BASE + 0x104, MODULE_BASE + 4)
    assert samples.names(tmp_path, "--kallsyms", write(tmp_path / "k", text)) == [UNKNOWN] * 2
    assert reason in samples.warnings


@pytest.mark.parametrize("length", [0xFFFFFFFFC0000000 - KERNEL_BASE, 2**64 - 1 - KERNEL_BASE])
def test_a_map_that_does_not_end_with_the_code_proves_nothing(tmp_path, length):
    samples = Samples()
    samples.kernel_map(KERNEL_BASE, length)
    samples.at(KERNEL_BASE + 0x104)
    assert samples.names(tmp_path, "--kallsyms", write(tmp_path / "k", kallsyms())) == ["first"]


@pytest.mark.parametrize("shift", [-0x1000, 0x1000, 0x100000])
def test_a_module_of_another_boot_gives_no_names(tmp_path, shift):
    samples = kernel_samples().at(KERNEL_BASE + 0x104, MODULE_BASE + 4, MODULE_BASE + 0x1004)
    path = write(tmp_path / "kallsyms", kallsyms(module_base=MODULE_BASE + shift))
    assert samples.names(tmp_path, "--kallsyms", path) == ["first", UNKNOWN, UNKNOWN]
    assert "another address" in samples.warnings


def test_a_module_is_called_what_kallsyms_calls_it(tmp_path):
    data = kernel_samples().at(MODULE_BASE).file(tmp_path / "perf.data")
    words = ["--kallsyms", write(tmp_path / "k", kallsyms()), "--stdio", "--sort", "dso,sym"]
    assert re.search(r"\[my_mod\] +\[k\] head", dwell("report", "-i", data, *words).stdout)


def test_the_cached_kallsyms_of_the_recorded_build(tmp_path):
    folder = tmp_path / ".debug/[kernel.kallsyms]" / ("ab" * 20)
    write(folder / "kallsyms", kallsyms(0xFFFFFFFF81000000))
    samples = kernel_samples().at(KERNEL_BASE + 0x104)
    samples.build_id("[kernel.kallsyms]", b"\xab" * 20)
    assert samples.names(tmp_path, env={"HOME": str(tmp_path)}) == ["first"]


@pytest.mark.parametrize(("build", "name"), [(b"\xcd", "tail"), (b"\xce", UNKNOWN)])
def test_the_cached_offsets_of_the_recorded_module(tmp_path, build, name):
    offsets = "0000000000000000 t head\t[my_mod]\n0000000000000040 t tail\t[my_mod]\n"
    write(tmp_path / ".debug/.build-id/cd" / ("cd" * 19) / "kallsyms", offsets)
    samples = kernel_samples().at(MODULE_BASE + 0x44)
    samples.build_id(MODULE_PATH, build * 20)
    assert samples.names(tmp_path, env={"HOME": str(tmp_path)}) == [name]


def test_a_build_id_that_follows_the_kernels_map_in_a_pipe(tmp_path):
    write(tmp_path / ".debug/[kernel.kallsyms]" / ("ab" * 20) / "kallsyms", kallsyms())
    samples = kernel_samples().at(0x1000)
    samples.round()
    samples.round()
    samples.late_build_id("[kernel.kallsyms]", b"\xab" * 20)
    stream = samples.at(KERNEL_BASE + 0x104, MODULE_BASE + 4).pipe()
    done = dwell("script", "-i", "-", "-F", "ip,sym", input=stream, env={"HOME": str(tmp_path)})
    assert done.stdout.split()[1::2] == [UNKNOWN, "first", "head"]


def test_the_running_kernel_only_if_it_is_the_recorded_one(tmp_path):
    need_recording("cpu-clock:k")
    if re.search(r"^0+ T _stext$", Path("/proc/kallsyms").read_text(), re.M):
        pytest.skip("the kernel hides its addresses here")
    data = tmp_path / "perf.data"
    workload = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20"]
    run("perf", "record", "-N", "-e", "cpu-clock:k", "-o", data, *workload)
    words = ["script", "-i", data, "-F", "ip,sym,symoff"]
    assert dwell(*words).stdout == run("perf", *words, "--kallsyms", "/proc/kallsyms").stdout

    listed = run("perf", "buildid-list", "-i", data).stdout
    identity = bytes.fromhex(re.search(r"(\w+) \[kernel", listed)[1])
    data.write_bytes(data.read_bytes().replace(identity, bytes(reversed(identity))))
    done = dwell(*words)
    assert {line.split()[1] for line in done.stdout.splitlines()} == {UNKNOWN}
    assert f"the running kernel has build id {identity.hex()}" in " ".join(done.stderr.split())


@pytest.mark.parametrize("wrong", ["release", "machine"])
def test_with_no_id_the_running_kernel_must_be_the_recorded_release(tmp_path, wrong):
    host = os.uname()
    samples = kernel_samples(machine="sparc" if wrong == "machine" else host.machine)
    samples.release("0.1" if wrong == "release" else host.release)
    assert samples.at(KERNEL_BASE + 0x104).names(tmp_path) == [UNKNOWN]
    assert "not the recorded release" in samples.warnings


def test_vmlinux_is_relocated_and_checked(tmp_path):
    image = build_kernel(tmp_path / "image")
    samples = kernel_samples().at(KERNEL_BASE + 0x104, KERNEL_BASE + 0x110)
    assert samples.names(tmp_path, "--vmlinux", image.path, offsets=True) == ["first+0x4", UNKNOWN]
    longer = build_kernel(tmp_path / "longer", length=0x2000)
    assert samples.names(tmp_path, "--vmlinux", longer.path) == [UNKNOWN] * 2
    assert "of another kernel" in samples.warnings
    samples.build_id("[kernel.kallsyms]", longer.id)
    assert samples.names(tmp_path, "--vmlinux", image.path) == [UNKNOWN] * 2
    assert f"not the recorded {longer.id.hex()}" in samples.warnings


@pytest.mark.parametrize(
    "place", ["boot/vmlinux-0.0", "usr/lib/debug/lib/modules/0.0/vmlinux", "vmlinux"]
)
def test_vmlinux_in_its_usual_places(tmp_path, place):
    samples = kernel_samples().at(KERNEL_BASE + 0x104)
    samples.build_id("[kernel.kallsyms]", build_kernel(tmp_path / place).id)
    assert samples.names(tmp_path, "--symfs", tmp_path) == ["first"]


@pytest.mark.parametrize("packer", [None, "xz", "gzip", "zstd"])
def test_a_module_file(tmp_path, packer):
    module = build_module(tmp_path / MODULE_PATH.lstrip("/"))
    suffix = {None: "", "xz": ".xz", "gzip": ".gz", "zstd": ".zst"}[packer]
    if packer:
        write(Path(f"{module.path}{suffix}"), run(need(packer), "-c", module.path).bytes)
        module.path.unlink()
    for identity, names in [(module.id, ["head+0x4", "tail+0x1"]), (b"\1" * 20, [UNKNOWN] * 2)]:
        samples = kernel_samples(MODULE_PATH + suffix).at(MODULE_BASE + 4, MODULE_BASE + 0x41)
        samples.build_id(MODULE_PATH + suffix, identity)
        assert samples.names(tmp_path, "--symfs", tmp_path, offsets=True) == names


@pytest.mark.parametrize(("plt_size", "name"), [(0xA70, "head"), (0, UNKNOWN)])
def test_on_s390x_a_module_file_needs_the_address_of_its_code(tmp_path, plt_size, name):
    samples = Samples(machine="s390x")
    samples.kernel_map(MODULE_BASE + plt_size, 0x4000, "/a.ko")
    samples.build_id("/a.ko", build_module(tmp_path / "a.ko").id)
    assert samples.at(MODULE_BASE + plt_size).names(tmp_path, "--symfs", tmp_path) == [name]


def test_a_real_module_file_agrees_with_kallsyms(tmp_path):
    lab = Lab("amd64/fp")
    module = next(lab.symfs.rglob("loop.ko"), None) or pytest.skip("loop.ko is not here")
    found = re.findall(r"^(\w+) [tT] (\S+)\t\[loop\]", lab.kallsyms.read_text(), re.M)
    addresses = sorted({int(address, 16) for address, name in found})
    samples = Samples()
    samples.kernel_map(addresses[0], 0x8000, "/loop.ko")
    shutil.copy(module, tmp_path)
    names = samples.at(*addresses).names(tmp_path, "--symfs", tmp_path)
    assert len(names) > 30
    assert {(f"{at:x}", name) for at, name in zip(addresses, names, strict=True)} <= set(found)


out = guest_fixture("""
modprobe loop
for recorder in perf dwell; do
    $recorder record -g -e kmem:kmalloc -o $recorder.data -- losetup -f /lab/burn
    perf script -i $recorder.data -F ip,sym,symoff >$recorder.theirs
    dwell script -i $recorder.data -F ip,sym,symoff >$recorder.ours
    dwell archive $recorder.data
done
""")


def test_a_loaded_module_in_a_guest(out, tmp_path):
    for recorder in ("perf", "dwell"):
        ours, theirs = ((out / f"{recorder}.{whose}").read_text() for whose in ("ours", "theirs"))
        assert " loop_configure+0x" in ours
        kernel_frames = re.compile(r"^\sffff.*", re.M)
        assert kernel_frames.findall(ours) == kernel_frames.findall(theirs)
        run("tar", "xf", out / f"{recorder}.data.tar.zst", "-C", tmp_path)
        words = ["-i", out / f"{recorder}.data", "-F", "ip,sym,symoff", "--symfs", tmp_path]
        assert dwell("script", *words).stdout == ours
