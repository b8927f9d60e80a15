"""The terminal browser, in tmux."""

import os
import random
import re
import signal
import time

import crowds
import pytest
from harness import Lab, dwell
from page_data import DEMO
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording
from report_data import Stacks
from report_text import tables
from tmux import Tmux, command

ROW = re.compile(r"[-+ ] +\d+\.\d\d%  ")
CALL = re.compile(r"( +)(?:[-+] )?(?:(\d[\d.]*(?:%| (?:[mun]?s|\w*B)\b)?) )?(.*)")
REVERSE = re.compile(r"\x1b\[(\d+;)*7m")
STYLE = re.compile(r"\x1b\[[\d;]*m")


class Browser(Tmux):
    def table(self):
        """The lines between the headings and the status, with a row's columns one space apart."""
        lines = filter(None, self.lines()[2:-1])
        return [" ".join(x.split()) if ROW.match(x) else x for x in lines]

    def has_table(self, *lines):
        return self.until(self.table, list(lines))

    def has_status(self, text):
        return self.until(lambda: self.lines()[-1].split("  ")[0], text)

    def has_cursor_on(self, text):
        def selected():
            lines = [x for x in self.lines("-e")[2:-1] if REVERSE.search(x)]
            return [word for x in lines for word in STYLE.sub("", x).split()[-1:]]

        return self.until(selected, [text])


@pytest.fixture
def start():
    """Runs a script. Unless it has ended, it is then made to quit, which has to go well."""
    started = []

    def start_one(script, **size):
        started.append(Browser(script, **size))
        return started[-1]

    yield start_one
    for browser in started:
        try:
            if "ended with" not in "".join(browser.lines()):
                browser.press("q").ends_with(0)
        finally:
            browser.close()


@pytest.fixture
def app(tmp_path):
    stacks = Stacks(tmp_path, ["cycles", "faults"])
    stacks.add("main heavy leaf", 600)
    stacks.add("main light leaf", 200)
    stacks.comm(stacks.now, stacks.pid, "helper", tid=78)
    stacks.add("main light", 150, tid=78)
    stacks.add("main", 50, tid=78)
    stacks.add("main touch", 4, event=1)
    return stacks


def report(stacks, *words):
    return command("report", "-i", stacks.save(), "--symfs", stacks.folder, "-s", "sym", *words)


ROWS = [
    "+ 100.00% 5.00% [.] main",
    "+ 80.00% 80.00% [.] leaf",
    "+ 60.00% 0.00% [.] heavy",
    "+ 35.00% 15.00% [.] light",
]


def test_folding(start, app):
    browser = start(report(app)).has_table(*ROWS).has_cursor_on("main")
    browser.shows("Samples: 4  of event 'cycles', Event count (approx.): 1000")
    main = ["- 100.00% 5.00% [.] main", "  - 100.00% main"]
    browser.press("Enter").has_table(main[0], "  + 100.00% main", *ROWS[1:])
    browser.press("Down", "+")
    browser.has_table(*main, "    + 60.00% heavy", "    + 35.00% light", *ROWS[1:])
    whole = ["    - 60.00% heavy", "      leaf", "    - 35.00% light", "        20.00% leaf"]
    browser.press("e").has_table(*main, *whole, *ROWS[1:])
    browser.press("Down", "Down").has_cursor_on("leaf").press("Enter").has_cursor_on("heavy")
    browser.has_table(*main, "    + 60.00% heavy", *whole[2:], *ROWS[1:])
    browser.press("c").has_table(*ROWS).has_cursor_on("main")
    browser.press("E").shows("+", False).press("End", "C").has_table(*ROWS).has_cursor_on("light")
    browser.press("e").shows("- 15.00% main").press("e").has_table(*ROWS)


