"""`dwell archive`: with it, a recording reads the same where none of its files are."""

import shutil
import stat

import perfdata
import pytest
from call_paths import WITHIN_PRIVILEGE
from harness import Lab, dwell, need, need_recording, run
from symbol_cases import (
    BASE,
    KERNEL_BASE,
    MODULE_BASE,
    MODULE_PATH,
    PID,
    UNKNOWN,
    Jitdump,
    Samples,
    build,
    build_kernel,
    build_module,
    examine,
    jit_samples,
    kallsyms,
    kernel_samples,
    split_debug,
    write,
)


def unpack(archive, folder):
    folder.mkdir()
    run("tar", "xf", archive, "-C", folder)
    return folder


def members(archive):
    return run("tar", "tf", archive).stdout.splitlines()


def travel(data, tmp_path, *options, words=("script",)):
    """Read and archive the recording, delete tmp_path/here, and check that it reads the same."""
    before = dwell(*words, "-i", data, *options).stdout
    dwell("archive", "-i", data, "-o", tmp_path / "packed.tar.zst", *options)
    shutil.rmtree(tmp_path / "here", ignore_errors=True)
    there = unpack(tmp_path / "packed.tar.zst", tmp_path / "there")
    assert dwell(*words, "-i", data, "--symfs", there).stdout == before
    return before


def test_a_real_recording_with_stacks_and_source_lines(tmp_path):
    need_recording()
    program = build(tmp_path / "here/app")
    split_debug(program, tmp_path / "here/app.dbg", link=True)
    data = tmp_path / "perf.data"
    words = ["-N", "-e", "cpu-clock", "--call-graph", "dwarf", *WITHIN_PRIVILEGE, "-o", data]
    run("perf", "record", *words, program.path, 5 * 10**7)
    text = travel(data, tmp_path, words=("script", "-F", "+srcline"))
    assert " hidden+" in text and "__libc_start" in text and "<stdin>:" in text


@pytest.mark.parametrize("name", ["amd64/fp", "amd64/kmem-slab", "amd64/pipe", "s390x/dwarf"])
def test_a_guest_recording(tmp_path, name):
    lab = Lab(name)
    assert "+0x" in travel(lab.data, tmp_path, *lab.options[2:])


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["id in the file", "no id"])
def test_with_no_recorded_id_and_a_long_path(tmp_path, flags):
    program = build(tmp_path / "here" / ("long" * 40) / "app", *flags)
    split_debug(program, program.path.with_name("symbols"), link=True)
    data = Samples().within(program, "hidden", with_id=False).file(tmp_path / "perf.data")
    assert " hidden+" in travel(data, tmp_path)


def test_a_dwz_file(tmp_path):
    program = build(tmp_path / "here/app")
    other = build(tmp_path / "here/other", name="other")
    run(need("dwz"), "-m", tmp_path / "here/shared.dwz", program.path, other.path)
    shared = examine(tmp_path / "here/shared.dwz")
    data = Samples().within(program, "hidden").file(tmp_path / "perf.data")
    assert "<stdin>:" in travel(data, tmp_path, words=("script", "-F", "+srcline"))
    assert shared.id_path(tmp_path / "there", "/debug").exists()


def test_jit_files(tmp_path):
    write(tmp_path / f"here/tmp/perf-{PID}.map", f"{BASE:x} 10 from_map\n")
    dump = Jitdump()
    dump.load(1, BASE + 0x10, 0x10, "from_dump")
    dump.write(tmp_path / f"here/app/jit-{PID}.dump")
    samples = jit_samples(f"/../app/jit-{PID}.dump", monotonic=True).at(BASE, BASE + 0x10)
    text = travel(samples.file(tmp_path / "perf.data"), tmp_path, "--symfs", tmp_path / "here")
    assert "from_map" in text and "from_dump" in text
    assert members(tmp_path / "packed.tar.zst") == [f"app/jit-{PID}.dump", f"tmp/perf-{PID}.map"]


