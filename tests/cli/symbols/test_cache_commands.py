"""`buildid-cache`, `kallsyms`, the kernel's build id, and what an archive holds."""

import os

import pytest
from harness import dwell, need, run
from symbol_cases import Samples, build


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("program") / "program")


def test_the_cache(tmp_path, program):
    env = {"PERF_BUILDID_DIR": str(tmp_path / "cache")}
    samples = Samples().within(program, "main", path="/gone")
    samples.build_id("/gone", program.id, misc=2)
    data = samples.file(tmp_path / "perf.data")

    def cache(*words, **more):
        return dwell("buildid-cache", *words, env=env, **more)

    assert cache("--force", "--missing", data).stdout == f"{program.id.hex()} /gone\n"
    cache("--add", program.path)
    listed = run(need("perf"), "--buildid-dir", tmp_path / "cache", "buildid-cache", "-l").stdout
    assert cache("--list").stdout == listed == f"{program.id.hex()} {program.path}\n"
    assert not cache("-M", data).stdout
    assert samples.names(tmp_path, env=env) == ["main"]
    for removal in (["--remove", program.path], ["--purge", program.path], ["--purge-all"]):
        assert cache("--update", program.path, "--target-ns", os.getpid(), "-l").stdout == listed
        assert not cache(*removal, "-l").stdout
    assert "not in the cache" in cache("-r", program.path, status=1).stderr
    assert "not an ELF file" in cache("-a", data, status=1).stderr


def test_an_archive_with_the_recording_and_without_a_build(tmp_path, program):
    data = Samples().within(program, "main").file(tmp_path / "perf.data")
    (tmp_path / "ids").write_text(f"{program.id.hex()} {program.path}\n")
    for options, count in ([], 2), (["--exclude-buildids", tmp_path / "ids"], 1):
        dwell("archive", "--all", *options, data)
        members = run(need("tar"), "tf", f"{data}.tar.zst").stdout.split()
        assert len(members) == count and "perf.data" in members


def test_the_running_kernel():
    with open("/proc/kallsyms") as symbols:
        if not any(int(line.split()[0], 16) for line in symbols):
            pytest.skip("the kernel hides its addresses from this user")
    words = ["kallsyms", "schedule", "no_such_symbol"]
    assert dwell(*words).stdout == run(need("perf"), *words).stdout
    identity = run("perf", "buildid-list", "-k").stdout
    assert dwell("buildid-list", "--kernel").stdout == identity
    first = dwell("buildid-list", "--kernel-maps").stdout.splitlines()[0].split()
    assert (first[0], first[3]) == (identity.strip(), "[kernel.kallsyms]")
