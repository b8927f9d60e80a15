"""Converting recordings, and reading the results with programs that share no code with dwell."""

import json
import re
import struct
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

from harness import SCRATCH, dwell, need, run
from perfdata import Recording

FORMATS = ["ctf", "pprof", "json", "trace-json"]
CLOCK_DATA = 29


def scratch():
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


def stored(source):
    """Options that name a recording, from a path, a Recording or such options."""
    if isinstance(source, Recording):
        source = source.file(scratch() / "perf.data")
    return ["-i", source] if isinstance(source, Path) else source


def convert(kind, source, *words, target=None, **options):
    """The result has the output's path as `target`."""
    target = target or scratch() / "out"
    done = dwell("data", "convert", f"--to-{kind}", target, *stored(source), *words, **options)
    done.target = target
    return done


def tie_to_wall_clock(recording, wall, time):
    recording.features[CLOCK_DATA] = recording.pack("IIQQ", 1, 1, wall, time)
    return recording


def every_kind_of_field(order="<"):
    """One sample, of an event whose fields cover what a format can declare."""
    recording = Recording(order)
    fields = [
        ("s8 tiny", 1, 1),
        ("bool flag", 1, 0),
        ("short small", 2, 1),
        ("unsigned int plain", 4, 0),
        ("u64 huge", 8, 0),
        ("s64 least", 8, 1),
        ("void * pointer", 8, 0),
        ("unsigned long word", 8, 0),
        ("char full[4]", 4, 0),
        ("u8 address[4]", 4, 0),
        ("short pair[2]", 4, 1),
        ("__data_loc char[] path", 4, 0),
        ("__data_loc u32[] counts", 4, 0),
        ("__rel_loc char[] near", 4, 0),
        ("char rest[]", 0, 0),
    ]
    event = recording.tracepoint("test:kinds", fields, '""')
    fixed = recording.pack(
        "bBhIQqQQ", -2, 1, -300, 2**32 - 1, 2**64 - 1, -(2**63), 0xFFFF << 48, 255
    )
    fixed += b"abcd" + bytes([10, 0, 0, 1]) + recording.pack("hh", -1, 2)
    end = 8 + len(fixed) + 12
    fixed += recording.pack("III", 4 << 16 | end + 4, 8 << 16 | end + 8, 3 << 16 | 16)
    tail = b"end\0/a\xff\0" + recording.pack("II", 7, 8) + b"hi\0"
    recording.sample(event, 5, fields=fixed + tail)
    return recording


CtfEvent = namedtuple("CtfEvent", "time name cpu fields")


def ctf_text(*traces, reader="babeltrace2"):
    return run(need(reader), "--clock-seconds", "--no-delta", *traces)


def ctf_events(*traces, reader="babeltrace2"):
    """Times are in nanoseconds, and the fields are text."""
    line = re.compile(r"\[ *(\d+)\.(\d{9})\] (.*?): \{ cpu_id = (\d+) \}, \{ (.*) \}")
    text = ctf_text(*traces, reader=reader).stdout
    if reader == "babeltrace2":  # which doubles a backslash
        text = text.replace("\\\\", "\\")
    found = (line.fullmatch(each) for each in text.splitlines())
    return [CtfEvent(int(m[1] + m[2]), m[3], int(m[4]), m[5]) for m in found]


def ctf_losses(trace, reader="babeltrace2"):
    """(count, start, end) of each loss."""
    warnings = ctf_text(trace, reader=reader).stderr
    found = re.findall(r"discarded (\d+) events? between \[ *(\S+)\] and \[ *(\S+)\]", warnings)
    assert len(found) == len(warnings.splitlines()), warnings
    return [tuple(int(word.replace(".", "")) for word in loss) for loss in found]


Packet = namedtuple("Packet", "magic stream begin end content_bits bits discarded cpu")
PACKET = struct.Struct("<II5QI")


def ctf_packets(stream):
    data, at, packets = stream.read_bytes(), 0, []
    while at < len(data):
        packets.append(Packet(*PACKET.unpack_from(data, at)))
        at += packets[-1].bits // 8
    return packets


def pprof(*words):
    return run(need("go"), "tool", "pprof", *words)


ProfileSample = namedtuple("ProfileSample", "values locations labels")


class Profile:
    """What `go tool pprof -raw` shows. A location is its lines: (function, file, line)."""

    def __init__(self, path, *words):
        self.text = pprof("-raw", "-symbolize=none", *words, path).stdout
        parts = re.split(r"^(?:Samples:|Locations|Mappings)\n", self.text, flags=re.M)
        columns, _, samples = parts[1].partition("\n")
        self.columns, self.mappings = columns.split(), parts[3].splitlines()
        places = re.findall(r"^ *(\d+): 0x\w+ (?:M=\d+ )?(.*\n(?: {13}.*\n)*)", parts[2], re.M)
        line = re.compile(r"^ *(.+) (\S*?):(\d+)(?::\d+)? s=\d+", re.M)
        locations = {number: line.findall(text) for number, text in places}
        self.samples = [
            ProfileSample(
                [int(value) for value in values.split()],
                [locations[number] for number in numbers.split()],
                dict(re.findall(r"(\w+):\[(.*?)\](?= \w+:\[|\n)", labels)),
            )
            for values, numbers, labels in re.findall(
                r"^([ \d]+): ([ \d]*)\n((?: {16}\w+:\[.*\n)*)", samples, re.M
            )
        ]

    def totals(self):
        return [sum(sample.values[i] for sample in self.samples) for i in range(len(self.columns))]

    def stacks(self):
        """The weight of each stack of names, root first."""
        stacks = Counter()
        for sample in self.samples:
            names = [line[0] for lines in sample.locations for line in lines]
            stacks[" ".join(reversed(names))] += sum(sample.values[1::2])
        return stacks


def strict_json(data, **options):
    """Refuses what is not UTF-8, NaN and its like, and a key that comes twice."""

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), pairs
        return dict(pairs)

    def refuse(word):
        raise ValueError(word)

    return json.loads(data.decode(), object_pairs_hook=unique, parse_constant=refuse, **options)


def document(source, *words):
    return strict_json(convert("json", source, *words).target.read_bytes())


def json_lines(source, *words, **options):
    done = dwell("script", "--json", *stored(source), *words, **options)
    return [strict_json(line) for line in done.bytes.splitlines()]


def timeline(source, *words):
    """Its events, with `ts` and `dur` in nanoseconds."""
    events = strict_json(
        convert("trace-json", source, *words).target.read_bytes(),
        parse_float=Exact,
    )["traceEvents"]
    for event in events:
        for key in {"ts", "dur"} & event.keys():
            event[key] = int(event[key].text.replace(".", ""))
    return events


class Exact(float):
    """A number that remembers its digits."""

    def __init__(self, text):
        self.text = text


def of_category(events, category):
    return [event for event in events if event.get("cat") == category]


def reported(source, weight, *words):
    """The total of a weight in `report`, by event if it is of events."""
    keys = "event" if weight.split(":")[0] in ("period", "samples", "field") else "comm"
    options = ["--folded", "--weight", weight, "--sort", keys, "--max-stack", 1, *words]
    totals = Counter()
    for line in dwell("report", *stored(source), *options).stdout.splitlines():
        totals[line.split(";")[0]] += int(line.rsplit(" ", 1)[1])
    return totals