def test_flipping_weights_and_events(start, app):
    browser = start(report(app)).has_status("period, top-down, event 1 of 2")
    browser.press("f", "Enter", "Down", "Enter").has_status("period, bottom-up, event 1 of 2")
    callers = ["  - 80.00% leaf", "    + 60.00% heavy", "    + 20.00% light"]
    browser.has_table("- 80.00% [.] leaf", *callers, "+ 15.00% [.] light", "+ 5.00% [.] main")
    browser.press("w").has_status("samples, bottom-up, event 1 of 2")
    browser.has_table("+ 50.00% [.] leaf", "+ 25.00% [.] light", "+ 25.00% [.] main")
    browser.press("Tab").shows("of event 'faults', Total samples: 1")
    browser.press("W").shows("of event 'faults', Event count (approx.): 4")
    browser.press("BTab", "f").has_table(*ROWS)


def test_search_and_limit(start, app):
    browser = start(report(app)).has_table(*ROWS)
    browser.press("Down", "Down", "/", "x", "C-u", "eaé", "BSpace").shows("Show rows with: ea")
    browser.press("Enter").has_table(*ROWS[1:3]).has_cursor_on("heavy").shows(", /ea")
    browser.press("/", "none", "Enter").has_table("  No rows")
    browser.press("Down", "End", "e", "E", "+", "t", "f", "f", "d").shows("Select a function")
    browser.press("Escape").has_table(*ROWS).press("Escape").shows("nothing to zoom out of")
    browser.press("/", "leaf").shows("with: leaf").press("Escape").shows("? help").has_table(*ROWS)
    browser.press("L", "many", "Enter").shows("a number from 0 to 100")
    browser.press("L", "70%", "Enter", "e").shows("from 70%")
    browser.has_table("- 100.00% 5.00% [.] main", "    100.00% main", ROWS[1])


def test_zooming_into_a_thread(start, app):
    browser = start(report(app)).has_table(*ROWS)
    browser.press("End", "t").shows(" 20.00%  77:app\n  15.00%  78:helper")
    browser.press("Down", "Enter").shows("thread 78:helper").has_cursor_on("light")
    browser.has_table("+ 20.00% 5.00% [.] main", "+ 15.00% 15.00% [.] light")
    browser.press("F").has_table("+ 100.00% 25.00% [.] main", "+ 75.00% 75.00% [.] light")
    browser.press("F", "t").has_table(*ROWS)
    browser.press("t").shows("which of").press("q").has_table(*ROWS)
    browser.press("Up", "m", "Enter").shows("thread 77:app").press("Escape").has_table(*ROWS)


def test_zooming_into_a_library_needs_no_filter_syntax(start, tmp_path):
    recording = Recording()
    event = recording.event(sample_type=USUAL | CALLCHAIN)
    recording.mmap(1, 1, 0x10000, 0x1000, "/app")
    recording.mmap(1, 1, 0x20000, 0x1000, "/a,b.so")
    recording.sample(event, 2, ip=0x20008, period=3, chain=[CONTEXT_USER, 0x20008, 0x10008])
    recording.sample(event, 3, ip=0x10008, chain=[CONTEXT_USER, 0x10008])
    data = recording.file(tmp_path / "perf.data")
    rows = ["+ 100.00% 25.00% app", "+ 75.00% 75.00% a,b.so"]
    browser = start(command("report", "-i", data, "-s", "dso")).has_table(*rows)
    browser.press("d").has_table(rows[0]).press("d").has_table(*rows)
    browser.press("e", "Down", "Down", "d").has_table(rows[1]).shows("in a,b.so")
    browser.press("f").has_table("+ 75.00% a,b.so")
    browser.press("k").shows("Nothing here ran in the kernel")


def parse(lines):
    """An unfolded table, in the form that report_text.tables() gives."""
    found, path = [], []
    for line in filter(None, lines):
        if ROW.match(line):
            found.append((line[1:].split(), []))
            path = [(0, found[-1][1], None)]
            continue
        _, value, name = CALL.match(line).groups()
        column = len(line) - len(line.lstrip(" -"))
        if not value:
            path[-1][2].append(name)
            continue
        while path[-1][0] >= column:
            path.pop()
        calls, below = [name], []
        path[-1][1].append((value, calls, below))
        path.append((column, below, calls))
    return found


