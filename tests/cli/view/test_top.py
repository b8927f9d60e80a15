"""dwell top. Outside the guest, every run names a command or a process of the test's own."""

import functools
import os
import re
import signal
from pathlib import Path

import pytest
from guest import guest_fixture
from harness import DWELL, SCRATCH, WORKLOADS, dwell, need, need_recording, run
from recording import ordinary_user, running, wait_for
from tmux import Tmux, command

CALLS = "raw_syscalls:sys_enter"
ROW = re.compile(r"^[-+ ] *(\d+\.\d\d)%  +(\S.*)", re.M)
REVERSE = re.compile(r"\x1b\[(\d+;)*7m")


@functools.cache
def program():
    path = Path(SCRATCH.name) / "shifting"
    run(need("cc"), "-O0", "-g", "-pthread", WORKLOADS / "shifting.c", "-o", path)
    return path


@pytest.fixture
def busy():
    need_recording()
    with running(program()) as child:
        assert child.stdout.readline() == "ready\n"
        yield child


def tables(text):
    """For each refresh, each row's share by the row's other columns."""
    return [
        {" ".join(rest.split()): float(share) for share, rest in ROW.findall(table)}
        for table in text.split("# The last")[:-1]
    ]


def test_it_gives_a_workloads_known_shares(busy):
    words = ["--stdio", "-d", 0.1, "-F", 9000, "-K", "-s", "sym", "-E", 2, "-p", busy.pid]
    with running(DWELL, "top", "-n", *words) as top:
        rows = []
        while sum(int(row[1]) for row in rows[-2:]) < 1500:
            line = top.stdout.readline()
            assert line, top.stderr.read()
            rows += [line.split()] if ROW.match(line) else []
            rows = rows[-2:] if line.startswith("# Samples") else rows
        top.send_signal(signal.SIGINT)
        last = tables(top.stdout.read())[-1]
        assert top.wait() == 0
    shares = {row.split()[-1]: share for row, share in last.items()}
    assert shares == pytest.approx({"spin": 75, "other_spin": 25}, abs=12)


@pytest.mark.parametrize("weight", ["off-cpu", "syscall-time"])
@pytest.mark.parametrize("attaches", [False, True])
def test_a_wait_in_progress_fills_each_refresh(weight, attaches):
    need_recording(CALLS)
    with running("sleep", 600) as sleeper:
        wait_for(lambda: "(sleep) S" in Path(f"/proc/{sleeper.pid}/stat").read_text())
        target = ["-p", sleeper.pid] if attaches else ["sleep", 600]
        with running(DWELL, "top", "--weight", weight, "-g", "-z", "-d", 0.1, *target) as top:
            whole, text = 0, ""
            while whole < 3:
                text += (line := top.stdout.readline())
                assert line and len(text) < 100_000, text
                whole += line == f"# Total {weight}: 100.000 ms\n"
            top.terminate()
            assert "clock_nanosleep" in top.stdout.read()


def test_losses_are_shown_and_a_blocked_thread_returns_after_them():
    need_recording(CALLS)
    script = "sleep 600 & dd if=/dev/zero of=/dev/null bs=1 count=20000; wait"
    words = ["--weight", "syscall-time", "-z", "-d", 0.1, "-m", 1, "-E", 99, "sh", "-c", script]
    with running(DWELL, "top", *words) as top:
        lines = (top.stdout.readline() for _ in range(20_000))
        assert any(re.search(r", \d+ lost", line) for line in lines)
        assert any(re.search(r" 100.000 ms +sleep +clock_nanosleep", line) for line in lines)


def test_a_wait_fades_as_a_geometric_series():
    need_recording(CALLS)
    words = ["--weight", "syscall-time", "-d", 0.05, "--keep-last", "200ms", "sleep", 600]
    with running(DWELL, "top", *words) as top:
        faded = 50 * sum((7 / 8) ** age for age in range(4))
        lines = (top.stdout.readline() for _ in range(5000))
        assert f"# Total syscall-time: {faded:.3f} ms\n" in lines


