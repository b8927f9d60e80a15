"""The page's timeline: the tree of processes, the critical path, waits and their wakers."""

from collections import Counter

import pytest
from harness import dwell
from page_browser import total
from page_data import DEMO, SHOP, data_in, write_page
from play_data import FIRST, START, Play, random_play, seconds
from schedule_data import ASLEEP, Schedule, weights
from selenium.webdriver import Keys

MAKE, MS = 100, 1_000_000
STATES = ["running", "runnable", "asleep"]


def build(folder, steps, slow=7):
    """make runs one step after another: a `cc` that runs a `cc1`, for 1 ms, or 100 ms if slow."""
    recording, now = Schedule(), MS

    def start(parent, pid, name):
        recording.fork(now, parent, pid)
        recording.switch(now + 100, parent, ASLEEP, pid)
        recording.comm(now + 200, pid, name, is_exec=True)

    def end(parent, pid):
        recording.wake(now, pid, parent)
        recording.switch(now + 100, pid, ASLEEP, parent)
        recording.exit(now + 200, pid)

    recording.comm(now, MAKE, "make", is_exec=True)
    for step in range(steps):
        cc = 1000 + 2 * step
        now += 1000
        start(MAKE, cc, "cc")
        now += 1000
        start(cc, cc + 1, "cc1")
        now += 100 * MS if step == slow else MS
        end(cc, cc + 1)
        now += 1000
        end(MAKE, cc)
    recording.exit(now + 1000, MAKE)
    return recording.file(folder / "perf.data")


def path_by_tid(timeline):
    found = Counter()
    for lane, _, length in timeline["path"]:
        found[timeline["lanes"][lane]["tid"]] += length
    return found


def lane_names(browser):
    return [text.strip() for text in browser.texts("[data-row] > :first-child")]


@pytest.mark.parametrize("seed", range(3))
def test_the_path_visits_the_thread_that_each_moment_belongs_to(tmp_path, seed):
    play = random_play(seed)
    options = ["-i", play.save(tmp_path), "--weight", f"critical-path:{FIRST}"]
    start, end = START + 700 * seed, play.now
    options += ["--time", f"{seconds(start)},"] * bool(seed)
    timeline = data_in(write_page(tmp_path, "report", *options))["timeline"]
    drawn = {
        int(timeline["start"]) + time: timeline["lanes"][lane]["tid"]
        for lane, first, length in timeline["path"]
        for time in range(first, first + length)
    }
    truth = zip(reversed(range(start, end)), play.path(FIRST, end), strict=False)
    assert drawn == {time: tid for time, (tid, _) in truth}


def test_a_path_of_many_hand_overs_is_summed_and_keeps_each_threads_total(tmp_path):
    play = Play(2)
    play.after(1).sleep(FIRST + 1)
    for turn in range(3000):
        play.after(turn % 7).pass_on(FIRST + turn % 2, FIRST + 1 - turn % 2)
    options = ["-i", play.save(tmp_path), "--weight", f"critical-path:{FIRST}"]
    timeline = data_in(write_page(tmp_path, "report", *options))["timeline"]
    assert timeline["pathGrain"] and len(timeline["path"]) <= 2000
    assert path_by_tid(timeline) == Counter(tid for tid, _ in play.path(FIRST, play.now))


def test_every_process_on_the_path_has_a_lane_under_its_parent(tmp_path):
    recording = build(tmp_path, 150)
    timeline = data_in(write_page(tmp_path, "report", "-i", recording))["timeline"]
    processes = timeline["processes"]
    parents = {each["pid"]: processes[each["parent"]]["pid"] for each in processes[1:]}
    assert parents == {pid: pid - 1 if pid % 2 else MAKE for pid in range(1000, 1300)}
    assert path_by_tid(timeline).keys() == {MAKE, *parents}
    assert path_by_tid(timeline).total() == sum(weights(recording, "critical-path", "tid").values())


def test_a_build_folds_to_a_screenful_whose_rows_add_up_to_the_path(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", "-i", build(tmp_path, 50)), "weight=critical-path")
    rows = lane_names(browser)
    assert (rows[0], rows[-1], len(rows)) == ("make 100", "42 other processes", 10)
    assert sum(browser.amounts("[data-row]")) == browser.amounts(".strip")[0] == total(browser)
    slow = rows.index("cc 1014+1")
    folded = browser.amounts("[data-row]")[slow]
    browser.click("[aria-label='Under cc 1014']")
    browser.reload()
    assert lane_names(browser)[slow : slow + 2] == ["cc 1014", "cc1 1015"]
    own, child = browser.amounts("[data-row]")[slow : slow + 2]
    assert own + child == folded and child == 100 * MS
    # The line runs along that lane, in the middle of the slow step.
    script = """const [line, row] = [".marks .along", "[data-row]:has([title*='cc1 1015'])"]
            .map((selector) => document.querySelector(selector));
        return [...Array(row.offsetHeight).keys()]
            .some((y) => line.isPointInStroke(new DOMPoint(40, row.offsetTop + y)));"""
    assert browser.run(script)
    browser.drag(".overview canvas", 0.2, 0.8)
    assert browser.amounts(".strip")[0] == total(browser) < 100 * MS
    browser.click("#show-path")
    assert not browser.all(".marks .along")


def test_one_process_has_no_tree_and_no_path_unless_asked(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *SHOP, "--weight", "critical-path"))
    assert not browser.all(".lane .fold, .along") and not browser.one(".strip").is_displayed()
    browser.click("#show-path")
    assert browser.all(".along") and browser.amounts(".strip")[0] == total(browser)