def normal(rows):
    """A printed graph has no value where all of a row's paths start alike."""

    def frozen(branches):
        return sorted((value, tuple(calls), frozen(below)) for value, calls, below in branches)

    return sorted(
        (row, [x[1:] for x in frozen(graph)] if len(graph) == 1 else frozen(graph))
        for row, graph in rows
    )


@pytest.mark.parametrize(
    ("name", "opening", "keys", "printing"),
    [
        ("fp", "", "", "-g 0 --no-children"),
        ("fp", "", "f", "-g 0"),
        ("fp", "-n --show-total-period -g count --children --weight samples", "f",
         "-n --show-total-period -g 0,count --no-children --weight samples"),
        ("fp", "--no-children --percent-limit 2", "f", "--children --percent-limit 2"),
        ("fp", "-g fractal,0,callee", "", "-g fractal,0,callee"),
        ("fp", "-g 1,3 -S main,own_work", "", "-g 1,3 -S main,own_work"),
        ("fp", "-S main,own_work -s comm,sym", "f",
         "-g 0 -S main,own_work -s comm,sym --no-children"),
        ("fp", "-g none -s cpu,dso", "k", "-g none -s cpu,dso -d [kernel.kallsyms],none"),
        ("fp", "", "k F", "-g 0 --no-children -d [kernel.kallsyms],none --percentage relative"),
        ("group", "-s comm,dso", "", "-s comm,dso"),
        ("sched-syscalls", "--weight period", "w w w", "--weight syscall-time"),
        ("sched-syscalls", "--weight syscall-time -s errno", "W", "--weight samples"),
        ("sched-stat", "-c sleeper,none -g period --weight period", "W",
         "-c sleeper,none -g 0,period --weight off-cpu"),
        ("kmem-slab", "--weight alloc-bytes -s cache", "w", "--weight live-bytes -s cache"),
    ],
)  # fmt: skip
def test_the_numbers_are_those_of_the_printed_report(start, name, opening, keys, printing):
    lab = Lab(f"amd64/{name}")
    printed = lab.dwell("report", "--stdio", "--by-function", *printing.split()).stdout
    graphs = re.sub(r".*--\[\.\.\.\]\n", "", printed)
    graphs = re.sub(r"perf-exe?\b", "perf-exec", graphs)
    wanted = normal((row.split(), graph) for row, graph in tables(graphs)[1][1])
    assert wanted
    size = {"width": 250, "height": min(printed.count("\n") + 50, 2000)}
    browser = start(command("report", *lab.options, *opening.split()), **size).shows("? help")
    browser.press(*keys.split(), "E", "z").shows("does nothing here")
    assert normal(parse(browser.lines()[2:-1])) == wanted


def test_a_weight_that_makes_its_own_stacks_unfolds(start, tmp_path):
    data = crowds.branches(32).file(tmp_path / "perf.data")
    words = ["report", "-i", data, "--weight", "branch-history", "-s", "dso", "-g", "0"]
    printed = dwell(*words, "--stdio", "--by-function").stdout
    wanted = normal((row.split(), graph) for row, graph in tables(printed)[-1][1])
    assert wanted[0][1]
    browser = start(command(*words), width=250, height=200).shows("? help")
    browser.press("E", "z").shows("does nothing here")
    assert normal(parse(browser.lines()[2:-1])) == wanted