def test_the_status_is_the_commands_and_filters_apply():
    need_recording()
    script = f"{program()} churn 20; echo out; exit 3"
    words = ["--comms", "true", "-s", "comm", "--percentage", "relative", "-N", "--no-children"]
    done = dwell("top", *words, "-e", "page-faults", "-c", 1, "sh", "-c", script, status=3)
    assert done.stdout.startswith("out\n")
    assert tables(done.stdout)[-1] == {"true": 100}


def test_it_watches_the_processes_of_a_user():
    need_recording()
    if os.geteuid():
        pytest.skip("it takes root to run a process as a user who has no others")
    user = 3_000_000_000 + os.getpid()
    assert "has no processes" in dwell("top", "-u", user, "true", status=1).stderr
    with running("sleep", 600, user=user) as sleeper:
        done = dwell("top", "-u", user, "--weight", "wall", "-s", "tgid", "sleep", 0.1)
    assert [row.split()[-1] for row in tables(done.stdout)[-1]] == [str(sleeper.pid)]


def test_it_needs_no_root():
    with ordinary_user() as (as_user, _):
        done = as_user("top", "--weight", "off-cpu", "-s", "comm", "sleep", 0.1)
    assert [row.split()[-1] for row in tables(done.stdout)[-1]] == ["sleep"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--weight live-bytes", "live-bytes needs all of it"),
        ("--weight wal", "there is no weight 'wal'"),
        ("--weight syscall-time -F 99", "-F and -c do not apply"),
        ("--weight wall -K", "do not go with wall"),
        ("--hide_kernel_symbols --hide_user_symbols", "would leave nothing"),
        ("-d 0", "-d takes from"),
        ("--tui", "--tui: standard output is not"),
        ("--uid no-such-user", "there is no user 'no-such-user'"),
    ],
)
def test_refusals(words, message):
    assert message in dwell("top", *words.split(), "true", status=1).stderr


class Top(Tmux):
    def __init__(self, *words):
        need_recording()
        super().__init__(f"export HOME={SCRATCH.name}; " + command("top", "-d", 0.1, *words))

    def selected(self):
        return [x.split()[-1] for x in self.lines("-e")[2:-1] if REVERSE.search(x)]

    def ends(self):
        return [line.split()[-1] for line in self.lines()[2:-1] if line]


@pytest.fixture
def start():
    started = []
    yield lambda *words: started.append(Top(*words)) or started[-1]
    for top in started:
        top.close()


def test_the_view_survives_refreshes_and_is_saved(start, busy):
    top = start("-g", "--no-children", "-K", "--keep-last", "400ms", "-p", busy.pid)
    top.shows("live, last").press("/", "spin", "Enter").until(top.ends, ["spin", "other_spin"])
    top.press("d", "t", "Down", "Enter", "Down", "Enter", "Down").shows("thread")
    top.until(top.selected, ["late"])
    busy.send_signal(signal.SIGUSR1)
    top.until(
        lambda: top.ends()[:4] + top.ends()[-1:], ["other_spin"] * 2 + ["late", "main", "spin"]
    )
    assert top.selected() == ["late"]
    assert f"thread {busy.pid}:shifting, in shifting, /spin" in top.lines()[-1]

    top.press("p").shows("FROZEN")
    frozen = top.lines()
    top.press("s", "Enter").shows("Saved").press("s", "Enter").shows("top.data exists already")
    assert top.lines()[:-1] == frozen[:-1]
    top.press("Home", "a").shows("units * 9973").press("q").shows("FROZEN")
    top.press("q").ends_with(0)
    words = ["report", "--stdio", "-i", top.folder / "top.data", "-s", "sym", "-g", "none", "-n"]
    ours, theirs = (
        re.search(r"(\d+) +\[\.\] other_spin", run(reader, *words).stdout)[1]
        for reader in (DWELL, need("perf"))
    )
    assert ours == theirs


def test_a_focus_and_a_grouping_survive_refreshes(start, busy):
    top = start("-g", "--no-children", "-K", "--keep-last", "400ms", "-p", busy.pid)
    top.shows("live, last").press("/", "spin", "Enter").until(top.ends, ["spin", "other_spin"])
    top.press("n").shows(", focus spin").until(top.ends, ["spin"])
    top.press("g").shows("Enter chooses").press("Down", "Down", "Enter").shows(", by comm")
    top.until(top.ends, ["shifting"]).press("v").shows("comm=shifting")
    title = top.lines()[0]
    top.until(lambda: top.lines()[0] != title, True).until(top.ends, ["shifting"])
    top.press("Escape").shows("comm=", False).press("Escape").shows("focus", False)
    top.press("Escape").shows("other_spin").press("q").ends_with(0)


