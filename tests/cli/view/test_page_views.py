"""The page's graph and trees: keeping the reader's place, search, sorting, and differences."""

import re

import pytest
from harness import ROOT
from page_browser import FLAME_ROW, box_colour, names, shown_box, total
from page_data import DEMO, page_of, server, write_page
from report_data import Stacks
from selenium.webdriver import Keys

TRUNK = [f"t{depth}" for depth in range(60)]
MARK = [0xB0, 0x1C, 0xC8, 255]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return page_of(server(tmp_path_factory.mktemp("small")))


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    """Under a long trunk, `wide` has half; 100 callers share the rest, and each calls `hot`."""
    stacks = Stacks(tmp_path_factory.mktemp("deep"))
    stacks.add([*TRUNK, "wide", *(f"w{depth}" for depth in range(60))], 1_000_000)
    for caller in range(100):
        stacks.add([*TRUNK, f"caller{caller}"], 9_900)
        stacks.add([*TRUNK, f"caller{caller}", "helper", "hot"], 200 - caller)
    return page_of(stacks)


def scroll_of(browser, name):
    return browser.one(f"#{name}").get_property("scrollTop")


def scroll(browser, name, top):
    browser.run("arguments[0].scrollTop = arguments[1]", browser.one(f"#{name}"), top)
    browser.settle()


def cursor_of(browser, name):
    return browser.text(f"#{name} [aria-selected=true] :is(code, mark)")


def focused(browser):
    return browser.driver.switch_to.active_element.get_attribute("id")


@pytest.mark.firefox_too
def test_the_graph_keeps_its_zoom_and_scroll_on_every_return(browser, deep):
    def place():
        return scroll_of(browser, "flame"), browser.box(0.5, 5), shown_box(browser)

    browser.open(deep)
    browser.point_at_box(0.2, 10).click().perform()
    scroll(browser, "flame", 75 * FLAME_ROW)
    low = place()
    assert low[:2] == (75 * FLAME_ROW, "w17") and browser.one("#reset-zoom").is_displayed()
    browser.click("#action-c")
    assert browser.text("#chosen code") == low[2][0]
    browser.back()
    assert place() == low
    browser.tab("Top-down")
    browser.tab("Flame graph")
    assert place() == low
    browser.click("#reset-zoom")
    assert place() != low and focused(browser) == "flame"
    browser.back()
    assert place() == low
    browser.reload()
    assert place() == low


def test_a_table_keeps_its_scroll_and_order_on_return(browser, deep):
    browser.open(deep, "view=functions&sort=Function")
    scroll(browser, "functions", 2000)
    rows = browser.tree("functions")
    browser.tab("Recording")
    browser.tab("Functions")
    assert (scroll_of(browser, "functions"), browser.tree("functions")) == (2000, rows)


def test_a_reload_and_a_link_restore_open_rows_and_the_cursor(browser, small):
    def trees():
        found = []
        for tab in ["Bottom-up", "Top-down"]:
            browser.tab(tab)
            found.append((names(browser.tree(tab.lower())), cursor_of(browser, tab.lower())))
        return found

    browser.open(small)
    browser.keys("3", "e", Keys.DOWN * 2, "2")
    browser.click("#top-down code", "parse")
    assert (4, "lex") in names(browser.tree("top-down"))
    browser.click("#top-down code", "parse")
    browser.click("#top-down code", "reply")
    browser.keys(Keys.DOWN * 2)
    before = trees()
    assert before[0][0][:3] == [(1, "lex"), (2, "parse"), (3, "main")] and before[0][1] == "main"
    assert before[1][0][2:] == [(3, "parse"), (3, "reply"), (4, "send"), (4, "lex")]
    browser.reload()
    assert trees() == before
    browser.open(small, browser.fragment())
    assert trees() == before and shown_box(browser) == ("lex", 10, 10)
    for nonsense in ["___7*", "9" * 400 + ".*._"]:
        browser.open(small, f"view=top-down&top-down={nonsense}&cursor={nonsense}")
        assert cursor_of(browser, "top-down") == "app"