def test_a_clocks_periods_have_a_unit(start, tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main spin", 5_000_000_000)
    stacks.add("main", 56_250_000)
    browser = start(report(stacks, "--show-total-period", "--no-children", "-g", "period"))
    browser.shows("Time (approx.): 5.056 s").shows("56.250 ms").shows("5000000000", False)


def test_a_time_is_zoomed_by_any_call_in_its_stacks(start):
    words = ["--weight", "off-cpu", "-s", "comm", "--no-children", "-G"]
    browser = start(command("report", *Lab("amd64/sched-stat").options, *words))
    browser.shows("rcu_preempt").press("d").shows("Select a function")
    browser.press("/", "sleeper", "Enter", "Enter", "Down", "d", "Escape").shows("in libc.so.6  ")
    browser.shows("sleeper").shows("rcu_preempt", False)


def test_a_field_joins_the_weights_and_an_event_can_be_chosen(start):
    words = ["--weight", "field:bytes_req", "--event", "kmalloc"]
    browser = start(command("report", *Lab("amd64/kmem-slab").options, *words))
    browser.shows("Total field:bytes_req").press("Tab").shows("no other event")
    browser.press("w").shows("Total live-bytes")
    browser.press("?").shows("Weights here: field:bytes_req live-bytes period samples alloc-bytes")
    browser.press("q")


def test_noise_is_cut_and_only_weights_with_lengths_are_offered(start):
    words = ["--weight", "off-cpu", "--sort", "comm", "--ignore", "poll_queue"]
    browser = start(command("report", *DEMO, *words, "--longer-than", "1ms"))
    browser.shows("300.693 ms").press("?").shows("Weights here: off-cpu")
    assert "period" not in next(line for line in browser.lines() if "Weights here" in line)
    browser.press("q")


def test_moving_and_resizing(start, tmp_path):
    stacks = Stacks(tmp_path)
    for number in range(50):
        stacks.add(f"f{number:02}", 100 - number)

    def names():
        return [int(line[-2:]) for line in browser.table() if re.search(r"f\d\d$", line)]

    browser = start(report(stacks), height=13)
    browser.until(names, [*range(10)])
    browser.press("Up", *["Down"] * 10).until(names, [*range(1, 11)]).has_cursor_on("f10")
    browser.press("NPage", "Space", "PPage").until(names, [*range(11, 21)]).has_cursor_on("f20")
    browser.press("End", "Down", "NPage").until(names, [*range(40, 50)]).has_cursor_on("f49")
    browser.tmux("resize-window", "-x", 60, "-y", 33)
    browser.until(names, [*range(20, 50)]).has_cursor_on("f49")
    browser.until(lambda: len(browser.lines()[-1]), 60)
    browser.tmux("resize-window", "-x", 1, "-y", 1)
    browser.press("?", "Down", "q", "/", "f0", "Enter", "Right", "Home")
    browser.tmux("resize-window", "-x", 80, "-y", 8)
    browser.press("Left").until(names, [*range(5)]).has_cursor_on("f00")


def test_wide_characters_line_up_and_names_stay_text(start, tmp_path):
    stacks = Stacks(tmp_path)
    for tid, name in enumerate(["漢字かな", "e\u0301a", "\x1b[2J"], 80):
        stacks.comm(stacks.now, stacks.pid, name, tid=tid)
        stacks.add(["語" * 20 + "end"], 100 - tid, tid=tid)
    words = ["-s", "comm,sym", "--no-children", "-g", "none"]
    browser = start(report(stacks, *words), width=41)
    shown = "[.] " + "語" * 7
    browser.until(
        lambda: [line[12:] for line in browser.lines()[2:5]],
        [f"漢字かな  {shown}", f"e\u0301a        {shown}", rf"\x1b[2J   {shown}"],
    )
    browser.press(*["Right"] * 9).shows("語" * 17 + "end").press("Left", "Left").shows("漢字かな")
    browser.press("/", "字か", "Enter").shows("/字か").shows("x1b", False)
    start(f"LC_ALL=C {report(stacks, *words)}").shows("????     [.] ????")


def test_the_cursor_stays_in_sight_in_a_deep_graph(start, tmp_path):
    stacks = Stacks(tmp_path)
    for depth in range(1, 200):
        stacks.add([f"f{n}" for n in range(depth)])
    browser = start(report(stacks)).shows("f0")
    browser.press("e", *["NPage"] * 7).has_cursor_on("f146")


@pytest.mark.parametrize("seed", range(2))
def test_any_keys_leave_it_whole(start, seed):
    keys = ["Up", "NPage", "PPage", "Home", "End", "Left", "Right", "Tab", *["Down"] * 3]
    chance = random.Random(seed)
    browser = start(command("report", *Lab("amd64/sched-stat").options)).shows("? help")
    browser.press(*chance.choices([*keys, *"+eEcCfwWdkF"], k=300), "z").shows("does nothing here")


def test_colour_and_no_color(start, app):
    red = re.compile(r"\x1b\[31m *80.00%")
    assert red.search("".join(start(report(app)).has_table(*ROWS).lines("-e")))
    plain = start(f"NO_COLOR=1 {report(app)}").has_table(*ROWS).has_cursor_on("main")
    assert not re.search(r"\x1b\[[34][0-8]", "".join(plain.lines("-e")))


def test_help_header_and_warnings(start, app):
    app.lost(app.now, 5)
    browser = start(report(app), width=60, height=12).shows("! 1 warning  ? help")
    browser.press("?").shows("unfold or fold").press("End").shows("quit").press("q")
    browser.press("i").shows("# hostname : test").press("Enter")
    browser.press("!").shows("(50.00%) were lost").shows("would keep them").press("q", "q")
    browser.ends_with(0).shows("dwell: warning: 5 of 10 samples")
    start(report(app, "-q")).shows("? help").press("!").shows("There are none").press("q")


def test_filters_match_the_rows_and_tell_of_misses(start):
    browser = start(command("report", *DEMO, "--weight", "off-cpu", "-S", "sleep_ms,typo"))
    browser.shows("[.] sleep_ms").press("!").shows("nothing matches 'typo'").press("q")


def test_a_recording_from_a_pipe(start, app):
    app.save()
    (app.folder / "pipe").write_bytes(app.pipe())
    browser = start(f"cat {app.folder}/pipe | {command('report', '--symfs', app.folder)}")
    browser.shows("80.00%").press("w").shows("Total samples: 4")


def test_a_recording_with_no_stacks_or_no_samples(start, tmp_path):
    browser = start(command("report", *Lab("amd64/cpu-clock").options)).shows("shared_leaf")
    browser.press("f").shows("no call stacks")
    browser.press("Enter", "Down", "Enter").has_status("period, in burn")
    start(report(Stacks(tmp_path))).has_table("  No rows").shows("1 warning")


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "ABRT", "USR1", "BUS"])
def test_the_terminal_is_restored_after_a_signal(start, app, name):
    number = signal.Signals[f"SIG{name}"]
    browser = start(report(app)).has_table(*ROWS).press("/").shows("Show rows")
    assert browser.tmux("display-message", "-p", "#{alternate_on} #{cursor_flag}") == "1 0\n"
    os.kill(browser.pid(), number)
    browser.ends_with(1 if name == "BUS" else 128 + number)


