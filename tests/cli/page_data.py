"""Recordings for the tests of --html, and a reader of the data in a page."""

import itertools
import json
import re
from collections import Counter

from harness import ROOT, dwell
from report_data import Stacks
from report_text import folded_weights

DEMO = ["-i", ROOT / "demo/naps.data", "--symfs", ROOT / "demo/symfs"]
DEMO += ["--kallsyms", ROOT / "demo/kallsyms"]
SHOP = ["-i", ROOT / "demo/shop.data", "--symfs", ROOT / "demo/symfs"]


def write_page(folder, *words, **options):
    path = folder / "page.html"
    dwell(*words, "--html", path, **options)
    return path


def page_of(stacks, *words):
    return write_page(
        stacks.folder, "report", "-i", stacks.save(), "--symfs", stacks.folder, *words
    )


def server(folder):
    """Of 100: parse 60, of which lex 40; reply 30, of which lex 10; and main's own 10."""
    stacks = Stacks(folder)
    for path, period in [
        ("main parse lex", 40),
        ("main parse", 20),
        ("main reply lex", 10),
        ("main reply send", 20),
        ("main", 10),
    ]:
        stacks.add(path, period)
    return stacks


def data_in(page):
    return json.loads(re.search(r'"application/json">(.*?)</script>', page.read_text(), re.S)[1])


def weight_of(series, first=None, end=None):
    """With slices, of those from `first` up to `end`."""
    if first is None:
        return series[0] + sum(series[2::2])
    slices = itertools.accumulate(series[1::2])
    return sum(w for at, w in zip(slices, series[2::2], strict=True) if first <= at < end)


def stacks_in(data, profile, *slices, side=0):
    """As `report --folded` has them."""
    texts = [""]
    for path in range(1, len(data["callers"])):
        name = data["functions"][data["callees"][path]][0]
        texts.append(f"{texts[path - data['callers'][path]]};{name}")
    found = Counter()
    for path, _, *series in profile["tallies"][side]["rows"]:
        found[texts[path][1:]] += weight_of(series, *slices)
    return +found


def folded(*words):
    return +Counter(folded_weights(dwell("report", "--folded", *words)))


def choosing(profile):
    """The options of `report` for the same profile."""
    event = ["--event", profile["event"]] * bool(profile["event"])
    idle = ["--hide-idle"] * (profile["weight"] == "wait-chain")
    return ["--weight", profile["weight"], *event, *idle]


def time_option(data, first, end, less=0):
    """From one slice up to `less` nanoseconds before another."""
    start, length = int(data["timeline"]["start"]), data["timeline"]["sliceLength"]
    times = start + first * length, start + end * length - less
    return ["--time", ",".join("{}.{:09}".format(*divmod(time, 10**9)) for time in times)]
