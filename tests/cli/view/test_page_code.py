"""The page's way from a function to its lines and instructions."""

import os
import re
import shlex

import pytest
from annotate_case import SOURCE, Case, figures, filled, summary
from harness import dwell, need, run
from inline_data import sample_each
from page_data import SHOP, data_in, page_of, write_page
from report_data import Stacks
from symbol_cases import Samples, examine, write

ROWS = """return [...document.querySelectorAll(arguments[0])].map(
    (row) => [...row.cells].map((cell) => cell.innerText))"""


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return filled(Case(tmp_path_factory.mktemp("code")))


def page_for(case, *words):
    case.dwell("report", "--html", case.folder / "page.html", *words)
    return case.folder / "page.html"


def number_of(page, name):
    return [function[0] for function in data_in(page)["functions"]].index(name)


def lines(browser):
    return [
        (*cells[:-1], re.match(r"\w+\.c:\d+", cells[-1])[0])
        for cells in browser.run(ROWS, "#code-lines tbody tr")
    ]


def chosen(browser):
    return browser.text("#code-rows .chosen code:last-child").split()[0]


def shown_function(browser):
    return browser.text("#code-function option:checked").split(" · ")[0]


@pytest.mark.firefox_too
def test_an_action_opens_the_hottest_place_and_a_line_leads_to_its_instruction(case, browser):
    page = page_for(case)
    browser.open(page, f"view=functions&function={number_of(page, 'leaf')}")
    browser.click("#action-a")
    assert lines(browser) == [("55.00%", "", "hot.c:8"), ("45.00%", "", "hot.c:4")]
    assert chosen(browser) == "jne"
    browser.click("#code-lines button", "hot.c:4")
    assert chosen(browser) == "add"
    browser.reload()
    assert chosen(browser) == "add"
    browser.weight("samples")
    assert lines(browser) == [("90.00%", "", "hot.c:4"), ("10.00%", "", "hot.c:8")]
    browser.back()
    browser.back()
    assert browser.text("[role=tab][aria-selected=true]") == "Functions"


def test_calls_have_what_is_under_them_and_recursion_counts_once(case, browser):
    page = page_for(case)
    browser.open(page, f"view=code&weight=samples&code={number_of(page, 'walk')}")
    calls = [cells for cells in browser.run(ROWS, "#code-rows tbody tr") if "call" in cells[2]]
    assert {cells[2].split()[-1]: cells[1] for cells in calls} == {
        "walk": "73.33%",
        "leaf": "66.67%",
        "stop": "26.67%",
    }
    assert browser.amounts("#code-status") == [15, 1]


def test_an_inlined_function_opens_at_its_place_in_its_host(case, browser, tmp_path):
    offsets = [case.program.offset(at) for at in (case.hot, case.loop, case.loop)]
    recording = sample_each(tmp_path / "perf.data", case.folder / "hot", offsets)
    page = write_page(tmp_path, "report", "-i", recording)
    browser.open(page, f"view=code&code={number_of(page, 'bump')}")
    assert (shown_function(browser), chosen(browser)) == ("leaf", "add")
    assert lines(browser) == [("66.67%", "", "hot.c:8"), ("33.33%", "", "hot.c:4")]
    assert "bump was inlined here" in browser.text("#code-remarks")


def test_each_weight_has_the_figures_of_annotate(browser, tmp_path):
    page = write_page(tmp_path, "report", *SHOP)
    data, compared = data_in(page), set()
    for number, profile in enumerate(data["profiles"]):
        words = ["--weight", profile["weight"]]
        words += ["--event", profile["event"]] * bool(profile["event"])
        words += ["--hide-idle"] * ("idle" in profile["tallies"][0])
        text = dwell("annotate", *SHOP, *words, "--stdio", "-d", "shop", "--skip-missing").stdout
        for listing in data["code"]["listings"]:
            heading = re.search(rf"(\w+) <{listing['name']}>:\n(.*?)(\n\n|\Z)", text, re.S)
            whole = [cost for cost in listing["costs"] if cost[0] == number]
            if not heading:
                assert not listing["heats"][number]
                continue
            part = 1 if profile["event"] else 3
            ours = {
                int(heading[1], 16) + row[1]: [f"{100 * cost[part] / whole[0][part]:.2f}"]
                for row in listing["rows"]
                for cost in (row[3] if row[0] == "i" else [])
                if cost[0] == number and cost[part] / whole[0][part] >= 0.00005
            }
            assert ours == figures(heading[2]), (profile["weight"], listing["name"])
            compared.add(profile["weight"])
    assert {"period", "samples", "off-cpu", "wall", "wait-chain"} <= compared

    browser.open(page, "view=code&weight=off-cpu")
    text = dwell("annotate", *SHOP, "--weight", "off-cpu", "--stdio", "-d", "shop").stdout
    assert shown_function(browser) == re.search(r"<(\w+)>:", text)[1]
    share, place = summary(text)[0]
    assert lines(browser)[0] == (f"{share}%", place)


