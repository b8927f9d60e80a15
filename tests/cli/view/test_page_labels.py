"""Labels, focus, ignore and idle time on the page, and its figures against those of `report`."""

import json
import random
import re
from collections import Counter, defaultdict
from urllib.parse import urlencode

import pytest
from call_paths import build
from harness import Lab, dwell, run
from inline_data import instructions, sample_each
from page_browser import names, total
from page_data import SHOP, data_in, folded, page_of, server, time_option, weight_of, write_page
from play_data import random_play
from report_data import Stacks
from selenium.webdriver.support.select import Select
from syscall_data import MS, Calls

HAVE_IDLE_TIME = {"off-cpu", "wall", "syscall-time", "lock-time"}
# What the Functions tab lists, of which only the rows in sight are elements.
FIGURES = """location.hash = arguments[0]; readState(); render();
return everyFunction().map(({ function: at, weights }) => [functionName(at), data.functions[at][2],
    100 * shareOfWhole(weights[0]), 100 * shareOfWhole(functionSelves()[0][at]),
    functionSelves()[0][at]]);"""


def report_rows(*words, keys):
    """The cells of each row: Children, Self, the amount of Self, and then the keys."""
    fields = f"overhead_children,overhead,period,{keys}"
    shape = ["--children", "-g", "none", "--sort", keys, "-F", fields, "-t", "\t"]
    lines = dwell("report", "--stdio", *words, *shape).stdout.splitlines()
    rows = [line.split("\t") for line in lines if re.match(r" *[\d.]+%", line)]
    cells = [[cell.strip() for cell in row] for row in rows]
    return [(float(a[:-1]), float(b[:-1]), int(c), *rest) for a, b, c, *rest in cells]


def check_functions(browser, data, options, profile, chance, narrowings):
    """Narrows the page and `report` alike, by random choices, and compares every function."""
    tally = profile["tallies"][0]
    state = {"view": "functions", "weight": profile["weight"], "event": profile["event"]}
    words = [*options, "--weight", profile["weight"]]
    words += ["--event", profile["event"]] * bool(profile["event"])
    keys, wanted = "sym", []
    # All choices are taken from one heavy row, so that they leave something.
    weights = [weight_of(row[2:]) for row in tally["rows"]]
    [at] = chance.choices(range(len(weights)), weights)
    path, lane, *_ = tally["rows"][at]
    on_path = []
    while path:
        on_path.append(data["callees"][path])
        path -= data["callers"][path]
    named = [i for i, (_, _, kind) in enumerate(data["functions"]) if kind in "uki"]
    spared = {data["functions"][i][0] for i in on_path}
    choices = {
        "focus": [i for i in on_path if i in named],
        "ignore": [i for i in named if data["functions"][i][0] not in spared],
    }
    for key in narrowings & choices.keys():
        if chosen := chance.sample(choices[key], min(2, len(choices[key]))):
            state[key] = ".".join(map(str, chosen))
        for function in chosen:
            name = re.sub(r"([][.*+?(){}|^$\\])", r"\\\1", data["functions"][function][0])
            words += [f"--{key}", f"^{name}$"]
    if "range" in narrowings and profile["weight"] != "live-bytes":
        half = data["timeline"]["slices"] // 2
        ends = chance.randrange(half), chance.randrange(half + 1, 2 * half + 1)
        state["range"] = "{}-{}".format(*ends)
        # --time also takes the samples of its very last nanosecond.
        words += time_option(data, *ends, less=bool(profile["event"]))
    if "thread" in narrowings:
        state["thread"] = lane
        words += ["--tid", str(data["timeline"]["lanes"][lane]["tid"])]
    if "idle" in narrowings and profile["weight"] in HAVE_IDLE_TIME:
        state["idle"] = "hidden"
        words.append("--hide-idle")
    if "group" in narrowings:
        state["group"] = chance.choice(tally["labels"])["name"]
    if "where" in narrowings:
        # The page withholds the arguments of commands, which `report` shows.
        places = [i for i, each in enumerate(tally["labels"]) if each["values"] != ["-"]]
        label = tally["labels"][place := chance.choice(places)]
        row_set = tally["sets"][tally["rowSets"][at] if at < len(tally["rowSets"]) else 0]
        keys, wanted = f"{label['name']},sym", [label["values"][row_set[place]]]
        state["where"] = json.dumps({label["name"]: wanted[0]})
        if label["name"] == "comm":  # its column can be too narrow
            words += ["--comms", wanted.pop()]
            keys = "sym"

    shown, expected = defaultdict(list), defaultdict(list)
    for name, kind, *figures in browser.run(FIGURES, urlencode(state)):
        shown["unnamed" if kind == "n" else name].append(figures)
    for *figures, symbol in report_rows(*words, keys=keys):
        if figures[3:] == wanted:
            expected["unnamed" if symbol[4:6] in ("0x", "00") else symbol[4:]].append(figures[:3])
    # The page has all of a file's unnamed code as one function, and `report` has each address.
    selves = [sum(row[2] for row in side.pop("unnamed", [])) for side in (shown, expected)]
    assert selves[0] == selves[1], state
    weighty = {name for name, rows in expected.items() if max(map(max, rows))}
    assert weighty <= shown.keys() <= expected.keys(), state
    for name, rows in shown.items():
        for ours, theirs in zip(sorted(rows), sorted(expected[name]), strict=True):
            assert ours == pytest.approx(theirs, abs=0.00501), (name, state)
    return shown