def test_adding_each_period_gives_what_reading_all_of_them_does(start, busy):
    top = start("-g", "-d", 0.05, "--keep-last", "400ms", "-s", "pid,sym", "-p", busy.pid)
    top.shows("last 0.4 s").shows("other_spin")
    busy.send_signal(signal.SIGUSR1)
    top.until(lambda: [end for end in top.ends() if end.endswith("spin")][:1], ["other_spin"])

    def shares():
        rows = ROW.findall("\n".join(top.lines()))
        return {tuple(rest.split()[1:]): float(share) for share, rest in rows[:4]}

    added = top.press("p").shows("FROZEN") and shares()
    # A change of weight reads all that is held afresh.
    top.press("w", "W", "s", "Enter").shows("Saved")
    assert added and shares() == pytest.approx(added, abs=0.011)
    top.press("q").ends_with(0)
    saved = ["-i", top.folder / "top.data"]
    times = run(need("perf"), "script", *saved, "-G", "--ns", "-F", "tid,time").stdout
    assert len(set(times.splitlines())) == times.count("\n") > 0
    seconds = [float(time) for time in re.findall(r"([\d.]+):", times)]
    header = run(need("perf"), "report", *saved, "--header-only").stdout
    ends = [float(time) for time in re.findall(r"(?:first|last) sample : (\S+)", header)]
    assert ends == pytest.approx([min(seconds), max(seconds)], abs=2e-6)


def test_a_commands_output_waits_and_quitting_ends_it(start):
    script = r"echo $$ >child; printf '\033[2Jsaid\n' >&2; cat; exec sleep 600"
    top = start("--weight", "wall", "sh", "-c", script).shows("asleep").shows("said", False)
    top.press("o").shows("2Jsaid").press("q", "z").shows("only what happened since")
    top.press("W").shows("weight 'wall'", False).press("w").shows("weight 'wall'")
    top.press("q").ends_with(0).shows("said")
    assert not Path("/proc", (top.folder / "child").read_text().strip()).exists()


def test_the_last_table_stays_when_the_command_ends(start):
    start("sh", "-c", "exit 4").shows("ENDED").press("q").ends_with(4)


@pytest.mark.parametrize(
    ("number", "words", "status"),
    [
        (signal.SIGTERM, ["sleep", 600], 0),
        (signal.SIGINT, ["true"], 130),
        (signal.SIGQUIT, ["sleep", 5], 131),
    ],
)
def test_a_signal_restores_the_terminal_even_from_a_dialog(start, number, words, status):
    top = start(*words).shows("live, " if "sleep" in words else "ENDED")
    top.press("?").shows("freeze the table")
    os.kill(top.pid(), number)
    top.ends_with(status)


out = guest_fixture(r"""
cat >/tmp/two_tables <<'END'
: >log
dwell top -F 200 -d 0.3 "$@" >log 2>&1 &
until [ "$(grep -c '^# The last' log)" -ge 2 ] || ! kill -0 $!; do sleep 0.2; done
kill $!
wait $!
cat log
END
burn 100000 &
sh -e /tmp/two_tables -s comm >default
dwell top -C 0 -s cpu -F 200 sleep 0.3 >cpu
kill $!
echo 'user:x:1000:1000::/tmp/user:/bin/sh' >>/etc/passwd
mkdir /tmp/user; chown 1000 /tmp/user; unset PERF_BUILDID_DIR
sysctl -q kernel.perf_event_paranoid=2
su user -c "cd; PATH=$PATH; burn 100000 & sh -e /tmp/two_tables -s tgid; echo \$!" >own
""")


def test_the_whole_system_is_the_default(out):
    assert tables((out / "default").read_text())[-1]["burn"] > 5
    assert list(tables((out / "cpu").read_text())[-1]) == ["000"]


def test_without_the_rights_the_default_is_ones_own_processes(out):
    text = (out / "own").read_text()
    assert "only your own processes are watched" in text
    assert text.split()[-1] in tables(text)[-1]
