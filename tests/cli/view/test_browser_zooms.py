"""The terminal browser's first screen, and the keys that focus, group and filter."""

# ruff: noqa: F811

import re

import pytest
from harness import ROOT, dwell
from report_data import Stacks
from test_browser import ROWS, app, report, start  # noqa: F401
from tmux import command

DEMO = ["--symfs", ROOT / "demo/symfs", "--kallsyms", ROOT / "demo/kallsyms"]
SHOP = ["-i", ROOT / "demo/shop.data", *DEMO]
TALL = {"width": 250, "height": 200}


def printed(*words):
    """The rows of the printed report, and the numbers in its title."""
    text = dwell("report", "--stdio", "-g", "none", *SHOP, *words).stdout
    lines = [x for x in text.splitlines() if x.strip()]
    title = [x for x in lines if re.match(r"# (Samples|Total (?!Lost)|Idle|Shares|With a)", x)]
    rows = [x.split() for x in lines if x[0] != "#"]
    assert rows
    return rows, ", ".join(x[2:] for x in title)


def has_report(browser, *words):
    rows, title = printed(*words)
    browser.until(lambda: [x.split()[1:] for x in browser.table()], rows)
    assert browser.lines()[0] == title[: TALL["width"]].rstrip()
    return browser


def choose(browser, key, text):
    """Presses a key that opens a menu, and picks the line that starts with a text."""
    browser.press(key).shows("Enter chooses")
    place = next(i for i, x in enumerate(browser.lines()[1:]) if x.lstrip(" *").startswith(text))
    return browser.press(*["Down"] * place, "Enter").shows("Enter chooses", False)


def test_waits_open_on_their_cause(start):
    browser = start(command("report", *SHOP), **TALL).has_cursor_on("verify_pages")
    has_report(browser, "--weight", "wait-chain")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("--weight off-cpu", "off-cpu, top-down"),
        ("--weight period", "period, bottom-up"),
        ("--weight period --children", "period, top-down"),
        ("--event cpu-clock", "period, bottom-up"),
        ("--sort event", "period, top-down"),
    ],
)
def test_the_options_decide_the_first_screen(start, words, status):
    browser = start(command("report", *SHOP, *words.split()))
    browser.until(lambda: browser.lines()[-1][: len(status)], status)


def test_samples_open_on_the_functions_that_ran(start, app):
    browser = start(command("report", "-i", app.save(), "--symfs", app.folder))
    browser.has_cursor_on("leaf").press("/", "heavy", "Enter").shows("f gives callers rows")
    browser.press("f").has_cursor_on("heavy")


def test_focus_and_ignore_stack_up_and_are_undone_in_turn(start, app):
    browser = start(report(app)).has_table(*ROWS)
    focused = ["+ 80.00% 80.00% [.] leaf", "+ 80.00% 0.00% [.] main"]
    focused += ["+ 60.00% 0.00% [.] heavy", "+ 20.00% 0.00% [.] light"]
    browser.press("Down", "n").shows(", focus leaf  ").has_table(*focused)
    browser.press("n").shows("in force already")
    browser.press("/", "heavy", "Enter")
    choose(browser, "m", "Ignore").shows(", focus leaf, ignore heavy  ")
    browser.until(lambda: {x.split()[1] for x in browser.table()}, {"20.00%"})
    browser.press("t").shows("thread 77").press("Escape").shows("thread 77", False)
    browser.shows("ignore heavy").press("Escape").has_table(*focused)
    browser.press("Escape").has_table(*ROWS)


@pytest.mark.parametrize(("key", "option"), [("n", "--focus"), ("x", "--ignore")])
def test_a_frame_gives_the_figures_of_report(start, key, option):
    words = ["--weight", "wall", "--sort", "comm,state,own_sym"]
    browser = start(command("report", *SHOP, *words), **TALL).shows("? help")
    browser.press("/", "get_price", "Enter", key).shows(f"{option[2:]} get_price")
    has_report(browser, *words, option, "^get_price$")


@pytest.mark.parametrize(
    ("words", "first", "second"),
    [
        ("--weight off-cpu", "", "--hide-idle"),
        ("--weight wall -c loader,compactor", "--hide-idle", "--show-idle"),
        ("--weight wait-chain", "", "--show-idle"),
        ("--weight wait-chain", "--show-idle", "--hide-idle"),
    ],
)
def test_idle_time_comes_and_goes(start, words, first, second):
    words = [*words.split(), "--sort", "comm,state"]
    before, after = [*words, *first.split()], [*words, second]
    assert printed(*before) != printed(*after)
    browser = has_report(start(command("report", *SHOP, *before), **TALL), *before)
    has_report(browser.press("I"), *after).shows("idle hidden", second == "--hide-idle")
    has_report(browser.press("Escape"), *before)
    has_report(browser.press("I", "I", "I"), *after)


def test_labels_group_and_a_value_holds_across_groupings(start):
    weight = ["--weight", "off-cpu"]
    browser = start(command("report", *SHOP, *weight), **TALL).shows("? help")
    has_report(choose(browser, "g", "cause"), *weight, "--sort", "cause").shows(", by cause  ")
    has_report(choose(browser, "G", "waker "), *weight, "--sort", "cause,waker")
    browser.press("/", "timer", "Enter")
    choose(browser, "v", "cause=timer").shows("by cause,waker, cause=timer  ")
    rows = printed(*weight, "--sort", "cause,comm")[0]
    wanted = [[x for x in row if x != "timer"] for row in rows if "timer" in row]
    assert len(wanted) > 1
    choose(browser, "g", "comm").until(lambda: [x.split()[1:] for x in browser.table()], wanted)
    browser.press("w").shows("cause=timer (not in this weight)").press("W")
    has_report(browser.press("Escape"), *weight, "--sort", "comm")
    has_report(browser.press("Escape"), *weight)


def test_leaving_a_search_does_not_strand_the_cursor(start, tmp_path):
    stacks = Stacks(tmp_path)
    for i in range(60):
        stacks.add(f"f{i:02}", 100000 - i if i < 10 else 61 - i)
    browser = start(report(stacks, "--no-children")).has_cursor_on("f00")
    browser.press("Down", "Down", "/", "f55", "Enter").has_cursor_on("f55")
    browser.press("Escape").has_cursor_on("f02").shows("f00")
    browser.press("/", "f07", "Enter").shows("f00", False)
    browser.press("Escape").shows("f00").has_cursor_on("f07")