NARROWINGS = ["range", "thread", "where", "focus", "ignore", "idle", "group"]


@pytest.mark.parametrize("name", ["shop", "amd64/kmem-slab"])
def test_every_function_has_the_total_and_self_of_report_under_every_weight(
    browser, tmp_path, name
):
    options = SHOP if name == "shop" else Lab(name).options
    page = write_page(tmp_path, "report", *options)
    data, chance = data_in(page), random.Random(1)
    browser.open(page)
    by_weight = {profile["weight"]: profile for profile in reversed(data["profiles"])}
    assert len(by_weight) >= 4
    for profile in by_weight.values():
        assert check_functions(browser, data, options, profile, chance, set())
        for narrowings in [NARROWINGS[::2], NARROWINGS[1::2]]:
            check_functions(browser, data, options, profile, chance, set(narrowings))


@pytest.mark.parametrize("seed", range(2))
def test_random_narrowings_of_a_random_schedule_agree_with_report(browser, tmp_path, seed):
    options = ["-i", random_play(seed).save(tmp_path)]
    page = write_page(tmp_path, "report", *options)
    data, chance = data_in(page), random.Random(seed)
    browser.open(page)
    for _ in range(8):
        narrowings = set(chance.sample(NARROWINGS, chance.randrange(len(NARROWINGS))))
        check_functions(browser, data, options, chance.choice(data["profiles"]), chance, narrowings)


def test_inlined_calls_have_a_total_and_their_host_has_the_self(browser, tmp_path):
    if run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the samples are made for x86-64")
    program = build(tmp_path / "inlined", "inlined.cc", compiler="g++")
    offsets = [offset for _, offset in instructions(program)]
    options = ["-i", sample_each(tmp_path / "perf.data", program, offsets)]
    page = write_page(tmp_path, "report", *options)
    data, chance = data_in(page), random.Random(2)
    browser.open(page)
    shown = check_functions(browser, data, options, data["profiles"][0], chance, set())
    inlined = [row for name, rows in shown.items() if name.endswith("(inlined)") for row in rows]
    assert len(inlined) > 5 and [row for row in inlined if not row[0] or row[2]] == []
    for narrowings in [{"focus"}, {"ignore"}, {"focus", "ignore", "range"}]:
        check_functions(browser, data, options, data["profiles"][0], chance, narrowings)
    browser.open(page, "view=bottom-up")
    hosts = {name: rows[0][2] for name, rows in shown.items() if rows[0][2]}
    assert {name for _, name in names(browser.tree("bottom-up"))} == hosts.keys()
    leaves = Counter()
    for stack, weight in folded(*options, "--no-inline").items():
        leaves[stack.split(";")[-1]] += weight
    assert leaves == hosts