def test_the_timeline_grows(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", "-i", build(tmp_path, 10)), "weight=wall")
    short = browser.one("#timeline").rect["height"]
    browser.click("#taller")
    assert browser.one("#timeline").rect["height"] > short + 100
    assert browser.one("[role=tabpanel]").rect["height"] >= 250


def test_a_range_goes_with_esc_or_a_click_outside_it(browser, tmp_path):
    page = write_page(tmp_path, "report", *DEMO)
    browser.open(page, "range=200-400&weight=wall")
    slices = data_in(page)["timeline"]["slices"]
    browser.point(".overview canvas", 300 / slices).click().perform()
    assert browser.all("#range")
    browser.point(".overview canvas", 100 / slices).click().perform()
    assert not browser.all("#range")
    browser.open(page, "range=200-400&weight=wall")
    browser.keys(Keys.ESCAPE)
    assert not browser.all("#range")
    browser.open(page, "range=200-400&search=nap")
    browser.keys("/", Keys.ESCAPE)
    assert browser.fragment() == "range=200-400"
    browser.keys(Keys.ESCAPE)
    assert not browser.all("#range")
    browser.open(page, "range=200-400&weight=wall")
    browser.point_at_box(0.1, 1).click().perform()
    browser.keys(Keys.ESCAPE)
    assert browser.all("#range") and "zoom" not in browser.fragment()
    browser.keys(Keys.ESCAPE)
    assert not browser.all("#range")


def waits_in(data):
    """By thread and start: the end, and then the waker and the starts of its two sleeps."""
    origin, spans = int(data["timeline"]["start"]), data["spans"]
    found = {}
    for wait, *waker in data["waits"]["rows"]:
        tid, start, length = spans[wait][3:6]
        sleeps = [origin + spans[at][4] if at >= 0 else at for at in waker[1:3]]
        waker = waker and [spans[waker[0]][3], *sleeps, *waker[3:]]
        found[tid, origin + start] = origin + start + length, waker
    return found


@pytest.mark.parametrize("seed", range(4))
def test_each_wait_leads_to_its_waker_and_to_what_that_did(tmp_path, seed):
    play = random_play(seed)
    data = data_in(write_page(tmp_path, "report", "-i", play.save(tmp_path)))
    kept = waits_in(data)
    waits = {
        (tid, each.start): each
        for tid, life in play.lives.items()
        for each in life
        if each.state != "running"
    }
    assert len(kept) + data["waits"]["leftOut"] == len(waits)
    assert max(waits, key=lambda key: waits[key].end - key[1]) in kept
    for key, (end, waker) in kept.items():
        wait = waits[key]
        assert (end, bool(waker)) == (wait.end, bool(wait.waker))
        if not waker:
            continue
        during = [play.stretch_at(wait.waker, time) for time in range(wait.start, wait.end)]
        states = Counter(each.state for each in during)
        sleeps = Counter(each.start for each in reversed(during) if each.state == "asleep")
        earlier = [s.start for s in play.lives[wait.waker] if s.state == "asleep" and s.end < end]
        truth = [max(sleeps, key=sleeps.get, default=-1), max(earlier, default=-1)]
        truth = [-2 if at >= 0 and (wait.waker, at) not in kept else at for at in truth]
        assert waker == [wait.waker, *truth, *map(states.get, STATES, [0, 0, 0])]


def test_filters_choose_the_waits_but_not_their_wakers(tmp_path):
    options = ["-i", build(tmp_path, 10), "--tid", str(MAKE), "--longer-than", "50ms"]
    options += ["--weight", "off-cpu"]
    kept = waits_in(data_in(write_page(tmp_path, "report", *options)))
    wakers = [(tid, waker[0]) for (tid, _), (_, waker) in kept.items()]
    assert wakers == [(MAKE, 1014), (1014, 1015)]


def is_in_sight(browser, selector):
    script = """const [mark, head, scroller] = [arguments[0], ".lanes .head", "#timeline .scroller"]
            .map((selector) => document.querySelector(selector).getBoundingClientRect());
        return mark.top >= head.bottom - 2 && mark.bottom <= scroller.bottom + 2;"""
    return browser.run(script, selector)


def test_the_shops_stall_is_followed_from_worker_to_loader_to_compactor(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *SHOP), "weight=wait-chain")
    # `serve` also has longer waits for requests, which are idle, and so no part of this graph.
    browser.point_at_box(0.1, 4).click().perform()
    assert browser.text("footer .status code") == "serve"
    browser.keys("l")
    query = "select duration from waits where waited_on = 'cache_filled' order by 1 desc limit 3"
    longest = dwell("sql", *SHOP, "--csv", query).stdout.split()[1:]
    for at, length in reversed(list(enumerate(longest))):
        browser.click(f"#wait-{at}")
        assert browser.amounts("#span > dl")[0] == int(length)
    assert "cache_filled" in browser.texts("#span > dl dd")
    assert "get_price" in browser.texts("#span > .stack code")
    assert browser.text("#waker h3").startswith("Woken by loader ")
    assert "loader" in browser.texts("#waker-stack code")
    assert is_in_sight(browser, ".chosen") and is_in_sight(browser, ".wakeup circle")
    browser.click("#follow")
    assert "store_lock" in browser.texts("#span > dl dd")
    assert browser.text("#waker h3") == "Woken by compactor 101, in compactor"
    query = f"""select folded from waits join stacks on stacks.stack = waker_stack
        where waited_on = 'store_lock' and duration >= {browser.amounts("#span > dl")[0]}"""
    frames = dwell("sql", *SHOP, "--csv", query).stdout.splitlines()[1].strip('"').split(";")
    assert browser.texts("#waker-stack code") == frames[::-1]
    assert browser.text("#waker p").startswith("Meanwhile it ran for ")
    browser.back()
    assert "cache_filled" in browser.texts("#span > dl dd")


