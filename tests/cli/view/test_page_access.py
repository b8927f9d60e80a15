"""The page in a narrow window, under an accessibility checker, and with a keyboard alone."""

import os
from pathlib import Path

import pytest
from page_data import page_of, server, write_page
from page_tour import PAGES, tour
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

# How much of an element's width is left by the window and by all that clips it.
SEEN_WIDTH = """const seenWidth = (element) => {
    let { left, right } = element.getBoundingClientRect();
    for (let outer = element.parentElement; outer; outer = outer.parentElement) {
        if (outer.parentElement && getComputedStyle(outer).overflowX === "visible") continue;
        const box = outer.getBoundingClientRect();
        [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
    }
    return right - left;
};"""
# The texts of those that show less than their own width, or than `enough` pixels if that is less.
CUT = """const [selector, enough] = arguments;
return [...document.querySelectorAll(selector)]
    .filter((each) => each.checkVisibility())
    .filter((each) => seenWidth(each) + 1 < Math.min(enough, each.scrollWidth || each.offsetWidth))
    .map((each) => each.textContent);"""
NAMES = """.row .name :is(code, mark), .status code, aside code, .counter code, .path, .place,
    #panel td:first-child code, #labels .number + td:not(.number) .value, #code-rows code"""
LANE_NAMES = ".lane button"
WHOLE = """h1, #top button, #answer a, #answer button, nav :is(button, input, select), #total,
    #profile :is(button, select), #timeline footer button, .actions button, .status dd, #about dd,
    #span button:not(.stack *), .counter b"""
SIDEWAYS = """return [...document.querySelectorAll("html, [role=treegrid], .cards, aside, pre")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.id || each.tagName)"""
# Returns how many controls there are. After each key, `unreached` has those that have not had the
# focus, and `unseen` those that had it with no outline or under something else.
WATCH_FOCUS = """const controls = "a, button:enabled, input, select, summary, [tabindex]";
window.unreached = new Set([...document.querySelectorAll(controls)]
    .filter((each) => each.checkVisibility() && !each.matches("[role=tab][aria-selected=false]")));
window.unseen = new Set();
onkeyup = ({ key, target }) => {
    if (key !== "Tab" || !unreached.delete(target)) return;
    const cursor = document.getElementById(target.getAttribute("aria-activedescendant"));
    const isOutlined = getComputedStyle(cursor ?? target).outlineStyle !== "none";
    const [{ x, y, width, height }] = target.getClientRects();
    const there = document.elementFromPoint(x + Math.min(width, 40) / 2,
        y + Math.min(height, 40) / 2);
    // The flame graph draws its own outline.
    if (!(isOutlined || target.id === "flame") || !target.contains(there)) unseen.add(target);
};
return unreached.size;"""
# Starts at one end of the page and stops at the other. Firefox would keep the focus in its toolbar.
FENCE = """window.posts = [0, 1].map(() => Object.assign(document.createElement("i"),
    { tabIndex: 0, style: "position: fixed" }));
document.body.prepend(posts[0]);
document.body.append(posts[1]);
const [start, end] = arguments[0] ? posts : posts.toReversed();
end.onkeydown = (event) => event.preventDefault();
start.focus();"""
MISSED = "return [unreached, unseen].map((all) => [...all].map((each) => each.outerHTML))"
STOPS_WITH_OWN_CONTROLS = {"Flame graph", "Functions", "Code", "Recording", "Counters"}
STOPS_WITH_OWN_CONTROLS |= {"Allocations", "a call in the drawer", "a wait in the drawer"}
VIOLATIONS = """const [rules, done] = arguments;
axe.run({ ...rules, resultTypes: ["violations"] }).then(({ violations, passes }) => done([
    violations.flatMap(({ nodes }) => nodes.map((node) => `${node.html}: ${node.failureSummary}`)),
    passes.map(({ id }) => id)]));"""


@pytest.fixture(scope="module", params=PAGES)
def page(request, tmp_path_factory):
    return request.param, PAGES[request.param](tmp_path_factory.mktemp("tour"))


@pytest.fixture(scope="module")
def axe():
    folders = filter(None, os.environ.get("NODE_PATH", "").split(":"))
    for path in (Path(folder, "axe-core/axe.min.js") for folder in folders):
        if path.exists():
            return path.read_text()
    pytest.skip("axe-core is not on NODE_PATH")


def cut(browser, selector, enough=10**6):
    return browser.run(SEEN_WIDTH + CUT, selector, enough)


def edges(browser, selector):
    return browser.run("return arguments[0].getBoundingClientRect()", browser.one(selector))


