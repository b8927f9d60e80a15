"""What the page opens on, the answer that heads it, and the unit of a clock."""

import re

import pytest
from call_data import Timer
from harness import Lab, dwell
from page_browser import total
from page_data import DEMO, SHOP, data_in, page_of, write_page
from report_data import Stacks
from selenium.webdriver import Keys
from test_why import FIRST, MS, Story

FIGURE = re.compile(r"([\d.]+) (ns|us|ms|s)\b")


def opening(page):
    data = data_in(page)
    profile = data["profiles"][data.get("opening", 0)]
    return profile["weight"], profile["event"]


def answer_in(page):
    return "".join(piece["text"] for piece in data_in(page).get("answer", []))


def said_by_why(*words):
    return dwell("why", "--quiet", *words).stdout.partition("Browse: ")[0]


def without_notes(text):
    return text.partition("Note: ")[0]


def reading(story):
    return ["-i", story.save(), "--symfs", story.folder]


def build(folder):
    story = Story(folder, "make TOKEN=hunter2")
    for name, length in [("lexer", 30), ("parser", 50), ("main", 20)]:
        story.step(f"cc1 hunter2-{name}.c", length)
    story.end()
    return story


def slow_call(folder):
    """Of 101 calls of `serve`, each 1 ms long, one also sleeps for 50 ms."""
    story = Story(folder, "server")
    timer = Timer(story, "serve")
    for number in range(101):
        timer.step("serve", "entry", story.now + 1, FIRST)
        story.work(1, {FIRST: "main serve parse"})
        if number == 60:
            story.wait(FIRST, "main serve fetch")
            story.now += 50 * MS
            story.resume(None, FIRST)
        timer.step("serve", "return", story.now + 1, FIRST)
        story.work(1, {FIRST: "main accept"})
    story.end()
    return story


def hang(folder):
    story = Story(folder, "server", is_command=False)
    other = story.start(FIRST, name="reader")
    story.work(5, {FIRST: "main load", other: "start read"})
    story.wait(other, "start read_reply")
    story.wait(FIRST, "main await_reader")
    story.now += 5000 * MS
    story.comm(story.now, 999, "bystander")
    story.switch(story.now, 0, 0, 0)
    return story


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("trace", ("syscall-time", "")),
        ("switch-events", ("critical-path", "")),
        ("sched-stat-injected", ("off-cpu", "")),
        ("kmem-slab", ("alloc-bytes", "")),
        ("cpu-clock", ("period", "cpu-clock")),
        ("page-faults", ("period", "page-faults")),
    ],
)
def test_a_page_opens_on_the_most_telling_weight(tmp_path, name, expected):
    assert opening(write_page(tmp_path, "report", *Lab(f"amd64/{name}").options)) == expected


def test_the_cpus_samples_come_before_an_earlier_event_unless_one_is_named(tmp_path):
    stacks = Stacks(tmp_path, ["faults", "cpu-clock"])
    stacks.add("main touch", 900)
    stacks.add("main spin", 5, event=1)
    assert opening(page_of(stacks)) == ("period", "cpu-clock")
    assert "spin" in answer_in(page_of(stacks))
    assert opening(page_of(stacks, "--event", "faults")) == ("period", "faults")


def test_a_named_weight_and_a_difference_open_as_they_should(tmp_path):
    assert opening(write_page(tmp_path, "report", *SHOP)) == ("wait-chain", "")
    assert opening(write_page(tmp_path, "report", *SHOP, "--weight", "wall")) == ("wall", "")
    page = write_page(tmp_path, "diff", *DEMO[2:], DEMO[1], DEMO[1])
    assert opening(page) == ("critical-path", "") and not answer_in(page)


def test_the_answer_is_whys_from_a_file_and_from_a_pipe(tmp_path):
    for words in [SHOP, DEMO, reading(build(tmp_path))]:
        page = write_page(tmp_path, "report", *words, "--arguments")
        assert without_notes(answer_in(page)) == said_by_why(*words)
    page = write_page(tmp_path, "report", "-i", "-", input=build(tmp_path).pipe())
    assert " took 100 ms. What it was waiting for:" in answer_in(page)


