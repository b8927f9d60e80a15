"""The annotation in the terminal browser, on a real program with samples at chosen instructions."""

import platform
import random
import re
from types import SimpleNamespace

import pytest
from harness import dwell, need, run
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording
from test_browser import REVERSE, Browser
from tmux import command

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86 instructions")

SOURCE = """\
volatile int sink;
static inline __attribute__((always_inline)) int mix(int x) { return x * sink; }
__attribute__((noinline)) int leaf(int n) {
	int sum = 0;
	do
		sum ^= mix(n); /* 漢字 \x1b]0;title\x07 */
	while (--n);
	return sum;
}
int main(int count, char **words) {
	sink = leaf(count);
	return 0;
}
"""
BASE = 0x400000


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated")
    (folder / "app.c").write_text(SOURCE)
    run(need("cc"), "-O1", "-g", "-no-pie", "app.c", "-o", "app", cwd=folder)

    def addresses(function):
        text = run(
            need("objdump"), "--no-show-raw-insn", f"--disassemble={function}", folder / "app"
        )
        return [(name, int(at, 16)) for at, name in re.findall(r"(\w+):\t(\w+)", text.stdout)]

    leaf, main = dict(addresses("leaf")), addresses("main")
    after_call = main[[name for name, _ in main].index("call") + 1][1]
    recording = Recording()
    event = recording.event("cycles", USUAL | CALLCHAIN)
    recording.comm(1, 7, "app")
    recording.mmap(1, 7, BASE, 0x100000, folder / "app")
    for time, (name, period) in enumerate([("imul", 600), ("jne", 300), *[("ret", 50)] * 2], 2):
        chain = [CONTEXT_USER, leaf[name], after_call]
        recording.sample(event, time, 7, ip=leaf[name], period=period, chain=chain)
    return SimpleNamespace(data=recording.file(folder / "perf.data"), leaf=leaf, folder=folder)


class Annotation(Browser):
    def selected(self):
        lines = zip(self.lines()[1:-1], self.lines("-e")[1:-1], strict=False)
        return "".join(" ".join(plain.split()) for plain, styled in lines if REVERSE.search(styled))

    def is_at(self, pattern):
        return self.until(lambda: bool(re.search(pattern, self.selected())), True)

    def has_line(self, pattern):
        return self.until(lambda: any(re.search(pattern, x) for x in self.lines()), True)


@pytest.fixture
def start(program):
    started = []

    def start_one(*words, before="", **size):
        started.append(Annotation(before + command(*words, "-i", program.data), **size))
        return started[-1]

    yield start_one
    for browser in started:
        browser.close()


def test_a_row_opens_and_calls_and_jumps_are_followed_and_come_back(start):
    browser = start("report", "--no-inline", "--children").shows("Samples")
    browser.press("/", "main", "Enter", "a")
    browser.shows("main in app").has_line(r"100\.00% +app\.c:11 +sink = leaf\(count\);")
    browser.shows("Under").is_at(r"^100\.00% \w+: → call leaf$")
    browser.press("Enter").shows("leaf in app").is_at(r"^60\.00% .* imul")
    browser.shows("[inlined mix] sum ^= mix(n);").shows("app.c:2 in inlined mix, self 600")
    browser.press("Tab").is_at(r"^30\.00% ┗━+ \w+: ↑ jne")
    target = browser.selected().split()[-1]
    browser.press("Enter").is_at(f"┏━*▶ +{target}:").press("Left").is_at("jne")
    browser.press("Tab").is_at(r"^10\.00% .* ret").press("BTab").is_at("jne")
    browser.press("H").is_at("imul").press("q").is_at("call leaf")
    browser.press("Escape").shows("Samples").press("q").ends_with(0)


def test_a_call_in_the_graph_opens_and_so_does_the_menu(start):
    browser = start("report", "--children").shows("Samples")
    browser.press("/", "main", "Enter", "e", "Down", "Down")
    browser.is_at("^leaf$").press("a").shows("leaf in app").press("q").is_at("^leaf$")
    browser.press("Home", "m", "Down", "Down", "Enter").shows("main in app")
    browser.press("Q", "q").ends_with(0)


