"""Recordings and binaries are mapped into memory, and may shrink meanwhile."""

import os
import signal
import subprocess

import pytest
from harness import DWELL
from script_cases import needs_language, plain_python
from symbol_cases import Samples, build

COUNT = 20_000


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Only the last sample is in `hidden`, so the binary is needed to the end."""
    folder = tmp_path_factory.mktemp("changing")
    program = build(folder / "program")
    data = Samples().within(program, *["main"] * COUNT, "hidden").file(folder / "perf.data")
    return {path.name: path.read_bytes() for path in (program.path, data)}, folder


@pytest.fixture
def folder(files):
    contents, folder = files
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return folder


# A cut within the last page raises no signal: the rest of that page turns to zeros.
CUTS = [("perf.data", 4096), ("perf.data", -1), ("program", 0)]


def cut_size(path, size):
    return size if size >= 0 else (path.stat().st_size - 1) // 4096 * 4096 + 1


@pytest.mark.parametrize(("which", "size"), CUTS)
def test_a_command_names_the_file_that_shrank(folder, which, size):
    path = folder / which
    words = [DWELL, "script", "--jobs", "1", "-i", "perf.data"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=folder, **pipes) as child:
        child.stdout.read(1)
        os.truncate(path, cut_size(path, size))
        try:
            errors = child.communicate(timeout=60)[1].decode()
        finally:
            child.kill()
    assert child.returncode == 1 and f"{path.name} shrank" in errors


@needs_language("python")
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(("which", "size"), CUTS)
def test_python_raises_and_lives_on(folder, which, size, jobs):
    path = folder / which
    code = f"""
        import dwell, os
        recording = dwell.open("perf.data", jobs={jobs})
        whole = open({str(path)!r}, "rb").read()
        try:
            for number, sample in enumerate(recording.samples()):
                assert sample.stack[0].function == "main" and sample.period == 1, sample
                if number == 0:
                    os.truncate({str(path)!r}, {cut_size(path, size)})
        except dwell.Error as error:
            print(error)
        open({str(path)!r}, "wb").write(whole)
        print(recording.profile().total)
    """
    message, total = plain_python(code, cwd=folder).stdout.splitlines()
    assert f"{path.name} shrank" in message and int(total) == COUNT + 1


@needs_language("python")
def test_a_fault_of_the_program_s_own_is_not_hidden(folder):
    code = """
        import dwell, faulthandler, mmap, resource, signal
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGBUS, signal.SIG_DFL)  # in place of a sanitizer's
        faulthandler.enable()
        samples = dwell.open("perf.data").samples(stacks=False)
        next(samples)
        with open("own", "wb+") as file:
            file.truncate(8192)
            mapped = mmap.mmap(file.fileno(), 0)
            file.truncate(0)
            print(mapped[4096])
    """
    done = plain_python(code, cwd=folder, status=-signal.SIGBUS)
    assert "Fatal Python error: Bus error" in done.stderr and not done.stdout