def reads(folder, files):
    """Opens each file, in no time, and reads it for as many milliseconds as it is given."""
    calls = Calls(named=["enter_openat"])
    for name, takes in files:
        calls.open(name, 3, takes=0)
        calls.call("read", 3, takes=takes)
    return calls.file(folder / "calls.data")


def test_a_label_groups_and_a_click_on_a_value_filters(browser, tmp_path):
    recording = reads(tmp_path, [("/a", 60), ("/b", 30), ("/a", 10)])
    page = write_page(tmp_path, "report", "-i", recording)
    browser.open(page, "weight=syscall-time&view=flame")
    Select(browser.one("#group")).select_by_value("file")
    assert [browser.box(share, 1) for share in (0.68, 0.72)] == ["/a", "/b"]
    assert browser.text("#tooltip p") == "file"
    browser.point_at_box(0.9, 1).click().perform()
    browser.reload()
    assert (browser.texts(".chip"), total(browser)) == (["file: /b"], 30 * MS)
    browser.click(".chip")
    browser.tab("Top-down")
    assert [name for level, name in names(browser.tree("top-down")) if level == 1] == ["/a", "/b"]
    browser.click("#top-down code", "/a")
    assert (browser.texts(".chip"), total(browser)) == (["file: /a"], 70 * MS)
    assert not browser.errors()


def test_a_tab_that_was_left_while_grouped_can_be_returned_to(browser, tmp_path):
    browser.open(write_page(tmp_path, "report", *SHOP), "view=top-down&group=cause")
    browser.tab("Flame graph")
    Select(browser.one("#group")).select_by_value("")
    browser.tab("Top-down")
    assert names(browser.tree("top-down"))[0] == (1, "worker")


@pytest.mark.firefox_too
def test_the_table_of_labels_obeys_the_filters_and_sets_them(browser, tmp_path):
    page = write_page(tmp_path, "report", *SHOP)
    data = data_in(page)
    lane = next(i for i, each in enumerate(data["timeline"]["lanes"]) if each["name"] == "loader")
    narrowed = f"group=cause&range=100-400&thread={lane}"
    browser.open(page, f"view=labels&weight=wait-chain&{narrowed}")
    words = [*SHOP, "--weight", "wait-chain", *time_option(data, 100, 400)]
    words += ["--tid", str(data["timeline"]["lanes"][lane]["tid"])]
    expected = [[f"{share:.2f}%", *rest] for _, share, *rest in report_rows(*words, keys="cause")]
    assert sorted(row[:3] for row in browser.table("labels")) == sorted(expected)
    assert len(expected) > 1
    browser.open(page, "view=labels&weight=off-cpu")
    browser.click("#labels td:nth-child(4) .value", "loader")
    rows = browser.table("labels")
    assert {row[3] for row in rows} == {"loader"} and browser.texts(".chip") == ["comm: loader"]
    assert total(browser) == folded(*SHOP, "--weight", "off-cpu", "-c", "loader").total()
    browser.click("#labels tbody tr:nth-child(2) td")
    assert browser.all("#flame") and total(browser) == rows[1][1]


def test_a_label_of_very_many_values_keeps_totals_and_says_so(browser, tmp_path):
    recording = reads(tmp_path, [("/heavy", 500), *((f"/f{i}", 1) for i in range(2500))])
    page = write_page(tmp_path, "report", "-i", recording)
    browser.open(page, "weight=syscall-time&view=labels&group=file")
    assert [row[1:4] for row in browser.table("labels")[:2]] == [
        [501 * MS, 501, "[other]"],
        [500 * MS, 1, "/heavy"],
    ]
    assert total(browser) == 3000 * MS
    assert "The 501 lightest values of file are [other]." in browser.text("#notice")
    assert "1,701 lighter rows, with 1.701 s" in browser.text("main footer")


