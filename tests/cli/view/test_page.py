"""The page, clicked through in a browser."""

import random
import re

import pytest
from counterdata import BY_CPU, Counters
from harness import Lab, dwell
from kmem_data import Allocations
from page_browser import box_colour, names, shown_box, total
from page_data import DEMO, choosing, data_in, folded, page_of, server, write_page
from perfdata import Recording
from report_data import Stacks
from report_text import rows
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from syscall_data import MS, Calls


@pytest.mark.parametrize("name", ["demo", "amd64/kmem-slab"])
def test_each_weight_and_event_has_the_total_of_report(name, browser, tmp_path):
    options = DEMO if name == "demo" else Lab(name).options
    page = write_page(tmp_path, "report", *options)
    browser.open(page)
    for profile in data_in(page)["profiles"]:
        browser.weight(profile["weight"])
        if profile["event"]:
            Select(browser.one("#event")).select_by_value(profile["event"])
        browser.one("#flame").send_keys(Keys.UP * 30)  # The cursor may start below the root.
        assert (
            total(browser) == shown_box(browser)[1] == folded(*options, *choosing(profile)).total()
        )
    assert not browser.run("return performance.getEntriesByType('resource')")


def test_functions_have_the_shares_of_report(browser, tmp_path):
    lab = Lab("amd64/fp")
    text = lab.dwell("report", "--stdio", "--sort", "sym", "-g", "none").stdout
    expected = {row[2][4:]: tuple(row[:2]) for row in rows(text)}
    browser.open(write_page(tmp_path, "report", *lab.options))
    browser.tab("Functions")
    shown = {
        name: tuple(cells[::2]) for _, name, *cells in browser.tree("functions") if name[0] != "["
    }
    assert {"main", "recurse", "shared_leaf"} <= set(shown)
    assert shown.items() <= expected.items()


@pytest.mark.firefox_too
def test_the_flame_graph_zooms_inverts_and_goes_back(browser, tmp_path):
    browser.open(page_of(server(tmp_path)))
    assert [browser.box(x, 3) for x in (0.58, 0.62, 0.88, 0.92)] == [
        "parse",
        "reply",
        "reply",
        None,
    ]
    browser.point_at_box(0.7, 3).click().perform()
    assert shown_box(browser) == ("reply", 30, 0)
    assert [browser.box(x, 4) for x in (0.02, 0.65, 0.68, 0.98)] == ["send", "send", "lex", "lex"]
    browser.driver.refresh()
    assert shown_box(browser) == ("reply", 30, 0)
    browser.click("#reset-zoom")
    assert browser.box(0.3, 3) == "parse"
    browser.back()
    assert browser.box(0.3, 3) == "reply"
    browser.click("#invert")
    assert [browser.box(0.48, row) for row in (1, 2, 3, 4)] == ["lex", "reply", "main", "app"]
    assert browser.amounts("#tooltip") == [10]


def test_search_marks_boxes_and_counts_a_stack_once(browser, tmp_path):
    browser.open(page_of(server(tmp_path)))
    browser.keys("/", "LEX")
    assert browser.text("#found") == "50.00% matches"
    assert box_colour(browser, 0.2, 4)[3] == 255 > box_colour(browser, 0.7, 4)[3]
    browser.keys(Keys.ESCAPE, "e")
    assert browser.text("#found") == "90.00% matches"
    browser.keys(Keys.ESCAPE, "send")
    browser.tab("Bottom-up")
    assert names(browser.tree("bottom-up")) == [(1, "send")]
    browser.tab("Top-down")
    assert browser.texts("[aria-selected=true] mark") == ["send"]


@pytest.mark.firefox_too
def test_trees_and_the_callers_and_callees_of_a_function(browser, tmp_path):
    browser.open(page_of(server(tmp_path)))
    browser.tab("Top-down")
    browser.click("#top-down code", "reply")
    assert browser.tree("top-down")[1:] == [
        (2, "main", "100.00%", "100 ns", "10.00%", "10 ns"),
        (3, "parse", "60.00%", "60 ns", "20.00%", "20 ns"),
        (4, "lex", "40.00%", "40 ns", "40.00%", "40 ns"),
        (3, "reply", "30.00%", "30 ns", "0.00%", "0 ns"),
        (4, "send", "20.00%", "20 ns", "20.00%", "20 ns"),
        (4, "lex", "10.00%", "10 ns", "10.00%", "10 ns"),
    ]
    browser.click("#top-down .row:hover .link")
    assert browser.text("#chosen code") == "reply"
    assert browser.tree("callers") == [(1, "main", "30.00%", "30 ns")]
    assert names(browser.tree("callees")) == [(1, "send"), (1, "lex")]
    browser.click("#functions code", "lex")
    assert browser.tree("callers") == [
        (1, "parse", "40.00%", "40 ns"),
        (1, "reply", "10.00%", "10 ns"),
    ]
    browser.tab("Bottom-up")
    browser.click("#bottom-up code", "lex")
    assert browser.tree("bottom-up")[:3] == [
        (1, "lex", "50.00%", "50 ns"),
        (2, "parse", "40.00%", "40 ns"),
        (2, "reply", "10.00%", "10 ns"),
    ]