def test_hidden_arguments_still_tell_processes_apart(tmp_path):
    words = reading(build(tmp_path))
    said = said_by_why(*words)
    page = write_page(tmp_path, "report", *words)
    assert "cc1 hunter2-parser.c" in said and "hunter2" not in page.read_text()
    assert FIGURE.findall(answer_in(page)) == FIGURE.findall(said)
    assert "in order: cc1 (30.0 ms), cc1 (50.0 ms), cc1 (20.0 ms)." in answer_in(page)
    assert "write the page with --arguments" in answer_in(page)


def test_why_writes_the_page_too(tmp_path):
    words, page = reading(build(tmp_path)), tmp_path / "why.html"
    assert "hunter2" in dwell("why", *words, "--html", page).stdout
    assert answer_in(page).startswith("make ... took") and "hunter2" not in page.read_text()
    dwell("why", *words, "--html", page, "--arguments")
    assert answer_in(page) == said_by_why(*words)
    assert "cannot read a pipe" in dwell("why", "-i", "-", "--html", page, status=1).stderr


def test_the_demo_leads_with_its_longest_wait(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *DEMO))
    assert "wait_for_database" in browser.texts("#answer a")[1]
    assert browser.box(0.3, 4) == "wait_for_database"


@pytest.mark.parametrize("source", ["server", "build"])
def test_each_line_leads_to_the_time_that_it_states(browser, tmp_path, source):
    words = SHOP if source == "server" else reading(build(tmp_path))
    browser.open(write_page(tmp_path, "report", *words), "weight=wall&thread=0")
    lines = browser.texts("#answer a")
    assert len(lines) >= 5
    for number, line in enumerate(lines):
        browser.all("#answer a")[number].click()
        figure, unit = browser.texts("#answer a b")[number].split()
        shown = total(browser) / {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]
        assert f"{shown:.{len(figure.partition('.')[2])}f}" == figure, line
        browser.click("#answer-fold", "Show the answer")
    part = total(browser)
    browser.reload()
    assert total(browser) == part
    browser.click(".chip")
    assert total(browser) > part and not browser.errors()


@pytest.mark.firefox_too
def test_a_hot_function_leads_to_its_time_with_a_unit(browser, tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add("main parse", 4_000_000_000)
    stacks.add("main reply", 1_056_250_000)
    browser.open(page_of(stacks))
    assert browser.text("#total") == "5.056 s"
    browser.all("#answer a")[1].send_keys(Keys.ENTER)
    assert browser.text("#total") == "1.056 s of 5.056 s"
    assert "# Event count (approx.): 5056250000\n" in stacks.report().stdout


def test_the_worst_call_leads_to_its_thread_and_time(browser, tmp_path):
    words = reading(slow_call(tmp_path))
    page = write_page(tmp_path, "report", *words)
    assert opening(page) == ("call-time", "")
    said = said_by_why(*words).partition("The worst")[0]
    assert "fetch" in said and answer_in(page).startswith(said)
    browser.open(page)
    assert browser.amounts("#slowest")[0] == 51 * MS + 1
    assert browser.text("#answer a b") == "101 calls"
    browser.all("#answer a")[-1].click()
    assert 51 * MS <= total(browser) < 52 * MS and browser.all("#thread")
    browser.click("#answer-fold")
    browser.all("#answer a")[1].click()
    assert total(browser) == 50 * MS


def test_a_wait_that_looks_idle_still_counts_inside_a_slow_call(browser, tmp_path):
    story = Story(tmp_path, "server", is_command=False)
    timer, worker = Timer(story, "serve"), story.start(FIRST, name="worker")
    for number in range(101):
        timer.step("serve", "entry", story.now + 1, worker, pid=FIRST)
        story.work(1, {worker: "run serve"})
        story.wait(worker, "run serve take pthread_cond_wait")
        story.work(51 if number == 60 else 1, {FIRST: "main produce"})
        story.resume(FIRST, worker)
        timer.step("serve", "return", story.now + 1, worker, pid=FIRST)
        story.now += 10
    story.wait(worker, "run serve take pthread_cond_wait")
    story.work(1, {FIRST: "main produce"})
    words = reading(story)
    assert "# Idle: " in dwell("report", "--stdio", "--weight", "wait-chain", *words).stdout
    page = write_page(tmp_path, "report", *words)
    for line in [1, -1]:
        browser.open(page)
        browser.all("#answer a")[line].click()
        assert total(browser) >= 50 * MS


def test_a_step_of_a_build_leads_to_its_lane(browser, tmp_path):
    story = Story(tmp_path, "make")
    for number in range(30):
        story.step(f"cc1 {number}.c", 90 if number == 29 else 10)
    story.end()
    browser.open(write_page(tmp_path, "report", *reading(story)))
    browser.click("#answer a", "cc1 (90.0 ms).")
    assert browser.texts(".chip") == ["cc1 (90.0 ms)"]
    row = "[data-row]:has([title*='cc1 130'])"
    lane, lanes = browser.one(row).rect, browser.one("#timeline .scroller").rect
    assert lanes["y"] < lane["y"] <= lanes["y"] + lanes["height"] - lane["height"] + 2
    assert browser.amounts(row) == [total(browser)]


def test_a_frame_in_the_drawer_leads_to_its_function_whatever_is_selected(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *SHOP), "weight=wait-chain")
    browser.point_at_box(0.1, 5).click().perform()
    browser.keys("l")
    browser.click("#follow")
    browser.click(".lane button small", "104")
    browser.weight("period")
    browser.click("#span > .stack code", "read_store")
    assert browser.text("#chosen code") == "read_store" and not browser.all("#thread")