def test_a_selection_does_not_narrow_the_figures_and_the_tab_says_so(browser, tmp_path):
    page = write_page(tmp_path, "report", *SHOP)
    browser.open(page, "view=code&weight=wall")
    whole = browser.amounts("#code-status")
    assert not browser.one("#code-scope").is_displayed()
    for narrowing in ["range=0-9&thread=1", "idle=hidden"]:
        browser.open(page, f"view=code&weight=wall&{narrowing}")
        assert browser.amounts("#code-status") == whole
        assert browser.one("#code-scope").is_displayed(), narrowing


@pytest.mark.parametrize("words", [[], ["--source", "--no-source"]])
def test_no_source_text_is_on_a_page_unless_asked_for(case, words):
    def texts_on(page):
        data = str(data_in(page))
        return [line for line in SOURCE.splitlines() if len(line) > 8 and line.strip() in data]

    assert len(texts_on(page_for(case, "--source"))) > 5
    page = page_for(case, *words)
    assert not texts_on(page)
    assert "// HOT" not in page.read_text()
    assert str(case.source.parent) not in page.read_text()
    case.dwell("why", "--html", page)
    assert data_in(page)["code"]["listings"]
    assert not texts_on(page)


def test_the_tab_says_how_to_get_source_and_hostile_source_stays_text(browser, tmp_path):
    case = filled(Case(tmp_path))
    browser.open(page_for(case), "view=code")
    assert "--source" in browser.text("#code-remarks")
    hostile = "</script><!--<img src=x onerror=alert(1)>"
    case.source.write_bytes(SOURCE.replace("HOT", f"{hostile}\x1b").encode() + b"\xff")
    browser.open(page_for(case, "--source"), "view=code")
    for table in ["#code-lines", "#code-rows"]:
        assert f"total += n; // {hostile}\\x1b" in browser.texts(f"{table} code")
    assert "newer than" in browser.text("#code-remarks")
    assert not browser.all("img") and not browser.errors()


def test_a_function_with_no_code_says_why_and_gives_a_safe_command(browser, tmp_path):
    name = "-it's $(reboot); <b>"
    stacks = Stacks(tmp_path)
    stacks.add(["main", name])
    page = page_of(stacks)
    browser.open(page, f"view=code&code={number_of(page, name)}")
    assert "jitdump" in browser.text("#code-absent")
    words = shlex.split(browser.text("#code-absent pre"))
    assert words[:4] == ["dwell", "annotate", "-i", str(tmp_path / "perf.data")]
    assert words[-2:] == ["--", name]


def test_what_does_not_fit_is_cut_or_left_to_a_command_that_works(browser, tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("the lengths of the instructions are x86's")
    text = """void wide(void) { asm(".fill 1000, 1, 0x90"); }
        void vast(void) { asm(".fill 30000, 1, 0x90"); }
        int main(void) {}"""
    source = write(tmp_path / "long.c", text)
    run(need("gcc"), "-O1", "-g", "-Wl,--build-id", "-o", tmp_path / "long", source)
    case = Case(tmp_path)
    case.program, case.samples = examine(tmp_path / "long"), Samples()
    case.samples.within(case.program)
    for name in ["wide", "vast"]:
        case.add(case.program.addresses[name] + 500)
    page = page_for(case)
    browser.open(page, "view=code")
    assert len(browser.all("#code-rows .offset")) == 7
    assert len(browser.all("#code-rows .gap")) == 2
    browser.open(page, f"view=code&code={number_of(page, 'vast')}")
    assert "--source" in browser.text("#code-absent")
    assert "<vast>:" in dwell(*shlex.split(browser.text("#code-absent pre"))[1:]).stdout
    listings = data_in(page_for(case, "--source"))["code"]["listings"]
    assert {listing["name"] for listing in listings} == {"wide", "vast"}