@pytest.mark.firefox_too
def test_a_range_narrows_the_graph_and_the_trees_as_time_does(browser, tmp_path):
    words = [*DEMO, "--weight", "syscall-time"]
    browser.open(write_page(tmp_path, "report", *words))
    assert browser.texts("#timeline .key") == ["Running", "Asleep or runnable", "In a system call"]
    browser.point("[data-lane='0']", 0.3).perform()
    assert re.search("Asleep or runnable100.00%In a system call100.00%", browser.text("#tooltip"))
    browser.drag("[data-lane='0']", 0.9, 0.65)
    stacks = folded(*words, *browser.one("#range").get_attribute("title").split())
    polling = sum(weight for stack, weight in stacks.items() if "poll_queue" in stack)
    assert total(browser) == stacks.total() > polling > total(browser) / 2
    assert browser.box(0.1, 4) == "poll_queue" and browser.amounts("#tooltip")[0] == polling
    browser.tab("Top-down")
    assert polling in browser.amounts("#top-down")
    browser.click("#range")
    assert total(browser) == folded(*words).total()


def test_a_lane_narrows_to_its_thread(browser, tmp_path):
    options = [*Lab("amd64/family-fp").options]
    browser.open(write_page(tmp_path, "report", *options))
    tid = browser.texts(".lane button small")[1]
    browser.click(".lane button small", tid)
    assert total(browser) == folded(*options, "--tid", tid).total() < folded(*options).total()


@pytest.mark.firefox_too
def test_the_keyboard_alone_will_do(browser, tmp_path):
    browser.open(page_of(server(tmp_path)))
    browser.keys("1", Keys.DOWN * 3, Keys.RIGHT)
    assert shown_box(browser) == ("reply", 30, 0)
    browser.keys(Keys.ENTER)
    assert browser.box(0.1, 3) == "reply"
    browser.keys(Keys.ESCAPE, Keys.DOWN * 4, "c")
    assert browser.text("#chosen code") == "lex"
    browser.keys(Keys.UP)
    assert browser.text("#chosen code") == "parse"
    browser.keys("3", "e", Keys.DOWN, Keys.LEFT)
    assert names(browser.tree("bottom-up"))[:3] == [(1, "lex"), (2, "parse"), (2, "reply")]
    browser.keys("w")
    assert total(browser) == 5
    browser.run("document.querySelector('#search').focus()")
    for _ in range(10):
        if browser.driver.switch_to.active_element != browser.one(".handle.from"):
            browser.keys(Keys.TAB)
    browser.keys(Keys.RIGHT * 15)
    assert total(browser) == 3
    browser.keys(Keys.ESCAPE)
    assert total(browser) == 5


def test_the_fragment_holds_the_view_and_may_be_nonsense(browser, tmp_path):
    page = write_page(tmp_path, "report", *DEMO)
    browser.open(page)
    ground = "return getComputedStyle(document.body).backgroundColor"
    light = browser.run(ground)
    browser.weight("wall")
    browser.tab("Functions")
    browser.click("#functions code", "poll_queue")
    browser.drag("[data-lane='0']", 0.5, 0.8)
    browser.click("#theme")
    before = browser.one("body").text, browser.run(ground)
    browser.open(page, browser.fragment())
    assert (browser.one("body").text, browser.run(ground)) == before and before[1] != light

    keys = [
        "weight",
        "event",
        "range",
        "thread",
        "zoom",
        "function",
        "call",
        "sort",
        "compare",
        "widths",
        "place",
        "cursor",
        "top-down",
        "callers",
        "theme",
    ]
    for view in ["flame", "top-down", "bottom-up", "functions", "syscalls", "__proto__"]:
        for value in ["99999-1", "%ZZ.7"]:
            browser.run(
                "location.hash = arguments[0]",
                "&".join([f"view={view}", *(f"{k}={value}" for k in keys)]),
            )
    shown = total(browser), shown_box(browser)
    browser.open(page)
    assert shown == (total(browser), shown_box(browser))