def test_the_arguments_of_wakers_are_labels_only_when_asked_for(tmp_path):
    def values(*words):
        profiles = data_in(write_page(tmp_path, "report", *SHOP, *words))["profiles"]
        labels = [label for profile in profiles for label in profile["tallies"][0]["labels"]]
        arguments = [label["values"] for label in labels if label["name"] == "waker_arguments"]
        return set().union(*arguments)

    assert values() == {"-"} != values("--arguments")


@pytest.mark.firefox_too
def test_focus_and_ignore_are_keys_and_chips(browser, tmp_path):
    browser.open(page_of(server(tmp_path)), "view=functions")
    browser.click("#functions code", "reply")
    browser.keys("f")
    assert (browser.texts(".chip"), total(browser)) == (["focus: reply"], 30)
    browser.click("#functions code", "lex")
    browser.keys("i")
    assert (browser.texts(".chip"), total(browser)) == (["focus: reply", "ignore: lex"], 20)
    browser.click(".chip", "focus: reply")
    assert total(browser) == 50
    browser.back()
    assert total(browser) == 20


@pytest.mark.parametrize("filters", [[], ["-c", "worker"]])
def test_hiding_idle_time_narrows_the_whole_as_in_report(browser, tmp_path, filters):
    words = [*SHOP, "--weight", "wall"]
    browser.open(write_page(tmp_path, "report", *words, *filters), "idle=")
    if browser.one("#idle").is_selected():
        browser.click("#idle")
    assert total(browser) == folded(*words, *filters).total()
    browser.click("#idle")
    assert total(browser) == folded(*words, *filters, "--hide-idle").total()
    assert browser.run("return selection()[0].whole") == folded(*words, "--hide-idle").total()
    browser.weight("period")
    assert not browser.one("#idle").is_displayed()


def test_hiding_idle_time_hides_the_lanes_that_have_nothing_else(browser, tmp_path):
    def tids():
        return set(browser.texts("[data-row] button small"))

    words = [*SHOP, "--weight", "off-cpu"]
    page = write_page(tmp_path, "report", *words)
    browser.open(page, "idle=hidden")
    assert "101" in tids()  # the compactor, which runs in bursts and rests between them
    resting = time_option(data_in(page), 130, 200)
    assert not folded(*words, *resting, "--tid", "101", "--hide-idle")
    browser.open(write_page(tmp_path, "report", *words, *resting), "idle=hidden")
    assert "101" not in tids() and "idle lane" in browser.text("#notice")
    browser.click("#idle")
    assert "101" in tids()


def test_a_difference_groups_and_filters_both_recordings(browser, tmp_path):
    files = []
    for name, period in [("old", 10), ("new", 30)]:
        stacks = Stacks(tmp_path)
        stacks.add("main parse", period)
        stacks.add("main reply", 5)
        files.append(stacks.save(name))
    page = write_page(tmp_path, "diff", "--symfs", tmp_path, *files)
    browser.open(page, "view=top-down&group=comm")
    assert names(browser.tree("top-down"))[:2] == [(1, "app"), (2, "main")]
    browser.click("#top-down code", "parse")
    browser.keys("f")
    assert browser.amounts("#total") == [10, 30]


@pytest.mark.parametrize("where", ["{", "null", "7", '{"__proto__":1}', '{"nothing":"x"}'])
def test_filters_in_the_fragment_may_be_nonsense(browser, tmp_path, where):
    state = {"where": where, "group": "nothing", "focus": "0.999.x", "ignore": ".", "idle": "1"}
    browser.open(page_of(server(tmp_path)), urlencode(state))
    assert total(browser) == 100 and not browser.all(".chip")