@pytest.mark.firefox_too
def test_a_click_or_an_arrow_key_opens_a_wait_and_shows_its_lanes(browser, tmp_path):
    page = write_page(tmp_path, "report", "-i", build(tmp_path, 50))
    browser.open(page, "weight=wall&range=100-500")
    browser.point("[data-row=p0] canvas", 0.4).click().perform()
    assert browser.text("#waker h3") == "Woken by cc 1014" and browser.all("#range")
    browser.click("#follow")
    assert browser.text("#waker h3") == "Woken by cc1 1015"
    assert "cc1 1015" in lane_names(browser) and is_in_sight(browser, ".wakeup circle")
    browser.keys(Keys.ESCAPE)
    assert not browser.one("#span").is_displayed() and browser.all("#range")
    browser.one("#lane-p0").send_keys(Keys.ARROW_RIGHT)
    assert browser.text("#waker h3") == "Woken by cc 1014"
    browser.keys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT)
    assert browser.text("#waker h3") == "Woken by cc 1016"

    data = data_in(page)
    last = max(data["waits"]["rows"], key=lambda row: data["spans"][row[0]][3])[0]
    browser.open(page, f"span={last}")
    assert is_in_sight(browser, ".chosen")
    assert lane_names(browser)[-3:] == ["cc 1098", "cc1 1099", "41 other processes"]
    assert browser.run("return document.querySelector('#timeline .scroller').scrollTop") > 0


def test_a_click_on_no_wait_says_that_only_the_longest_are_kept(browser, tmp_path):
    play = Play(2)
    play.after(10**6).sleep(FIRST + 1)
    for turn in range(1000):
        play.pass_on(FIRST + turn % 2, FIRST + 1 - turn % 2)
    browser.open(write_page(tmp_path, "report", "-i", play.save(tmp_path)))
    browser.point("[data-lane='0']", 0.5).click().perform()
    assert "keeps only the longest" in browser.text("#timeline [role=status]")
    assert not browser.one("#span").is_displayed()


def test_a_system_call_is_marked_at_its_time_in_its_lane(browser, tmp_path):
    page = write_page(tmp_path, "report", *SHOP)
    data = data_in(page)
    timeline, spans = data["timeline"], data["spans"]
    calls = [at for at, span in enumerate(spans) if data["spanTexts"][span[0]] == "System call"]
    longest = max(calls, key=lambda at: spans[at][5])
    lane, _, start, length = spans[longest][2:6]
    browser.open(page, f"span={longest}")
    mark, row = browser.one(".chosen").rect, browser.one(f"[data-lane='{lane}']").rect
    scale = row["width"] / (timeline["slices"] * timeline["sliceLength"])
    expected = [row["x"] + start * scale, length * scale, row["y"]]
    assert [mark["x"], mark["width"], mark["y"]] == pytest.approx(expected, abs=3)