@pytest.mark.firefox_too
def test_it_follows_the_systems_dark_mode(browser, tmp_path):
    browser.prefer("dark")
    browser.open(page_of(server(tmp_path)))
    assert max(box_colour(browser, 0.5, 0)[:3]) < 100


@pytest.mark.firefox_too
def test_names_stay_text(browser, tmp_path):
    hostile = [
        "</script><script>document.title='run'</script>",
        "<!--<script>",
        "<img src=x onerror=alert(1)>",
        '"\\u2028&amp; /* *.js */',
        "日本語",
    ]
    stacks = Stacks(tmp_path, events=["<b>event</b>"])
    stacks.comm(2, stacks.pid, b"<i>\x1b\xff</script>")
    stacks.features[3] = stacks.string("<u>host</u>")
    stacks.features[11] = stacks.pack("I", 1) + stacks.string(hostile[0])
    stacks.add(hostile)
    stacks.add(hostile)
    browser.open(page_of(stacks))
    assert browser.box(0.5, 2) == hostile[0]
    browser.tab("Top-down")
    assert [name for _, name in names(browser.tree("top-down"))] == [
        r"<i>\x1b\xff</script>",
        *hostile,
    ]
    browser.tab("Recording")
    assert {"<u>host</u>", "<b>event</b>"} <= set(browser.texts("#about dd"))
    assert not browser.all("img, u") and len(browser.all("script")) == 2
    assert browser.driver.title == "perf.data · dwell"


def test_system_calls_with_their_histograms(browser, tmp_path):
    calls = Calls()
    for takes in (1, 1, 1, 5):
        calls.call("read", 3, takes=takes)
    calls.call("poll", takes=20, result=-4)
    calls.enter("read", 3)
    browser.open(write_page(tmp_path, "report", "-i", calls.file(tmp_path / "x")))
    browser.tab("System calls")
    assert [row[:7] for row in browser.table("syscalls")] == [
        ["poll", 1, 1, *[20 * MS] * 4],
        ["read", 4, 0, 8 * MS, MS, 5 * MS, 5 * MS],
    ]
    assert "EINTR1" in browser.text("aside")
    browser.click("th button", "Calls")
    browser.click("#syscalls tbody tr")
    assert browser.amounts("#histogram") == [3, 0, 0, 1]
    assert browser.text("#histogram span") == "≥ 524 µs"
    assert "1 unfinished (still-open)" in browser.text("aside")