def test_the_cursor_starts_in_sight(browser, deep):
    browser.open(deep)
    assert shown_box(browser)[0] == "t59" == browser.box(0.5, 3)
    browser.keys("1", Keys.DOWN)
    assert shown_box(browser)[0] == "wide"
    assert scroll_of(browser, "flame") == 58 * FLAME_ROW


@pytest.mark.firefox_too
def test_matches_under_a_pixel_wide_are_marked_and_can_be_reached(browser, deep):
    browser.open(deep)
    browser.keys("/", " hot ")
    assert browser.text("#found") == "0.75% matches"
    script = """const canvas = document.querySelector("#flame canvas");
        const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
        copy.drawImage(canvas, 0, -arguments[0]);
        const { data } = copy.getImageData(0, 0, canvas.width, 1);
        const all = Array.from({ length: canvas.width }, (_, x) => x);
        return all.filter((x) => data.slice(4 * x, 4 * x + 4).join() === arguments[1].join())
            .map((x) => x / canvas.width);"""
    marked = browser.run(script, 5 * FLAME_ROW + 5, MARK)
    assert len(marked) == 3 * 100 and marked[0] > 0.49
    assert browser.run(script, 0, MARK) == marked
    browser.point_at_box(marked[-2], 5).click().perform()
    assert shown_box(browser) == ("hot", 101, 101)
    browser.click("#next-match")
    assert shown_box(browser) == ("hot", 200, 200)
    browser.keys("n")
    assert shown_box(browser) == ("hot", 199, 199)
    assert browser.box(0.5, 64 - scroll_of(browser, "flame") / FLAME_ROW) == "hot"
    browser.keys("2", "n", "n")
    assert shown_box(browser) == ("hot", 198, 198) and cursor_of(browser, "top-down") == "hot"
    browser.keys("/", "x")
    assert browser.text("#found") == "No match" and not browser.one("#next-match").is_displayed()


def test_back_after_a_search_returns_to_before_it(browser, small):
    browser.open(small)
    browser.keys("/", "lex")
    browser.back()
    assert browser.one("#search").get_property("value") == browser.text("#found") == ""
    assert total(browser) == 100
    browser.open(small, "search=lex+")
    assert browser.text("#found") == "50.00% matches"


def test_functions_sort_and_show_amounts(browser, small):
    def order(heading):
        browser.click("#functions .head button", heading)
        return [row[1] for row in browser.tree("functions")]

    browser.open(small, "view=functions")
    assert browser.tree("functions")[1] == (1, "parse", "60.00%", "60 ns", "20.00%", "20 ns")
    assert order("Self") == ["lex", "parse", "send", "main", "reply"]
    assert order("Self") == ["reply", "main", "parse", "send", "lex"]
    assert order("Function") == ["lex", "main", "parse", "reply", "send"]
    assert order("Total") == ["main", "parse", "lex", "reply", "send"]
    browser.keys(Keys.ENTER)
    assert browser.tree("functions")[0][1] == "send"
    assert browser.texts("#functions [aria-sort=ascending]") == ["Total"]


def test_a_difference_of_amounts_and_what_did_not_change(browser, tmp_path):
    files = []
    for name, grown, nudged in [("old", 400_000, 100_000), ("new", 400_010, 99_990)]:
        stacks = Stacks(tmp_path)
        for path, period in [("same", 500_000), ("grown", grown), ("nudged", nudged)]:
            stacks.add(["main", path], period)
        files.append(stacks.save(name))
    browser.open(write_page(tmp_path, "diff", *files, "--symfs", tmp_path))
    for share in (0.2, 0.7, 0.95):
        assert len(set(box_colour(browser, share, 2)[:3])) == 1
    browser.tab("Bottom-up")
    assert [row[-1] for row in browser.tree("bottom-up")] == ["0.00%"] * 3
    assert not browser.all("main .less, main .more")
    browser.click("[aria-label=Compare] button", "amounts")
    assert (1, "nudged", "100.000 µs", "99.990 µs", "−10 ns") in browser.tree("bottom-up")
    browser.tab("Functions")
    assert (1, "same", *["500.000 µs"] * 2, "0 ns", "0 ns") in browser.tree("functions")
    assert browser.texts("#chosen dd > * > b")[:2] == ["400.000 µs", "400.010 µs"]


