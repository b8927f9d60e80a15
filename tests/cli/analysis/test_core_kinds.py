"""One event on several kinds of core is one profile."""

import gzip

import pytest
from harness import dwell
from page_data import data_in, write_page
from perfdata import Recording
from report_text import folded_weights
from script_cases import needs_language, plain_python

HARDWARE, CACHE, PMU_MAPPINGS = 0, 3, 16
BIG, LITTLE = 4, 10
INTEL, ARM = ("cpu_core", "cpu_atom"), ("armv8_cortex_a72", "armv8_cortex_a53")
EXTENDED = [(HARDWARE, BIG << 32), (HARDWARE, LITTLE << 32)]

# The PMUs, how the name is spelled, each kind's type and config, and the name of both together.
SPELLINGS = [
    (INTEL, "{}/cycles/", EXTENDED, "cycles"),
    (INTEL, "{}/cycles:ppp/", EXTENDED, "cycles:ppp"),
    (INTEL, "{}/cycles/P", EXTENDED, "cycles:P"),
    (INTEL, "{}/cpu-cycles/", [(BIG, 0x3C), (LITTLE, 0x3C)], "cpu-cycles"),
    (INTEL, "{}/mem-stores/u", [(BIG, 0x2CD), (LITTLE, 0x6D0)], "mem-stores:u"),
    (INTEL, "{}/LLC-loads/", [(CACHE, BIG << 32 | 2), (CACHE, LITTLE << 32 | 2)], "LLC-loads"),
    (ARM, "{}/cpu_cycles/", [(8, 0x11), (LITTLE, 0x11)], "cpu_cycles"),
]


def recording(path, events, pmus=()):
    """Each event has one sample, in a thread of its own, of period 100, 20, 3..."""
    data = Recording()
    data.features[PMU_MAPPINGS] = data.pack("I", len(pmus)) + b"".join(
        data.pack("I", number) + data.string(name) for name, number in pmus
    )
    made = [data.event(name, type=kind, config=config) for name, kind, config in events]
    for number, (event, period) in enumerate(zip(made, (100, 20, 3000, 400), strict=False), 1):
        data.comm(number, number, "abcd"[number - 1])
        config, event.config = event.config, 0
        data.sample(event, 10 + number, pid=number, period=period)
        event.config = config
    return data.file(path)


def hybrid(path, pmus=INTEL, spelling="{}/cycles/P", attrs=EXTENDED):
    return recording(path, [(spelling.format(p), *a) for p, a in zip(pmus, attrs, strict=True)])


def weights(data, *options):
    found = folded_weights(dwell("report", "--folded", "-i", data, *options))
    return {stack.split(";")[0]: weight for stack, weight in found.items()}


def titles(data, *options):
    lines = dwell("report", "--stdio", "-i", data, *options).stdout.splitlines()
    return [line.split("'")[1] for line in lines if line.startswith("# Samples")]


@pytest.mark.parametrize(("pmus", "spelling", "attrs", "name"), SPELLINGS)
def test_the_kinds_add_up_and_each_can_be_chosen(tmp_path, pmus, spelling, attrs, name):
    data = hybrid(tmp_path / "perf.data", pmus, spelling, attrs)
    assert weights(data) == weights(data, "--event", name) == {"a": 100, "b": 20}
    assert titles(data) == [name]
    assert weights(data, "--event", pmus[0]) == {"a": 100}
    assert weights(data, "--event", spelling.format(pmus[1])) == {"b": 20}
    assert weights(data, "--sort", "event") == {
        spelling.format(pmus[0]): 100,
        spelling.format(pmus[1]): 20,
    }


def test_events_of_one_name_are_joined_by_their_pmus(tmp_path):
    events = [("retired", 8, 8), ("retired", 9, 8), ("clock", 11, 1), ("clock", 12, 1)]
    pmus = [(ARM[0], 8), (ARM[1], 9), ("uncore_a", 11), ("uncore_b", 12)]
    assert titles(recording(tmp_path / "perf.data", events, pmus)) == ["retired", "clock", "clock"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("cpu_core/cycles/ cpu_core/instructions/ cpu_atom/cycles/ cpu_atom/instructions/", 3100),
        ("cpu_core/cycles/ cpu_atom/cycles/ cpu_core/cycles/ cpu_atom/cycles/", 120),
        ("cpu_core/cycles/ cpu_core/cycles/ cpu_atom/cycles/ cpu_atom/cycles/", 3100),
        ("cpu_core/cycles/ cpu_atom/instructions/", 100),
    ],
)
def test_only_one_event_of_each_kind_is_joined(tmp_path, names, expected):
    events = [
        (name, HARDWARE, (BIG if "core" in name else LITTLE) << 32 | ("instructions" in name))
        for name in names.split()
    ]
    data = recording(tmp_path / "perf.data", events)
    assert len(titles(data)) == 2
    assert sum(weights(data).values()) == expected


def test_diff_compares_both_kinds_with_a_plain_machine(tmp_path):
    plain = recording(tmp_path / "plain.data", [("cycles", HARDWARE, 0)])
    done = dwell("diff", "--sort", "comm", "-t", ",", hybrid(tmp_path / "hybrid.data"), plain)
    assert "not compared" not in done.stderr
    rows = [line.replace(" ", "").split(",") for line in done.stdout.splitlines()]
    assert {row[-1]: row[0].rstrip("%") for row in rows if row[-1] in ("a", "b")} == {
        "a": "83.33",
        "b": "16.67",
    }


def test_pprof_has_one_column_and_labels_the_kinds(tmp_path):
    out = tmp_path / "out.pb.gz"
    dwell("data", "convert", "--to-pprof", out, "-i", hybrid(tmp_path / "perf.data"))
    text = gzip.decompress(out.read_bytes())
    assert text.count(b"cycles_P") == 1 and b"\x08cycles_P" in text
    assert b"cpu_core/cycles/P" in text and b"cpu_atom/cycles/P" in text


def test_the_page_has_one_profile(tmp_path):
    data = hybrid(tmp_path / "perf.data")

    def events(*options):
        profiles = data_in(write_page(tmp_path, "report", "-i", data, *options))["profiles"]
        return [profile["event"] for profile in profiles if profile["weight"] == "period"]

    assert events() == ["cycles:P"]
    assert events("--event", "cpu_atom") == ["cpu_atom/cycles/P"]


@needs_language("python")
def test_python_has_one_profile_and_each_kind_s(tmp_path):
    code = f"""import dwell
r = dwell.open({str(hybrid(tmp_path / "perf.data"))!r})
print(*(r.profile(event=name).total for name in [None, "cycles:P", *r.events]))"""
    assert plain_python(code).stdout.split() == ["120", "120", "100", "20"]
