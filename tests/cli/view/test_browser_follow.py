"""Following a cause in the terminal browser, and its timeline."""

# ruff: noqa: F811

import random
import re
import shlex

import pytest
from call_data import Timer
from harness import DWELL, dwell, is_sanitized, need
from play_data import FIRST, START, Play
from report_data import Stacks
from schedule_data import ASLEEP, ns, weights
from server_data import CLIENT, PID, SLEEPER, STACK, Server, server
from syscall_data import MS, Calls
from test_browser import app, report, start  # noqa: F401
from test_browser_zooms import SHOP, choose
from tmux import command

SMALL = {"width": 80, "height": 24}
TALL = {"width": 120, "height": 60}
TIME = r"[\d.]+ [num]?s"
FRONT, MIDDLE, BACK = range(FIRST, FIRST + 3)


def title(browser, text):
    """Waits for the step with this title."""
    return browser.until(lambda: browser.lines()[0], text)


def section(browser, heading):
    """The lines under a heading, with their words one space apart."""
    lines = [" ".join(x.split()) for x in browser.lines()[1:-1]] + [""]
    first = next((i + 1 for i, x in enumerate(lines) if x.startswith(heading)), len(lines) - 1)
    return lines[first : lines.index("", first)]


def has_section(browser, heading, *lines):
    return browser.until(lambda: section(browser, heading), list(lines))


def lanes(browser):
    """The timeline's names, with their indents, and bars."""
    lines = browser.lines()
    column = lines[1].index("0.000")
    return [(x[:column].rstrip(), x[column:]) for x in lines[2:-3] if x]


def relay(names=("front", "middle", "back")):
    """The first thread waits for the second, which waits for the third."""
    play = Play(3, names)
    play.after(10).sleep(MIDDLE)
    play.after(10).sleep(FRONT)
    play.after(100).wake(BACK, MIDDLE)
    play.after(5).run(MIDDLE)
    play.after(5).sleep(BACK)
    play.after(20).wake(MIDDLE, FRONT)
    play.after(5).sleep(MIDDLE)
    play.after(5).run(FRONT)
    play.after(30)
    return play


def test_enter_leads_from_the_first_screen_to_the_code_that_caused_the_wait(start):
    browser = start(command("report", *SHOP), **SMALL).shows("> follow  T timeline")
    assert re.search(r"worker +compactor +CPU +\[\.\] verify_pages", browser.lines()[2])
    choose(browser, "m", "Follow").shows("2.060 s of wait-chain: worker, compactor, CPU, [.] ver")
    title(browser.press("Enter"), "worker 104: a wait of 292.072 ms from 0.135870 s")
    browser.shows("in futex on cache_filled").shows("Woken by loader 102")
    assert section(browser, "The waker's stack")[1:3] == [
        "pthread_cond_broadcast in libc.so.6",
        "loader at shop.c:69",
    ]
    assert "get_price at shop.c:50" in section(browser, "The stack that waited")
    browser.press("Enter").shows("on store_lock").shows("Woken by compactor 101")
    browser.press("Enter").shows("What it ran")
    # The same time of the same thread, as report adds it up.
    window = section(browser.shows("--time"), "To see only this")[0].split() + SHOP[2:]
    wanted = weights(SHOP[1], "wall", "state,own_sym", *window)["running [.] verify_pages"]
    ran = re.fullmatch(rf"> ({TIME}) \S+ verify_pages", section(browser, "What it ran")[0])
    assert ns(ran[1]) == wanted
    browser.press("a").shows("verify_pages in shop").press("q", "Enter").shows("The whole stack")
    browser.shows("compact  at shop.c:33").press("Q").shows("> follow")


