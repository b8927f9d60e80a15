"""The page's tables of calls: their selection, and the way from a row to one call."""

import random
import re

import pytest
from call_data import Timer
from harness import dwell
from kmem_data import Allocations
from page_browser import total
from page_data import DEMO, data_in, folded, time_option, write_page
from perfdata import CONTEXT_USER
from schedule_data import ASLEEP, Schedule, weights
from selenium.webdriver import Keys
from syscall_data import MS, Calls, summary_in


def lane_of(data, tid):
    return [lane["tid"] for lane in data["timeline"]["lanes"]].index(tid)


def random_calls(folder):
    """Of two threads. Some fail, and some last for many slices."""
    calls, chance = Calls(), random.Random(1)
    for _ in range(600):
        calls.call(
            chance.choice(["read", "write"]),
            chance.choice([3, 4, 5]),
            result=chance.choice([1, 1, 1, -11]),
            takes=chance.choice([0.001, 0.01, 0.1, 1, 10]) * chance.randrange(1, 9),
            tid=chance.choice([1, 2]),
        )
    return calls.file(folder / "calls.data")


def test_a_thread_has_the_figures_of_trace(browser, tmp_path):
    path = random_calls(tmp_path)
    page = write_page(tmp_path, "report", "-i", path)
    browser.open(page, f"thread={lane_of(data_in(page), 2)}")
    browser.tab("System calls")
    assert browser.one("#thread").is_displayed()
    assert browser.one("#timeline").is_displayed()
    expected = summary_in(dwell("trace", "-s", "-i", path, "-t", "2", "-o", "-").stdout)
    shown = {row[0]: [*row[1:3], *(n / MS for n in row[3:7])] for row in browser.table("syscalls")}
    assert shown == {
        name: pytest.approx([r.calls, r.errors, r.total, r.p50, r.p99, r.max], abs=0.001)
        for name, r in expected.items()
    }
    assert len(shown) == 2


def counted(path, keys, *options):
    """The time and the number of system calls, by the keys' values."""
    words = ["--weight", "syscall-time", "--sort", keys, "-n", "-g", "none", "-t", "|", *options]
    lines = dwell("report", "--stdio", "--no-children", "-i", path, *words).stdout.splitlines()
    rows = [line.split("|") for line in lines if line and line[0] != "#"]
    counts = {row[-1].strip(): int(row[-2]) for row in rows}
    times = weights(path, "syscall-time", keys, *options)
    return {name: [counts[name], pytest.approx(time, rel=0.001)] for name, time in times.items()}


@pytest.mark.parametrize(("first", "end", "tid"), [(100, 301, None), (37, 90, 2), (200, 203, None)])
def test_a_range_has_the_figures_of_report(first, end, tid, browser, tmp_path):
    path = random_calls(tmp_path)
    page = write_page(tmp_path, "report", "-i", path)
    data = data_in(page)
    options = time_option(data, first, end) + (["--tid", str(tid)] if tid else [])
    thread = lane_of(data, tid) if tid else ""
    browser.open(page, f"view=syscalls&range={first}-{end}&thread={thread}")
    rows = browser.table("syscalls")
    assert {row[0]: [row[1], row[3]] for row in rows} == counted(path, "syscall", *options)
    assert {cell for row in rows for cell in row[4:7]} == {"–"}
    assert not browser.all("#histogram")
    figures = browser.amounts("#files")
    files = {name: figures[2 * i : 2 * i + 2] for i, name in enumerate(browser.texts("#files bdi"))}
    assert files == counted(path, "file", *options, "--symbols", rows[0][0])


def slow_writes(folder):
    """Many quick writes to a log, and a few slow ones to a database."""
    calls = Calls(named=["enter_openat"], stacks=True)
    calls.open("/var/log/app", 3)
    calls.open("/srv/<b>db", 4)
    for number in range(40):
        calls.call("write", 3, result=80, takes=0.1 + number / 1000)
    for takes in (30, 50, 40):
        calls.call("write", 4, result=-28, takes=takes, chain=[CONTEXT_USER, 0x10, 0x20])
    return write_page(folder, "report", "-i", calls.file(folder / "calls.data"))


@pytest.mark.firefox_too
def test_from_a_row_to_a_file_and_one_call(browser, tmp_path):
    browser.open(slow_writes(tmp_path))
    assert browser.texts("#answer a")[1].endswith("write, 96% on /srv/<b>db\n")
    browser.tab("System calls")
    assert browser.texts("#files bdi") == ["/srv/<b>db", "/var/log/app"]
    assert browser.amounts("#files") == [3, 120 * MS, 40, 4_780_000]
    assert browser.amounts("#slowest")[:4] == [50 * MS, 40 * MS, 30 * MS, 139_000]
    browser.click("#file-2")
    assert browser.amounts("#slowest") == [139_000, 138_000, 137_000, 136_000, 135_000]
    browser.click("#file-1")
    browser.click("#slowest button")
    browser.reload()
    facts = dict(zip(browser.texts("#span dt"), browser.texts("#span dd"), strict=True))
    assert (facts["Took"], facts["Result"], facts["File"]) == ("50.000 ms", "ENOSPC", "/srv/<b>db")
    assert len(browser.all("#span .stack li")) == 2
    assert browser.all("#timeline svg rect")
    browser.keys(Keys.ESCAPE)
    assert not browser.one("#span").is_displayed()
    assert browser.amounts("#slowest") == [50 * MS, 40 * MS, 30 * MS]