def test_a_blocked_thread_leads_to_its_wait(browser, tmp_path):
    words = reading(hang(tmp_path))
    page = write_page(tmp_path, "report", *words)
    assert answer_in(page).startswith("Hung or idle")
    assert without_notes(answer_in(page)) == said_by_why(*words)
    browser.open(page)
    [link] = [each for each in browser.all("#answer a") if "read_reply" in each.text]
    link.click()
    assert total(browser) == 5000 * MS and "reader" in browser.text("#thread")


def test_system_calls_alone_get_a_lead_of_their_own(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *Lab("amd64/trace").options))
    heading, first, *_ = browser.texts("#answer a")
    assert heading.endswith(" in system calls:\n")
    whole = total(browser)
    browser.all("#answer a")[1].click()
    assert f" {round(100 * total(browser) / whole)}% " in first
    assert browser.text(".chip") == f"syscall: {first.split()[-1]}"


def test_names_stay_text_in_every_place(browser, tmp_path):
    bad, shown = "<u>\x1b</script>", r"<u>\x1b</script>"
    story = Story(tmp_path, "server")
    timer, helper = Timer(story, "<u>serve"), story.start(FIRST, name=bad)
    for number in range(101):
        timer.step("<u>serve", "entry", story.now + 1, FIRST)
        story.work(1, {FIRST: "main <u>serve"})
        story.wait(FIRST, f"main <u>serve {bad}")
        story.work(50 if number == 60 else 1, {helper: f"run {bad}"})
        story.resume(helper, FIRST)
        timer.step("<u>serve", "return", story.now + 1, FIRST)
        story.now += 10
    story.end()
    browser.open(write_page(tmp_path, "report", *reading(story), "--arguments"))
    assert shown in browser.text("#answer")
    browser.click("#slowest button")
    assert shown in browser.text("#parts")
    browser.click("#call-wait")
    assert shown in browser.text("#waker h3") and shown in browser.texts("#span > .stack code")
    browser.tab("Labels")
    browser.weight("wait-chain")
    browser.click("#labels .value", shown)
    assert shown in browser.text(".chip") and shown in browser.text("#timeline")
    for tab in browser.texts("[role=tab]"):
        browser.tab(tab)
        assert not browser.all("u") and "\x1b" not in browser.text("body"), tab