def test_a_wait_leads_to_its_waker_and_on(start, tmp_path):
    data = relay().save(tmp_path)
    words = ["-i", data, "--weight", "off-cpu", "--sort", "comm,state", "-c", "front"]
    browser = start(command("report", *words), **SMALL).shows("? help")
    title(browser.press(">"), "130 ns of off-cpu: front, asleep")
    title(browser.press("Enter"), "front 100: a wait of 130 ns from 0.000000 s")
    longest, meanwhile = section(browser.shows("Woken by middle 101"), "Woken by")
    assert re.fullmatch(r"> Longest wait 110 ns asleep.*, woken by back", longest)
    assert meanwhile == "> Meanwhile it ran 25 ns, slept 100 ns, needed a CPU 5 ns"
    title(browser.press("Tab", "Enter"), "middle 101: 130 ns from 0.000000 s")
    times = [x.split()[:3] for x in section(browser.shows("Its longest"), "Where the time went")]
    assert times == [["100", "ns", "76.92%"], ["25", "ns", "19.23%"], ["5", "ns", "3.85%"]]
    browser.press("Escape", "BTab", "Enter").shows("Woken by back 102")
    has_section(browser, "Woken by", "> Meanwhile it ran 110 ns, slept 0 ns")
    browser.press("?").shows("Keys for following").press("q", "z").shows("does nothing here")
    browser.press("Home", "Enter").shows("Only a line that").press("a").shows("Select a function")
    title(browser.press("q", "q"), "130 ns of off-cpu: front, asleep").press("q").shows("Overhead")


def test_a_row_of_wait_chain_lists_whole_waits_once(start, tmp_path):
    """The longest wait is in many slivers, each shorter than any of the other waits."""
    play = Play(2, ["front", "back"])
    play.after(1).sleep(FRONT)
    for _ in range(30):
        play.after(2).sleep(MIDDLE)
        play.after(1).wake(0, MIDDLE)
        play.after(1).run(MIDDLE)
    for length in [2, *range(10, 24)]:
        play.after(length).wake(MIDDLE, FRONT)
        play.after(1).run(FRONT)
        play.after(1).sleep(FRONT)
    words = ["--weight", "wait-chain", "--sort", "waker,state", "-c", "front", "--show-idle"]
    browser = start(command("report", "-i", play.save(tmp_path), *words)).shows("? help")
    browser.press(">").shows("of wait-chain: back, running").shows("Longest")
    lengths = [int(x.split()[1]) for x in section(browser, "Longest")]
    assert lengths == [122, *range(23, 14, -1)]
    browser.press("Q")


def test_the_timeline_has_each_state_and_the_critical_path(start, tmp_path):
    play = relay()
    data = play.save(tmp_path)
    words = ["-i", data, "--weight", f"critical-path:{FRONT}"]
    browser = start(command("report", *words), width=250).shows("T timeline")
    title(browser.press("T"), "Timeline, 1 ns a column").shows("Arrows move")
    path = [tid for tid, _ in play.path(FRONT, play.now)][::-1]
    assert set(path) == set(play.lives)
    marks = {"running": "=#", "runnable": "+*", "asleep": ".~"}
    found = dict(lanes(browser))
    for name, tid in [("front", FRONT), ("middle", MIDDLE), ("back", BACK)]:
        wanted = [
            marks[play.stretch_at(tid, START + i).state][x == tid] for i, x in enumerate(path)
        ]
        assert found[f"{name} {tid}"].replace("|", ".")[: len(path)] == "".join(wanted)
    for lane in 3, 2, 1:
        browser.press("Tab").shows(f"Thread {lane} of 3")
    browser.press("Tab").shows("goes no further").press("BTab").shows("Thread 2 of 3")
    browser.press("Up").shows("130 ns asleep").press("Enter").shows("front 100: a wait of 130 ns")
    title(browser.press("T"), "Timeline, 1 ns a column; ^ marks 130 ns of front 100")
    browser.until(lambda: lanes(browser)[1], ("", " " * 20 + "^" * 130 + "|"))
    browser.press("?").shows("Keys of the timeline").press("q", "Q").shows("Overhead")


def test_the_timeline_zooms_around_its_cursor(start):
    browser = start(command("report", *SHOP), **SMALL).shows("? help")
    title(browser.press("T"), "Timeline, 54.163 ms a column")
    browser.press("Down", "Right", "Right", "Right", "Right", "Right").shows("0.270814 s: ")
    title(browser.press("+", "+", "+"), "Timeline, 6.770 ms a column").shows("0.270814 s: ")
    browser.shows("under verify_pages").press("Enter").shows("What it ran").press("q")
    title(browser.press(*"-----"), "Timeline, 54.163 ms a column").press("q")


