"""`--call-graph unwind` writes names, which are read once the binaries are gone."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import DWELL, dwell, need, need_recording, run
from recording import compile_workload, record, running, wait_for_samples, workload
from symbol_cases import build

# So few bytes in all that no sample is too late to be unwound, however busy the machine.
UNWIND = ("-F", 999, "--call-graph", "unwind,4096")
# It spins in a page of its own, and writes its perf map before that or after.
JIT = r"""
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
static void describe(void *code) {
    char path[64];
    sprintf(path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 10 compiled code\n", (long)code);
    fclose(map);
    puts(path);
}
int main(int argc, char **argv) {
    void (*code)(long) = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, "\x48\xff\xcf\x75\xfb\xc3", 6); /* dec %rdi; jne; ret */
    if (!strcmp(argv[1], "early")) describe(code);
    while (clock() < CLOCKS_PER_SEC / 8) code(1000000);
    if (!strcmp(argv[1], "late")) describe(code);
}
"""


def stacks(data, *words, **options):
    return dwell("report", "-i", data, "--folded", "--no-inline", *words, **options)


def elsewhere(data, folder, **options):
    """As on a machine that has none of the files."""
    (folder / "empty").mkdir(exist_ok=True)
    return stacks(data, "--symfs", folder / "empty", **options)


@pytest.fixture(scope="module")
def spun(tmp_path_factory):
    return record(tmp_path_factory.mktemp("spun"), *UNWIND, workload(), "spin", 100).data


def test_the_stacks_are_the_same_with_no_file_at_hand(spun, tmp_path):
    done = elsewhere(spun, tmp_path)
    assert ";main;outer;spinner" in done.stdout
    assert done.stdout == stacks(spun).stdout
    assert "/recorded" not in done.stderr


def test_after_inject(spun, tmp_path):
    dwell("inject", "-b", "-i", spun, "-o", tmp_path / "injected")
    assert elsewhere(tmp_path / "injected", tmp_path).stdout == stacks(spun).stdout


def test_perf_passes_over_the_names(spun):
    theirs = run(need("perf"), "script", "-i", spun, "-F", "tid", "-G").stdout
    assert theirs.split() == dwell("script", "-i", spun, "-F", "tid", "-G").stdout.split()


def test_after_a_rebuild(tmp_path):
    program = compile_workload(tmp_path / "program")
    data = record(tmp_path, *UNWIND, program, "spin", 60, env={"HOME": str(tmp_path)}).data
    shutil.rmtree(tmp_path / ".debug", ignore_errors=True)
    compile_workload(program, "-DSPINNER=renamed")
    done = stacks(data)
    assert ";main;outer;spinner" in done.stdout and "renamed" not in done.stdout
    assert str(program) not in done.stderr


def test_from_a_pipe(tmp_path):
    need_recording()
    piped = dwell("record", "-o", "-", *UNWIND, workload(), "spin", 60).bytes
    assert ";main;outer;spinner" in elsewhere("-", tmp_path, input=piped).stdout


def test_of_a_killed_recorder(tmp_path):
    need_recording()
    data = tmp_path / "perf.data"
    words = (DWELL, "record", "-o", data, *UNWIND, workload(), "spin", 600_000)
    with running(*words, stdout=subprocess.DEVNULL):
        wait_for_samples(data)
    assert ";main;outer;spinner" in elsewhere(data, tmp_path).stdout


def test_the_kernels(tmp_path):
    with Path("/proc/kallsyms").open() as listed:
        if not any(int(next(listed).split()[0], 16) for _ in range(2000)):
            pytest.skip("the kernel hides its addresses")
    need_recording("cpu-clock:k")
    copy = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1000")
    done = elsewhere(record(tmp_path, *UNWIND, *copy).data, tmp_path)
    assert ";vfs_read" in done.stdout
    assert "kallsyms" not in done.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the compiled code is x86's")
@pytest.mark.parametrize("when", ["early", "late"])
def test_jit_code_whose_map_is_gone(tmp_path, when):
    done = record(tmp_path, *UNWIND, build(tmp_path / "jit", source=JIT).path, when)
    Path(done.stdout.strip()).unlink()
    shown = dwell("script", "-i", done.data, "-F", "ip,sym,dso", "-G")
    lines = [line for line in shown.stdout.splitlines() if "/tmp/perf-" in line]
    assert lines and all("compiled code" in line for line in lines)
    assert "perf map" not in shown.stderr


def test_each_file_of_a_series(tmp_path):
    record(tmp_path, *UNWIND, "--switch-output=20K", workload(), "spin", 400)
    files = sorted(tmp_path.glob("perf.data.*"))
    assert len(files) > 1
    shown = [elsewhere(data, tmp_path).stdout for data in files]
    assert shown == [stacks(data).stdout for data in files]
    assert ";main;outer;spinner" in "".join(shown[1:])


def test_a_flight_recording_keeps_the_names_of_what_it_dropped(tmp_path):
    record(tmp_path, *UNWIND, "--keep-last", "100ms", workload(), "spin", 400)
    (data,) = tmp_path.glob("perf.data*")
    assert ";main;outer;spinner" in elsewhere(data, tmp_path).stdout