def test_control_c_and_control_z(start, app):
    start(report(app)).has_table(*ROWS).press("C-c").ends_with(130)
    script = f"set -m; {report(app)}; echo stopped; stty -g | cmp before && read line && fg"
    browser = start(script).has_table(*ROWS).press("C-z").shows("stopped").shows("main", False)
    browser.press("Enter").has_table(*ROWS).press("Down").has_cursor_on("leaf")


def test_it_ends_when_its_terminal_does_even_if_it_ignores_hangups(app):
    done = app.folder / "done"
    browser = Browser(f"trap '' HUP; {report(app)}; echo $? >{done}; exit")
    browser.shows("main").press("?").shows("Keys").close()
    deadline = time.monotonic() + 60
    while not (done.exists() and done.read_text()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert done.read_text() == "0\n"


@pytest.mark.parametrize(
    ("before", "words", "cause"),
    [
        ("", "--stdio", "does not go with --stdio"),
        ("", "-g flat", "does not go with -g flat"),
        ("", "-t ,", "does not go with --field-separator"),
        ("TERM=dumb", "", "cannot move its cursor"),
        ("TERM=unheard-of", "", "no known terminal"),
    ],
)
def test_text_is_printed_where_a_browser_will_not_do(start, app, before, words, cause):
    start(f"{before} {report(app, *words.split())}", height=200).ends_with(0).shows("# Samples")
    start(f"{before} {report(app, '--tui', *words.split())}").ends_with(1).shows(cause)


def test_errors_come_before_the_screen(start, app):
    start(report(app, "--weight", "off-cpu")).ends_with(1).shows("dwell: ")
    assert "terminal" in dwell("report", "--tui", "-i", app.save(), status=1).stderr