def test_the_list_comes_first_and_a_weight_keeps_the_place(start):
    browser = start("annotate").is_at(r"^100\.00% 100\.00% app leaf$")
    browser.press("/", "mai", "Enter").is_at(r"^0\.00% 100\.00% app main$")
    browser.press("Escape", "Home", "Enter", "Tab", "Tab").is_at(r"^10\.00% .* ret")
    browser.press("w").shows("of samples").is_at(r"^50\.00% .* ret")
    browser.press("H", "t").is_at(r"^2 .* ret").press("q").shows("Functions by samples")
    browser.press("q").ends_with(0)


def test_the_list_takes_the_filters(start):
    start("annotate", "--percent-limit", "1").is_at("leaf$").shows("main", False)
    start("annotate", "-d", "other").shows("No functions").press("Enter", "w", "q").ends_with(0)


def test_keys_change_what_is_shown(start, program):
    browser = start("annotate", "--tui", "leaf").is_at("imul +%")
    browser.press("o").is_at(f"{program.leaf['imul']:x}:").press("M").is_at("imul e")
    browser.press("r").is_at(r" 0faf\w+ imul").press("J").has_line(r"> +1 +\w+:")
    browser.press("j", "j").shows("│", False).press("S").shows("Hottest lines", False)
    browser.has_line(r"7 while").press("k").has_line(r"% +while").press("l")
    browser.shows(f"{program.folder}/app.c:7").press("s").shows("while", False).is_at("imul")
    browser.press("/", "ret", "Enter").is_at("ret").press("?", "jne", "Enter").is_at("jne")
    browser.press("/", "absent", "Enter").shows("No line holds that text")
    browser.press("L", "Enter").is_at("imul").press("h").shows("follow a jump")
    browser.press("q", "q").ends_with(0)


def test_a_wide_window_has_the_source_beside_its_instructions(start):
    browser = start("annotate", "leaf", width=160).has_line(r"7 while \(--n\); +┊ .* sub ")
    browser.shows("/* 漢字 \\x1b]0;title\\x07 */").is_at("imul")
    assert "title" not in browser.tmux("display-message", "-p", "#{pane_title}")
    browser.tmux("resize-window", "-x", 80)
    browser.shows("Source and instructions").is_at("imul").press("q").ends_with(0)


def test_an_ascii_terminal_with_no_colour_has_jumps_too(start):
    browser = start("annotate", "leaf", before="LC_ALL=C NO_COLOR=1 ").press("Tab")
    browser.is_at(r"`=+ \w+: \^ jne").has_line(r",=*> ").shows("/* ?? ")
    assert "".join(browser.lines()).isascii()
    assert not re.search(r"\x1b\[(\d+;)*3\dm", "".join(browser.lines("-e")).replace("[39m", ""))
    browser.press("q").ends_with(0)


def test_any_keys_in_any_window_leave_it_working(start):
    chance = random.Random(18)
    keys = [*"HsSkolrjJtpwWeM<>", "Tab", "BTab", "Up", "Down", "PgUp", "PgDn", "Home", "End"]
    browser = start("annotate", "leaf").is_at("imul")
    for width, height in [(1, 1), (3, 2), (131, 3), (20, 17), (200, 50), (100, 24)]:
        browser.tmux("resize-window", "-x", width, "-y", height)
        browser.press(*chance.choices(keys, k=40))
    browser.press("h").shows("follow a jump").press("q", "q").ends_with(0)


def test_what_cannot_be_annotated_is_said(start, program):
    start("annotate", "absent", width=300).shows("the hottest: leaf").ends_with(1)
    browser = start("report", "--sort", "comm").shows("Samples").press("a")
    browser.shows("Select a function or a call first").press("q").ends_with(0)
    browser = start("report", "--symfs", program.folder).shows("Samples").press("a")
    browser.shows("cannot annotate").press("q", "q").ends_with(0)
    start("annotate", "leaf", "--prefix", "/absent").has_line("^! .*missing").shows("app.c:7")


def test_text_is_printed_where_an_option_asks_for_it(start, program):
    start("annotate", "leaf", "--stdio2", height=60).ends_with(0).shows("imul")
    done = dwell("annotate", "--tui", "--stdio2", "-i", program.data, status=1)
    assert "--tui: it does not go with --stdio2" in done.stderr
