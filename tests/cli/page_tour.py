"""A few pages that between them have every tab and panel, and a tour of each."""

from call_data import Timer
from counterdata import BY_CPU, Counters
from harness import ROOT, Lab
from page_data import DEMO, write_page
from schedule_data import ASLEEP, Schedule
from selenium.webdriver import Keys

SHOP = ROOT / "demo/shop.data"


def server_page(folder):
    return write_page(folder, "report", "-i", SHOP, *DEMO[2:])


def diff_page(folder):
    return write_page(folder, "diff", DEMO[1], SHOP, *DEMO[2:])


def allocations_page(folder):
    return write_page(folder, "report", *Lab("amd64/kmem-slab").options)


def timed_calls_page(folder):
    """Of two processes. The slowest call sleeps."""
    name, recording, ms = "serve_one_request_from_the_queue", Schedule(), 10**6
    timer = Timer(recording, name)
    recording.comm(1, 6, "supervisor")
    recording.fork(500, 6, 7)
    recording.switch(1000, 6, ASLEEP, 7)
    for number in range(1, 20):
        timer.call(name, number * ms, number * ms + number * 1000, 7)
    timer.step(name, "entry", 30 * ms, 7)
    recording.switch(31 * ms, 7, ASLEEP, 0)
    recording.wake(38 * ms, 0, 7)
    recording.switch(39 * ms, 0, 0, 7)
    timer.step(name, "return", 40 * ms, 7)
    return write_page(folder, "report", "-i", recording.file(folder / "perf.data"))


def counters_page(folder):
    cpus = range(8)
    counters = Counters(["cycles", "instructions"]).begin(cpus=cpus, mode=BY_CPU, interval=1000)
    for second in range(1, 4):
        for cpu in cpus:
            for at, event in enumerate(counters.events, 1):
                count = 10**9 * second**at * (1 + cpu)
                counters.reading(event, count, enabled=second, cpu=cpu)
        counters.end_round(second * 10**9)
    return write_page(folder, "stat", "report", "-i", "-", input=counters.pipe())


PAGES = {
    "server": server_page,
    "diff": diff_page,
    "allocations": allocations_page,
    "timed calls": timed_calls_page,
    "counters": counters_page,
}
# The other tabs of these pages are like the server's.
OWN_TABS = {"allocations": ["Allocations"], "timed calls": ["Timed calls"]}


def tour(browser, name, page):
    """Clicks through one of PAGES, and names each stop."""
    browser.open(page)
    for tab in OWN_TABS.get(name) or browser.texts("[role=tab]"):
        browser.tab(tab)
        yield tab
    if name == "timed calls":
        browser.click("#slowest button")
        yield "a call in the drawer"
    if name == "diff":
        browser.tab("Top-down")
        browser.click("[aria-label=Compare] button", "amounts")
        yield "amounts"
    if name == "server":
        browser.tab("Top-down")
        browser.one("[title='Show only worker 104']").send_keys(Keys.ENTER)
        browser.keys("/", "get_price", Keys.ENTER, "f")
        assert len(browser.all(".chip")) == 2
        yield "a thread, a search and a focus"
        browser.keys("l")
        assert browser.one("#waker").is_displayed()
        yield "a wait in the drawer"
