"""Running a script in a lab guest that has dwell, perf and the lab's workloads on its PATH.

A boot takes ten seconds or more, so do all that a file of tests needs in one:

    pytestmark = pytest.mark.guest

    @pytest.fixture(scope="module")
    def out():
        return in_guest("dwell stat -a -x, -o counts.csv -- sleeper")

    def test_counts(out):
        assert "cpu-clock" in (out / "counts.csv").read_text()
"""

import tempfile
import warnings
from pathlib import Path

from harness import DWELL, ROOT, SCRATCH, run

SECONDS_TO_BUILD = 1800
MOST_BOOTS = 3


def workloads(arch="amd64"):
    """The folder of the lab's workloads, built for `arch`. The guest has them in /lab."""
    folder = ROOT / "build/lab" / arch
    run_tool(ROOT / "lab/build-workloads", arch, folder, timeout=SECONDS_TO_BUILD)
    return folder


def in_guest(script, arch="amd64", files=(), seconds=900):
    """Run `script` as root under `sh -e`, and return the folder with what it wrote to its own.

    `arch` is amd64, or arm64, which has a PMU. `files` appear in /lab. A command that fails fails
    the test, which then shows the guest's console.
    """
    scratch = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    (scratch / "script").write_text(f"set -e\n{script}\n")
    options = ["--arch", arch]
    if arch == "arm64":
        run_tool(ROOT / "tools/cross-build", timeout=SECONDS_TO_BUILD)
        options += ["--sysroot", ROOT / "build-arm64/sysroot", "--with", ROOT / "build-arm64/dwell"]
    else:
        options += ["--with", DWELL]
    options += [*workloads(arch).iterdir(), *files, scratch / "script", scratch / "out"]
    # Now and then the emulated amd64 kernel locks up on both CPUs. It then panics, and is rebooted.
    variables = {"LAB_TIMEOUT": seconds, "LAB_CMDLINE": "softlockup_panic=1" * (arch == "amd64")}
    for boots_left in reversed(range(MOST_BOOTS)):
        try:
            run_tool(ROOT / "lab/guest", *options, timeout=SECONDS_TO_BUILD + seconds, **variables)
            break
        except AssertionError as failure:
            if not boots_left or "soft lockup" not in str(failure):
                raise
            warnings.warn("the guest's kernel locked up, and is booted again", stacklevel=2)
    return scratch / "out"


def run_tool(*words, timeout, **variables):
    # The images and the sysroot are cached in the real home folder.
    env = {"HOME": str(Path.home())} | {name: str(value) for name, value in variables.items()}
    done = run(*words, status=None, timeout=timeout, env=env)
    assert done.returncode == 0, f"status {done.returncode}:\n{done.stdout}{done.stderr}"