def test_the_timeline_hides_a_thread_that_only_wakes_on_a_timer(start, tmp_path):
    recording = Server()
    for tid, name in (CLIENT, "busy"), (SLEEPER, "ticker"):
        recording.comm(0, PID, name, tid)
    recording.switch(0, 0, CLIENT)
    for _ in range(6):
        recording.enter("clock_nanosleep", pid=PID, tid=SLEEPER, chain=STACK)
        recording.switch(SLEEPER, ASLEEP, 0)
        recording.now += 1000
        recording.fire(recording.wakeups, 0, "i", SLEEPER)
        recording.switch(0, 0, SLEEPER)
        recording.leave("clock_nanosleep", pid=PID, tid=SLEEPER)
    recording.call("getpid", pid=PID, tid=CLIENT)
    data = recording.file(tmp_path / "perf.data")
    browser = start(command("report", "-i", data, "--weight", "wall")).shows("? help")
    browser.press("T", "End").shows("Thread 2 of 2").press("I").shows("; 1 idle hidden")
    browser.shows("Thread 1 of 1").shows(" 102 ", False).press("I").shows(" 102 ")
    browser.press("q", "I").shows("idle hidden").press("T").shows("; 1 idle hidden").press("q")


def test_processes_are_a_tree_even_with_no_states(start, tmp_path):
    calls = Calls()
    calls.comm(0, 1, "make")
    forks = [(1, 2, 2, "cc"), (1, 3, 3, "ld"), (2, 4, 4, "as"), (3, 3, 5, "io")]
    for parent, pid, tid, name in forks:
        calls.call("getpid", pid=parent)
        calls.fork(calls.time(), parent, pid, tid)
        calls.comm(calls.time(), pid, name, tid)
        calls.call("read", pid=pid, tid=tid)
    browser = start(command("report", "-i", calls.file(tmp_path / "perf.data"))).shows("? help")
    browser.press("T").shows("record with --off-cpu")
    assert list(dict(lanes(browser))) == ["make 1", " cc 2", "  as 4", " ld 3", "  {io} 5"]
    browser.press("Enter").shows("Nothing was recorded").press("Tab").shows("no critical path")
    browser.press("I").shows("No thread is known").press("q")


def test_a_system_call_leads_to_its_files_its_slowest_calls_and_their_place(start, tmp_path):
    calls = Calls(named=["enter_openat"])
    calls.comm(0, 1, "app")
    for fd, path in [(3, "/var/lib/" + "deep/" * 20 + "index"), (4, "/log")]:
        calls.open(path, fd)
    for takes in range(1, 13):
        calls.call("read", 4, takes=takes)
    slow = calls.now - 1000
    calls.call("read", 3, takes=100)
    calls.call("write", 4, takes=50)
    data = calls.file(tmp_path / "perf.data")
    browser = start(command("report", "-i", data), **SMALL).shows("deep/index")
    choose(browser, "g", "syscall").shows("by syscall").press(">")
    title(browser, "178.000 ms of syscall-time: read").shows("File, of")
    assert [x.split()[1] for x in section(browser, "Longest")] == [
        f"{x}.000" for x in [100, *range(12, 3, -1)]
    ]
    files = [x.split() for x in section(browser, "Total")]
    assert [x[3] for x in files] == ["1", "12"]
    assert re.fullmatch(r"\.\.\..*/deep/index", files[0][4]) and files[1][4] == "/log"
    printed = weights(data, "syscall-time", "syscall,file")
    assert [ns(f"{x[1]} {x[2]}") for x in files] == [
        time for row, time in printed.items() if row.startswith("read ")
    ]
    title(browser.press("End", "Enter"), "78.000 ms of syscall-time: /log")
    assert section(browser.shows("Longest"), "Longest")[0].startswith("> 12.000 ms")
    title(browser.press("q", "Home", "Tab", "Enter"), f"app 1: 100.000 ms from {slow / 1000:.6f} s")
    browser.shows("Its stack").press("T").shows("^ marks 100.000 ms of app 1").shows("Arrows")
    bar, whole = lanes(browser)[1][1], calls.now - 1 - 1000
    assert bar.index("^") == 56 * slow // whole and len(bar) == -(-56 * (slow + 100) // whole)
    browser.press("Q")