@pytest.mark.parametrize("module_from", ["kallsyms", "file"])
def test_a_kernel_image_and_a_module(tmp_path, module_from):
    build_kernel(tmp_path / "here/vmlinux")
    if module_from == "file":
        build_module(tmp_path / f"here{MODULE_PATH}")
    else:
        write(tmp_path / "here/proc/kallsyms", kallsyms())
    samples = kernel_samples().at(KERNEL_BASE + 0x104, KERNEL_BASE + 0x110, MODULE_BASE + 0x44)
    text = travel(samples.file(tmp_path / "perf.data"), tmp_path, "--symfs", tmp_path / "here")
    assert "first+0x4" in text and UNKNOWN in text and "tail+0x4" in text


def test_addresses_in_tracepoint_fields_count(tmp_path):
    samples = kernel_samples()
    event = samples.tracepoint("a:b", [("unsigned long site", 8, 0)], '"%pS", (void *)REC->site')
    samples.sample(event, 20, fields=samples.pack("Q", MODULE_BASE + 4), misc=perfdata.KERNEL)
    path = write(tmp_path / "here/kallsyms", kallsyms())
    assert "head+0x4" in travel(samples.file(tmp_path / "perf.data"), tmp_path, "--kallsyms", path)


def test_only_what_samples_touch_and_nothing_refused(tmp_path):
    used, idle, rebuilt = (build(tmp_path / name, name=name) for name in ("a", "b", "c"))
    samples = Samples().within(used, "a").within(idle).within(rebuilt, "c")
    samples.within(used, "a", path=write(tmp_path / "notes", "private"), with_id=False)
    build(rebuilt.path, name="impostor")
    done = dwell("archive", samples.file(tmp_path / "my.data"))
    assert members(tmp_path / "my.data.tar.zst") == [
        str(used.id_path(tmp_path, "/elf").relative_to(tmp_path))
    ]
    assert rebuilt.id.hex() in done.stderr and "Packed 1 file into" in done.stderr


def test_perf_reads_it_from_its_cache(tmp_path):
    program = build(tmp_path / "app")
    data = Samples().within(program, "hidden").file(tmp_path / "perf.data")
    assert dwell("archive", "-q", cwd=tmp_path).stderr == ""
    program.path.unlink()
    unpack(tmp_path / "perf.data.tar.zst", tmp_path / ".debug")
    home = {"HOME": str(tmp_path)}
    assert " hidden" in run(need("perf"), "script", "-i", data, env=home).stdout
    assert " hidden" in dwell("script", "-i", data, env=home).stdout


def test_it_is_the_same_for_any_jobs_and_from_a_pipe(tmp_path):
    samples = Samples()
    for name in "abc":
        samples.within(build(tmp_path / name, name=name), name)
    data = samples.file(tmp_path / "in.data")
    for jobs in (1, 4):
        dwell("archive", data, "--jobs", jobs, "-o", tmp_path / f"{jobs}.tar.zst")
    assert (tmp_path / "1.tar.zst").read_bytes() == (tmp_path / "4.tar.zst").read_bytes()
    dwell("archive", input=samples.pipe(), cwd=tmp_path)
    assert members(tmp_path / "perf.data.tar.zst") == members(tmp_path / "1.tar.zst")


def test_it_is_no_more_readable_than_the_recording(tmp_path):
    data = Samples().within(build(tmp_path / "app"), "hidden").file(tmp_path / "perf.data")
    data.chmod(0o600)
    dwell("archive", data)
    assert stat.S_IMODE((tmp_path / "perf.data.tar.zst").stat().st_mode) == 0o600
    assert run("tar", "tvf", tmp_path / "perf.data.tar.zst").stdout.startswith("-rw------- ")


def test_failures(tmp_path):
    data = Samples().at(1).file(tmp_path / "perf.data")
    assert "one recording" in dwell("archive", data, data, status=1).stderr
    assert "the recording itself" in dwell("archive", data, "-o", data, status=1).stderr
    assert "No space" in dwell("archive", data, "-o", "/dev/full", status=1).stderr
    dwell("archive", write(tmp_path / "text", "not a recording" * 20), status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["perf.data", "text"]
