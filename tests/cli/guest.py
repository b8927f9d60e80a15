"""Running scripts in a lab guest that has dwell, perf and the lab's workloads on its PATH.

A boot takes ten seconds or more, so all files share one for each architecture:

    out = guest_fixture("dwell stat -a -x, -o counts.csv -- sleeper")

    def test_counts(out):
        assert "cpu-clock" in (out / "counts.csv").read_text()

The boot runs the scripts of the chosen tests, one after another. Each finds the guest as it was
after booting, and one that fails fails only its own tests.
"""

import re
import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import DWELL, ROOT, SCRATCH, run

SECONDS_TO_BUILD = 1800
SECONDS_TO_BOOT = 600
MOST_BOOTS = 3

RUN_EACH = r"""
settings() { sysctl kernel vm fs user 2>/dev/null | grep -v '^kernel.ns_last_pid'; }
modules() { cut -d' ' -f1 /proc/modules; }
mounts() { cut -d' ' -f2 /proc/mounts; }
added() { $1 | grep -vxFf /booted/$1; }

put_back() {
	kill -KILL -1
	added mounts | tac | xargs -r umount -l
	losetup -a | cut -d: -f1 | xargs -r -n1 losetup -d
	added modules | xargs -r rmmod
	settings >/booted/now
	grep -vxFf /booted/now /booted/settings | sed 's/ = /=/' | sysctl -qp /proc/self/fd/0
	mount -o remount,mode=700,gid=0 /sys/kernel/tracing
	true >/sys/kernel/tracing/dynamic_events
	echo 1 | tee /sys/devices/system/cpu/cpu*/online >/dev/null
	rm -rf /etc /tmp /home /lab
	cp -al /booted/lab /
	cp -a /booted/etc /booted/tmp /booted/home /
}

mkdir /booted /done
mv /lab/scripts /
cp -al /lab /booted
cp -a /etc /tmp /home /booted
for kind in settings modules mounts; do $kind >/booted/$kind; done
for name in $(ls /scripts | sort -n); do
	job=/scripts/$name
	[ $name = 0 ] || put_back 2>/dev/null
	cp -af $job/lab /
	echo "== begin $name"
	sh -c '( (sleep $1; echo "killed after $1 s"; kill -KILL $$) & ); exec sh -e $0' \
		$job/script $(cat $job/seconds)
	echo "== end $name: status $? at $(cut -d' ' -f1 /proc/uptime) s"
	cd /
	mv /out /done/$name
	mkdir /out
	cd /out
done
mv /done/* /out
"""


@dataclass(frozen=True)
class Script:
    text: str
    arch: str
    files: Callable
    seconds: int


# What each script that has run left: its folder, or the exception for its tests.
outcomes = {}


def guest_fixture(text, arch="amd64", files=list, seconds=900):
    """A fixture: the folder with what the script `text` wrote to its own, as root under `sh -e`.

    `arch` is amd64; arm64, which has a PMU; or s390x, which has no dwell and no workloads. `files`
    is a function that gives more files for /lab. A command that fails fails the fixture's tests,
    which then show what the script printed.
    """
    script = Script(text, arch, files, seconds)

    def fixture(request):
        if script not in outcomes:
            chosen = [other for item in request.session.items for other in scripts_of(item)]
            due = [other for other in chosen if other.arch == arch and other not in outcomes]
            outcomes.update(run_together(dict.fromkeys([script, *due])))
        return folder_of(outcomes[script])

    fixture.script = script
    return pytest.fixture(scope="module")(fixture)


def scripts_of(item):
    """The scripts whose output a test uses."""
    fixtures = (getattr(item.module, name, None) for name in item.fixturenames)
    return [fixture.script for fixture in fixtures if hasattr(fixture, "script")]


def in_guest(text, arch="amd64", files=(), seconds=900):
    """Like `guest_fixture`, but now and in a boot of its own, for a test that is about booting."""
    script = Script(text, arch, lambda: files, seconds)
    return folder_of(run_together([script])[script])


def folder_of(outcome):
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def run_together(scripts):
    """The outcome of each script. They are for one architecture."""
    scratch = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    found, ready = {}, []
    for script in scripts:
        try:
            lay_out(script, script.files(), scratch / "scripts" / str(len(ready)))
            ready.append(script)
        except (Exception, pytest.skip.Exception) as failure:
            found[script] = failure
    if not ready:
        return found

    try:
        console = boot(scratch, ready[0].arch, sum(script.seconds for script in ready))
    except AssertionError as failure:
        # The script that took the guest down fails, and the others get another boot.
        begun = re.findall(r"== begin (\d+)", str(failure))
        failed = [ready[int(begun[-1])]] if begun else ready
        found |= dict.fromkeys(failed, failure)
        return found | run_together([script for script in ready if script not in failed])

    for name, script in enumerate(ready):
        printed = re.search(rf"== begin {name}\n(.*)== end {name}: (status \d+)", console, re.S)
        failure = AssertionError(f"{printed[2]}:\n{printed[1]}")
        found[script] = scratch / "out" / str(name) if printed[2] == "status 0" else failure
    return found


def lay_out(script, files, folder):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "lab").mkdir(parents=True)
    (folder / "script").write_text(f"{script.text}\n")
    (folder / "seconds").write_text(f"{script.seconds}\n")
    for file in files:
        (folder / "lab" / Path(file).name).symlink_to(Path(file).resolve(strict=True))


def boot(scratch, arch, seconds):
    """Run what is laid out in `scratch`, and return what the console showed."""
    (scratch / "run-each").write_text(RUN_EACH)
    options = ["--arch", arch, *programs(arch), scratch / "scripts"]
    options += [scratch / "run-each", scratch / "out"]
    limit = seconds + SECONDS_TO_BOOT
    # Now and then the emulated amd64 kernel locks up on both CPUs. It then panics, and is rebooted.
    variables = {"LAB_TIMEOUT": limit, "LAB_CMDLINE": "softlockup_panic=1" * (arch == "amd64")}
    for boots_left in reversed(range(MOST_BOOTS)):
        try:
            return run_tool(
                ROOT / "lab/guest", *options, timeout=SECONDS_TO_BUILD + limit, **variables
            )
        except AssertionError as failure:
            if not boots_left or "soft lockup" not in str(failure):
                raise
            warnings.warn("the guest's kernel locked up, and is booted again", stacklevel=2)


def programs(arch):
    """The options of lab/guest that bring dwell and the workloads."""
    if arch == "s390x":
        return ["--with"]
    options = ["--with", DWELL]
    if arch == "arm64":
        run_tool(ROOT / "tools/cross-build", timeout=SECONDS_TO_BUILD)
        options = ["--sysroot", ROOT / "build-arm64/sysroot", "--with", ROOT / "build-arm64/dwell"]
    return [*options, *workloads(arch).iterdir()]


def workloads(arch="amd64"):
    """The folder of the lab's workloads, built for `arch`. The guest has them in /lab."""
    folder = ROOT / "build/lab" / arch
    run_tool(ROOT / "lab/build-workloads", arch, folder, timeout=SECONDS_TO_BUILD)
    return folder


def run_tool(*words, timeout, **variables):
    # The images and the sysroot are cached in the real home folder.
    env = {"HOME": str(Path.home())} | {name: str(value) for name, value in variables.items()}
    done = run(*words, status=None, timeout=timeout, env=env)
    assert done.returncode == 0, f"status {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout
