"""The rarer flags of `script`, and the programs that call it."""

import re
import shutil
from pathlib import Path

import pytest
from harness import DWELL, dwell, need, need_recording, run
from report_data import Stacks


@pytest.fixture
def data(tmp_path):
    made = Stacks(tmp_path, ("cpu-clock", "cpu/other/"))
    made.add("main outer inner")
    made.add("main outer", event=1)
    made.add("main lone")
    return made


def script(data, *words, **options):
    return dwell("script", "-i", data.save(), "--symfs", data.folder, *words, **options)


def names(data, *words):
    return script(data, "-F", "ip,sym", *words).stdout.split()[1::2]


def test_stacks_stop_at_a_function(data):
    assert names(data, "--stop-bt", "outer") == ["inner", "outer", "outer", "lone", "main"]


def test_an_address_stands_for_a_range(data):
    start = data.address("lone")
    assert names(data, "-G", "-S", hex(start + 8)) == ["lone"]
    assert names(data, "-G", "-S", hex(start), "--addr-range", "8") == []
    assert names(data, "-G", "-S", hex(start), "--addr-range", "9") == ["lone"]


def test_the_narrow_layout_is_perfs(data):
    words = ["script", "-i", data.save(), "--Latency", "-F", "comm,tid,cpu,time"]
    assert dwell(*words).stdout == run(need("perf"), *words).stdout


def test_each_event_gets_a_file_beside_the_recording(data):
    done = script(data, "--per-event-dump", "-G", "-F", "ip,sym")
    dumps = {path.name: path.read_text().split()[1::2] for path in data.folder.glob("*.dump")}
    assert dumps == {
        "perf.data.cpu-clock.dump": ["inner", "lone"],
        "perf.data.cpu_other_.dump": ["outer"],
    }
    assert "(2 samples)" in done.stdout


@pytest.mark.parametrize("flag", ["-d", "--debug-mode"])
def test_debug_mode_counts_and_prints_no_samples(data, flag):
    data.lost(data.now, 7)
    done = script(data, flag)
    assert not done.stdout and "Misordered timestamps: 0\nLost events: 7\n" in done.stderr


def test_flags_that_ask_for_the_default(data):
    words = ["--merge-callchains", "--demangle-kernel", "--itrace=bl", "--no-itrace"]
    assert names(data, *words, "--show-kernel-path") == names(data)
    script(data, "--no-merge-callchains", status=1)


def test_an_image_that_is_ignored_is_not_read(data):
    script(data, "--vmlinux", "/dev/null", status=1)
    assert names(data, "--vmlinux", "/dev/null", "--ignore-vmlinux") == names(data)


SPIN = "__attribute__((noinline)) void spin(void) { for (volatile long i = 0; i < 3e7; i++); }"


@pytest.fixture(scope="module")
def spun(tmp_path_factory):
    """A folder with bin/spin and a recording of it that has no names of its own."""
    need_recording()
    folder = tmp_path_factory.mktemp("spun")
    (folder / "bin").mkdir()
    source = f"{SPIN} int main(void) {{ spin(); }}".encode()
    run(need("cc"), "-O1", "-Wl,-q", "-xc", "-", "-o", "bin/spin", input=source, cwd=folder)
    words = ["-N", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u"]
    run(need("perf"), "record", *words, "--", "bin/spin", cwd=folder)
    return folder


def test_a_flat_symfs_needs_no_folders(spun):
    assert " spin\n" in dwell("script", "-F", "ip,sym", "--symfs", "bin,flat", cwd=spun).stdout


def test_perf2bolt_runs_it_as_perf(spun, tmp_path):
    bolt = shutil.which("perf2bolt") or next(Path("/usr/lib").glob("llvm-*/bin/perf2bolt"), None)
    if not bolt:
        pytest.skip("perf2bolt is not installed")
    (tmp_path / "perf").symlink_to(DWELL)
    words = ["-nl", "-p", "perf.data", "-o", tmp_path / "out", "bin/spin"]
    run(bolt, *words, cwd=spun, env={"PATH": str(tmp_path)})
    assert re.search(r"^1 spin \w+ \d+$", (tmp_path / "out").read_text(), re.M)