def test_a_bar_leads_to_calls_of_its_length(browser, tmp_path):
    browser.open(slow_writes(tmp_path), "view=syscalls")
    browser.click("#bar-16")
    assert browser.amounts("#slowest") == [131_000, 130_000, 129_000, 128_000, 127_000]


def test_a_call_that_never_returned_is_among_the_slowest(browser, tmp_path):
    calls = Calls()
    calls.call("read", 3, takes=5)
    calls.enter("read", 3)
    calls.call("getpid", takes=900, tid=2)
    page = write_page(tmp_path, "report", "-i", calls.file(tmp_path / "calls.data"))
    browser.open(page, "view=syscalls&call=read")
    assert browser.table("syscalls")[1][:4] == ["read", 1, 0, 5 * MS]
    assert browser.amounts("#slowest") == [900 * MS, 5 * MS]
    assert "1 unfinished (still-open), for 900.000 ms" in browser.text("#call")


def timed_server(folder):
    """200 calls take from 1 to 200 us. One more takes 100 ms, and sleeps for 70 ms of them."""
    recording = Schedule()
    timer, lengths = Timer(recording, "serve"), list(range(1, 201))
    random.Random(1).shuffle(lengths)
    recording.comm(1, 7, "server")
    recording.switch(1000, 0, 0, 7)
    for number, length in enumerate(lengths, 1):
        timer.call("serve", number * MS, number * MS + length * 1000, 7)
    timer.step("serve", "entry", 300 * MS, 7)
    recording.switch(310 * MS, 7, ASLEEP, 0)
    recording.wake(380 * MS, 0, 7)
    recording.switch(385 * MS, 0, 0, 7)
    timer.step("serve", "return", 400 * MS, 7)
    recording.switch(500 * MS, 7, ASLEEP, 0)
    return recording.file(folder / "calls.data")


@pytest.mark.firefox_too
def test_from_the_histogram_of_timed_calls_to_one_slow_call(browser, tmp_path):
    path = timed_server(tmp_path)
    page = write_page(tmp_path, "report", "-i", path)
    browser.open(page)
    browser.tab("Timed calls")
    [row] = browser.table("timed-calls")
    assert row[:6] == ["serve", 201, 120_100_000, 101_000, 199_000, 100 * MS]
    text = dwell("report", "--stdio", "--weight", "call-time", "-i", path).stdout
    assert "201 calls, p50 101.000 us, p99 199.000 us" in text
    assert browser.amounts("#histogram") == [int(n) for n in re.findall(r"from.*s +(\d+)", text)]
    browser.click("#bar-26")
    assert browser.amounts("#slowest") == [100 * MS]
    browser.click("#slowest button")
    assert browser.amounts("#parts") == [70 * MS, 25 * MS, 5 * MS]
    assert browser.texts("#parts li > :last-child")[1:] == ["CPU", "waiting for a CPU"]
    browser.click("#select-span")
    assert "view=flame" in browser.driver.current_url
    assert 100 * MS <= total(browser) <= 100 * MS + 2 * data_in(page)["timeline"]["sliceLength"]
    browser.click("#call-wait")
    assert browser.amounts("#span > dl")[0] == 70 * MS


def test_allocations_follow_the_selection(browser, tmp_path):
    memory = Allocations(tmp_path)
    for address in (1, 2, 3):
        memory.allocate(address << 12, 64)
    memory.allocate(4 << 12, 4096, site="large")
    memory.free(1 << 12)
    memory.dwell("report", "--html", tmp_path / "page.html")
    timeline = data_in(tmp_path / "page.html")["timeline"]
    end = (2_500_000_000 - int(timeline["start"])) // timeline["sliceLength"]
    browser.open(tmp_path / "page.html", f"view=allocations&range=0-{end}")
    assert [row[2:] for row in browser.table("allocations")] == [[128, 64]]
    assert "no counts" in browser.text("#notice")
    browser.click("#range")
    assert [row[2:4] for row in browser.table("allocations")] == [[4096, 1], [192, 3]]


def test_filters_that_a_table_ignores_are_named(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *DEMO), 'view=syscalls&where={"comm":"none"}')
    assert browser.table("syscalls")
    assert "Only the thread and the range narrow this table" in browser.text("#notice")


def test_a_quiet_range_still_has_its_slowest_call(browser, tmp_path):
    calls = Calls()
    for number in range(300):
        calls.call("read", 3, takes=1.9 if number < 100 else 1.5 if number == 250 else 1.1)
    page = write_page(tmp_path, "report", "-i", calls.file(tmp_path / "calls.data"))
    slices = data_in(page)["timeline"]["slices"]
    browser.open(page, f"view=syscalls&range={slices // 2}-{slices}")
    assert browser.amounts("#slowest")[0] == 1.5 * MS
    assert "may have slower ones" in browser.text("#slowest")


def test_beside_a_table_the_lanes_have_its_weight(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *DEMO), "weight=samples")
    samples = total(browser)
    browser.tab("System calls")
    assert browser.amounts("[data-row]") == [folded(*DEMO, "--weight", "syscall-time").total()]
    browser.keys("/", "nothing")
    assert "No name has “nothing”." in browser.one("main").text and not browser.all("#slowest")
    browser.tab("Top-down")
    assert total(browser) == samples