def test_under_amounts_a_function_that_stayed_the_same_is_grey(browser, tmp_path):
    files = []
    for name, grown in [("old", 100), ("new", 300)]:
        stacks = Stacks(tmp_path)
        stacks.add("main grown", grown)
        stacks.add("main same", 100)
        files.append(stacks.save(name))
    browser.open(write_page(tmp_path, "diff", *files, "--symfs", tmp_path), "compare=amounts")
    assert browser.box(0.9, 2) == "same" and len(set(box_colour(browser, 0.9, 2)[:3])) == 1


def test_bottom_up_calls_its_figure_self(browser, small):
    browser.open(small, "view=bottom-up")
    browser.click("#bottom-up code", "parse")
    assert browser.text("footer .status dl") == "Self20.00% 20 ns"


def test_functions_says_when_the_chosen_one_has_no_weight(browser, small):
    browser.open(small, "view=functions")
    browser.click("#functions code", "reply")
    assert not browser.one("#absent-function").is_displayed()
    browser.keys("i")
    assert browser.one("#absent-function").text == "reply has no weight here."


def test_the_focus_passes_on_when_a_chip_is_removed(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *DEMO), "range=1-200&thread=0")
    browser.one("#range").send_keys(Keys.ENTER)
    assert focused(browser) == "thread"
    browser.keys(Keys.ENTER)
    assert focused(browser) == "flame"


def test_a_badge_counts_the_warnings_beside_what_was_lost(browser, tmp_path):
    stacks = server(tmp_path)
    stacks.lost(stacks.now, 15)
    browser.open(page_of(stacks))
    assert browser.texts(".badge") == ["75% lost · 1 warning"]


def test_an_empty_selection_says_so_and_can_be_undone(browser, small):
    browser.open(small)
    assert not browser.one("#nothing").is_displayed()
    browser.keys("1", Keys.DOWN * 2, "i")
    assert browser.one("#nothing h2").text == "Nothing in this selection counts towards cpu-clock."
    assert "remove one of the filters" in browser.one("#nothing").text
    assert not browser.one("#flame").is_displayed() and focused(browser) == "clear-selection"
    browser.keys(Keys.ENTER)
    assert total(browser) == 100 and focused(browser) == "flame"


@pytest.mark.parametrize(
    "to_parse",
    [["1", Keys.DOWN * 3], ["2", Keys.DOWN * 2], ["3", Keys.DOWN], ["4", Keys.DOWN]],
    ids=["flame", "top-down", "bottom-up", "functions"],
)
def test_each_view_offers_the_actions_by_mouse_and_by_key(to_parse, browser, small):
    browser.open(small)
    browser.keys(*to_parse)
    assert browser.text("main .status code") == "parse"
    browser.keys("f")
    assert total(browser) == 60
    browser.back()
    browser.click(".actions button", "Ignore")
    assert total(browser) == 40
    browser.back()
    browser.keys(to_parse[0], "c")
    assert browser.text("#chosen code") == "parse"


def test_a_low_window_scrolls_rather_than_squeeze_the_view(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *DEMO))
    browser.resize(1366, 500)
    height = browser.one("main").size["height"]
    browser.resize(1366, 768)
    assert height >= 250


def test_the_page_and_the_manual_list_the_same_letters(browser, small):
    browser.open(small)
    browser.keys("?")
    table = (ROOT / "docs/page.md").read_text().split("## Keys")[1].split("\n## ")[0]
    first_cells = " ".join(line.split("|")[1] for line in table.splitlines() if "|" in line)
    shown = [key for key in browser.texts("#keys kbd") if len(key) == 1]
    assert len(shown) >= 10 and sorted(shown) == sorted(re.findall(r"`(\D)`", first_cells))