@pytest.mark.firefox_too
def test_allocation_sites(browser, tmp_path):
    memory = Allocations(tmp_path)
    for address in (1, 2, 3):
        memory.allocate(address << 12, 64)
    memory.allocate(4 << 12, 4096, site="large")
    memory.free(1 << 12)
    memory.free(4 << 12)
    memory.dwell("report", "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    browser.tab("Allocations")
    browser.click("th button", "Live at the end")
    assert [[row[0].split("+")[0], *row[2:]] for row in browser.table("allocations")] == [
        ["small", 192, 3, 64, 128, 2],
        ["large", 4096, 1, 4096, 0, 0],
    ]


@pytest.mark.firefox_too
def test_counter_intervals_are_plotted(browser, tmp_path):
    counters = Counters(["cycles", "instructions"]).begin(cpus=(0, 1), mode=BY_CPU, interval=1000)
    for second, instructions in enumerate([100, 500, 700], 1):
        for cpu in (0, 1):
            for event, value in zip(counters.events, [200 * second, instructions], strict=True):
                counters.reading(event, value * (1 + cpu), enabled=second, cpu=cpu)
        counters.end_round(second * 10**9)
    browser.open(write_page(tmp_path, "stat", "report", "-i", "-", input=counters.pipe()))
    assert (
        browser.amounts(".counter") == [1800, 2100]
        and len(browser.all(".counter:last-child .curve")) == 4
    )
    Select(browser.one("#place")).select_by_visible_text("CPU1")
    assert browser.amounts(".counter") == [1200, 1400]
    curve = browser.one(".counter:last-child .curve").get_attribute("d")
    assert curve == "M0.0 75.0H333.3V0.0H666.7V50.0H1000.0"
    browser.point(".counter:last-child .field", 0.5).perform()
    assert browser.text("#tooltip dd").startswith("800 ")
    browser.point("[aria-label='insn per cycle']", 0.5).perform()
    assert browser.text("#tooltip dd") == "2"


@pytest.mark.firefox_too
def test_a_difference_is_red_where_it_grew_and_agrees_with_the_table(browser, tmp_path):
    after = Stacks(tmp_path, pid=78)
    after.comm(2, 78, "renamed")
    for path, period in [("main parse lex", 140), ("main parse", 20), ("main log", 40)]:
        after.add(path, period)
    words = ["diff", server(tmp_path).save("old"), after.save("new"), "--symfs", tmp_path]
    browser.open(write_page(tmp_path, *words))
    assert browser.amounts("#total") == [100, 200]
    assert browser.box(0.5, 3) == "lex" and browser.texts("#tooltip dd")[2] == "+30.00%"
    red, _, blue, _ = box_colour(browser, 0.95, 2)
    assert red > blue + 100
    browser.click("[aria-label=Widths] button")
    assert browser.box(0.8, 2) == "reply"
    red, _, blue, _ = box_colour(browser, 0.8, 2)
    assert blue > red + 100
    browser.tab("Bottom-up")
    changes = {row[1]: row[-1].replace("−", "-") for row in browser.tree("bottom-up")}
    table = re.findall(r"([+-][\d.]+%) .* (\w+)$", dwell(*words).stdout, re.M)
    assert len(table) >= 3 and all(changes[name] == change for change, name in table)
    browser.click("[aria-label=Compare] button", "amounts")
    assert browser.tree("bottom-up")[0] == (1, "lex", "50 ns", "140 ns", "+90 ns")


def test_it_says_what_was_recorded_where_and_what_is_missing(browser, tmp_path):
    stacks = server(tmp_path)
    stacks.features[11] = stacks.pack("I", 2) + stacks.string("run") + stacks.string("a b")
    stacks.lost(stacks.now, 15)
    browser.open(page_of(stacks))
    assert browser.text("#top code") == "run 'a b'" and "test · Linux 0.0" in browser.text("#top")
    browser.click(".badge", "75% lost · 1 warning")
    assert browser.texts(".gap b") == ["75.00%", "–", "0.00%"]
    assert "15 of 20 samples" in browser.text(".warning")


def test_it_says_how_much_was_cut_and_unnamed(browser, tmp_path):
    done = Lab("amd64/family-dwarf").dwell("report", "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html", "view=about")
    told = [float(share) for share in re.findall(r"warning: ([\d.]+)% of", done.stderr)]
    assert [float(text[:-1]) for text in browser.texts(".gap b")[1:]] == pytest.approx(
        told, abs=0.06
    )


def test_what_is_merged_is_disclosed_and_totals_stay_exact(browser, tmp_path):
    chance, stacks = random.Random(1), Stacks(tmp_path)
    for _ in range(3000):
        path = [f"f{chance.randrange(50)}" for _ in range(100)]
        stacks.add(["main", *path, "copy"], chance.randrange(1, 1000))
    page = page_of(stacks)
    whole = folded("-i", tmp_path / "perf.data", "--symfs", tmp_path).total()
    browser.open(page, "view=bottom-up")
    assert page.stat().st_size < 10**7
    assert re.search(
        r"shortened to \[merged\].*% of the whole .* on merged", browser.text("#notice")
    )
    assert total(browser) == whole
    assert browser.tree("bottom-up") == [(1, "copy", "100.00%", f"{whole / 1e6:.3f} ms")]


def test_what_a_filter_hides_is_disclosed_and_stays_in_the_whole(browser, tmp_path):
    browser.open(page_of(server(tmp_path), "--symbols", "lex"), "view=bottom-up")
    assert browser.tree("bottom-up") == [(1, "lex", "50.00%", "50 ns")]
    assert re.match("50.00% .* hidden by the command's filters", browser.text("#notice"))


def test_a_very_deep_stack(browser, tmp_path):
    stacks = Stacks(tmp_path)
    stacks.add(["main", *["again"] * 8000, "last"])
    browser.open(page_of(stacks), "search=last")
    for tab in ["Top-down", "Bottom-up", "Functions"]:
        browser.tab(tab)
        assert browser.one("main mark").is_displayed()


def test_an_empty_recording(browser, tmp_path):
    recording = Recording()
    recording.event()
    browser.open(write_page(tmp_path, "report", "-i", recording.file(tmp_path / "x")))
    assert browser.texts("[role=tab]") == ["Recording"]
    assert "nothing to show" in browser.text("#notice")