@pytest.mark.firefox_too
def test_names_and_controls_are_in_sight_at_every_width(browser, page):
    browser.resize(390, 844)  # So every stop is reached by clicks in the narrowest window.
    for stop in tour(browser, *page):
        for size in [(1366, 768), (1280, 720), (900, 700), (640, 900), (390, 844)]:
            browser.resize(*size)
            assert not browser.run(SIDEWAYS), (stop, size)
            assert not cut(browser, WHOLE), (stop, size)
            assert not cut(browser, NAMES, enough=100), (stop, size)
            assert not cut(browser, LANE_NAMES, enough=60), (stop, size)


def test_a_diffs_heading_is_whole_beside_a_long_command(browser, tmp_path):
    stacks = server(tmp_path)
    stacks.features[11] = stacks.pack("I", 1) + stacks.string("/a/long/command" * 30)
    stacks.lost(stacks.now, 15)
    names = [f"checkout-service-{when}-the-upgrade.data" for when in ("before", "after")]
    browser.open(write_page(tmp_path, "diff", *map(stacks.save, names)))
    assert browser.text("h1") == " → ".join(names) and len(browser.all(".badge")) == 2
    for width in (1280, 900, 640, 390):
        browser.resize(width, 800)
        assert not cut(browser, WHOLE) and not browser.run(SIDEWAYS), width


@pytest.mark.firefox_too
def test_a_laptop_shows_the_answer_the_timeline_and_the_foot_line_at_once(browser, tmp_path):
    browser.open(PAGES["server"](tmp_path))
    assert browser.one("#answer pre").is_displayed()
    assert browser.run("return document.documentElement.scrollHeight") == 768
    assert browser.one("#flame").rect["height"] >= 200
    browser.resize(1366, 650)  # What a browser's own bars leave of that screen.
    assert edges(browser, ".foot")["bottom"] == pytest.approx(650, abs=1)


def test_on_a_phone_the_view_scrolls_clear_of_the_drawer(browser, tmp_path):
    browser.resize(390, 844)
    browser.open(PAGES["server"](tmp_path), "view=syscalls")
    browser.click("#slowest button")
    browser.run("scrollTo(0, document.documentElement.scrollHeight)")
    panel, drawer = edges(browser, "#panel"), edges(browser, "#span")
    assert 0 < panel["bottom"] < drawer["top"] < drawer["bottom"] == pytest.approx(844, abs=1)


def test_axe_finds_nothing_in_light_or_dark(browser, page, axe):
    """All of its usual rules, and WCAG 2.2's on the size of targets."""
    rules = {"light": {"rules": {"target-size": {"enabled": True}}}}
    rules["dark"] = {"runOnly": ["color-contrast", "link-in-text-block"]}
    for number, stop in enumerate(tour(browser, *page)):
        if not number:
            browser.run(axe)
        for scheme, chosen in rules.items():
            browser.prefer(scheme)
            browser.settle()
            assert browser.one("html").get_attribute("data-theme") == scheme
            violations, passes = browser.driver.execute_async_script(VIOLATIONS, chosen)
            assert not violations and "color-contrast" in passes, (stop, scheme)


@pytest.mark.parametrize("direction", ["forward", "back"])
def test_tab_reaches_every_control_and_shows_where_it_is(browser, page, direction):
    for stop in tour(browser, *page):
        if stop not in STOPS_WITH_OWN_CONTROLS:
            continue
        # Tab also stops at what scrolls.
        presses = Keys.TAB * (browser.run(WATCH_FOCUS) + 5)
        browser.run(FENCE, direction == "forward")
        actions = ActionChains(browser.driver)
        if direction == "back":
            actions.key_down(Keys.SHIFT)
        actions.send_keys(presses).key_up(Keys.SHIFT).perform()
        assert browser.run(MISSED) == [[], []], stop
        browser.run("for (const post of posts) post.remove(); focusView()")


@pytest.mark.firefox_too
def test_the_log_has_a_scripts_error_and_a_refused_load(browser, tmp_path):
    """Every other test relies on that."""
    browser.open(page_of(server(tmp_path)))
    add = 'document.body.append(Object.assign(document.createElement("script"), arguments[0]))'
    browser.run(add, {"src": "data:text/javascript,"})
    browser.run(add, {"text": "absentFunction()"})
    log = []

    def has_both(_):
        browser.settle()
        log.extend(browser.errors())
        return "absentFunction" in str(log) and "script-src" in str(log)

    WebDriverWait(browser.driver, 20).until(has_both)