def test_a_histogram_leads_to_one_slow_call_and_its_wait(start, tmp_path):
    data = server().file(tmp_path / "perf.data")
    words = ["-i", data, "--weight", "call-time"]
    browser = start(command("report", *words), **TALL).shows("? help")
    browser.press(">").shows("Longest")
    printed = [" ".join(x.split()) for x in dwell("report", *words).stdout.splitlines()]
    bars = [x.removeprefix("> ") for x in section(browser, "serve: 7 calls")]
    assert len(bars) > 2 and bars == [x[2:] for x in printed if x.startswith("# from ")]
    assert "# " + browser.lines()[1].strip() in printed
    title(browser.press("Tab", "Enter"), "serve: calls from 67.109 ms to 134.218 ms")
    assert len(section(browser.shows("Longest"), "Longest")) == 1
    browser.press("Enter").shows("Its longest waits").press("Enter").shows("Woken by sleeper 101")
    browser.press("Q")


def test_a_slow_call_shows_its_samples_where_there_are_no_states(start, tmp_path):
    stacks = Stacks(tmp_path)
    timer = Timer(stacks, "serve")
    timer.call("serve", MS, 2 * MS, stacks.pid)
    stacks.add("main before")
    timer.step("serve", "entry", stacks.now + MS, stacks.pid)
    for name in "parse", "render", "parse", "parse":
        stacks.add(f"main serve {name}")
    timer.step("serve", "return", stacks.now + MS, stacks.pid)
    stacks.add("main after")
    browser = start(report(stacks, "--weight", "call-time", "-s", "call"), **TALL).shows("? help")
    browser.press(">", "Tab", "Enter", "Enter").shows("record with --off-cpu")
    has_section(browser, "What it ran", "> 3 75.00% parse", "> 1 25.00% render").press("Q")


def test_samples_cannot_be_followed_and_say_what_can(start, app):
    browser = start(report(app)).shows("? help").press(">").shows("record with --off-cpu")
    browser.press("m").shows("Show the timeline").shows("Follow this", False).press("q")
    browser = start(command("report", *SHOP, "--weight", "period")).shows("? help")
    browser.press(">").shows("w changes the weight")
    browser.press("w", "/", "no such row", "Enter", ">").shows("no row to follow")


def test_a_pipe_can_be_followed_and_names_stay_text(start, tmp_path):
    play = relay(["\x1b[2Jfront", "mid\ndle", "漢字"])
    play.save(tmp_path)
    (tmp_path / "pipe").write_bytes(play.recording.pipe())
    words = command("report", "--weight", "off-cpu", "--sort", "tid,state", "--tid", FRONT)
    browser = start(f"cat {tmp_path}/pipe | {words}").shows("? help").press(">", "Enter")
    title(browser, r"\x1b[2Jfront 100: a wait of 130 ns from 0.000000 s")
    browser.shows(r"Woken by mid\ndle 101").shows("woken by 漢字").press("T").shows("漢字 102")
    browser.shows(r"\x1b[2Jfront 100  ").press("Q")


@pytest.mark.parametrize("size", [(1, 1), (12, 4), (80, 24)])
def test_any_keys_at_any_size_leave_it_whole(start, size):
    keys = ["Up", "Down", "NPage", "Home", "End", "Left", "Right", "Tab", "BTab", *"+-I>>>T"]
    chance = random.Random(size[0])
    browser = start(command("report", *SHOP)).shows("? help")
    browser.tmux("resize-window", "-x", size[0], "-y", size[1])
    for _ in range(8):
        browser.press(">", *chance.choices(keys, k=40), "Q", "w")
    browser.press("T", "z")
    browser.tmux("resize-window", "-x", 100, "-y", 30)
    browser.shows("Timeline, ").shows("Tab along the path").press("Q")


def test_a_session_uses_memory_soundly(start):
    checker = ["-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite"]
    words = [*([] if is_sanitized() else [need("valgrind"), *checker]), DWELL, "report", *SHOP]
    browser = start(shlex.join(map(str, words)), height=200).shows("? help")
    browser.press(*">>>>T", "I", "Tab", "+", "Enter", "Q", "I", "E", "n", "w", ">", "Q", "q")
    browser.ends_with(0)
