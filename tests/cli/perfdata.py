"""Builds perf.data files whose right answers are known, without any of dwell's code."""

import struct
from dataclasses import dataclass, field

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << n for n in range(11))
IDENTIFIER = 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, SWITCH = 1, 2, 3, 4, 7, 9, 10, 14
FINISHED_ROUND = 68
SAMPLE_ID_ALL = 18

COMMON_FIELDS = """\
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;
\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;
"""


def padded(text, unit=8):
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(unit - len(data) % unit)


@dataclass
class Event:
    name: str
    id: int
    sample_type: int
    type: int = 1
    config: int = 0
    format: str = ""
    flags: list = field(default_factory=lambda: [SAMPLE_ID_ALL])
    read_format: int = 0
    user_registers: int = 0
    user_stack: int = 0


class Recording:
    """Declare events, add records in file order, then call file() or pipe()."""

    def __init__(self, order="<", machine="x86_64", attr_size=128):
        self.order, self.attr_size = order, attr_size
        self.events, self.records = [], []
        self.features = {3: self.string("test"), 4: self.string("0.0"), 6: self.string(machine)}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def event(self, name="cpu-clock", sample_type=USUAL, **more):
        self.events.append(Event(name, 100 + len(self.events), sample_type, **more))
        return self.events[-1]

    def tracepoint(self, name, fields, print_format, sample_type=USUAL | RAW):
        """`fields` are (declaration, size, signed), laid end to end after the common ones."""
        number, offset, lines = 500 + len(self.events), 8, ""
        for declaration, size, signed in fields:
            lines += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
            offset += size
        text = f"name: {name.split(':')[1]}\nID: {number}\nformat:\n{COMMON_FIELDS}\n{lines}\n"
        text += f"print fmt: {print_format}\n"
        return self.event(name, sample_type, type=2, config=number, format=text)

    def record(self, kind, body=b"", misc=0):
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def words(self, event, parts):
        return b"".join(data for bit, data in parts if event.sample_type & bit)

    def side(self, kind, body, time, pid, tid=None, cpu=0, misc=USER):
        event = self.events[0]
        parts = [
            (TID, self.pack("ii", pid, pid if tid is None else tid)),
            (TIME, self.pack("Q", time)),
            (ID, self.pack("Q", event.id)),
            (CPU, self.pack("II", cpu, 0)),
            (IDENTIFIER, self.pack("Q", event.id)),
        ]
        self.record(kind, body + self.words(event, parts), misc)

    def sample(self, event, time, pid=1, tid=None, cpu=0, ip=0x1000, period=1, **more):
        """More: addr, misc, chain, common (flags, pid), fields (the payload's rest), read, tail."""
        tid = pid if tid is None else tid
        chain, (flags, own_pid) = more.get("chain", []), more.get("common", (0, tid))
        raw = self.pack("HBBi", event.config, flags, 0, own_pid) + more.get("fields", b"")
        raw += bytes(-(len(raw) + 4) % 8)
        parts = [
            (IDENTIFIER, self.pack("Q", event.id)),
            (IP, self.pack("Q", ip)),
            (TID, self.pack("ii", pid, tid)),
            (TIME, self.pack("Q", time)),
            (ADDR, self.pack("Q", more.get("addr", 0))),
            (ID, self.pack("Q", event.id)),
            (CPU, self.pack("II", cpu, 0)),
            (PERIOD, self.pack("Q", period)),
            (READ, more.get("read", b"")),
            (CALLCHAIN, self.pack(f"{len(chain) + 1}Q", len(chain), *chain)),
            (RAW, self.pack("I", len(raw)) + raw),
        ]
        self.record(
            SAMPLE, self.words(event, parts) + more.get("tail", b""), more.get("misc", USER)
        )

    def comm(self, time, pid, name, tid=None, is_exec=False):
        body = self.pack("ii", pid, pid if tid is None else tid) + padded(name)
        self.side(COMM, body, time, pid, tid, misc=USER | is_exec << 13)

    def mmap(self, time, pid, start, size, path, offset=0, build_id=None, protection=5):
        identity = self.pack("B3x20s", len(build_id), build_id) if build_id else bytes(24)
        body = self.pack("iiQQQ", pid, pid, start, size, offset) + identity
        body += self.pack("II", protection, 2) + padded(str(path))
        self.side(MMAP2, body, time, pid, misc=USER | bool(build_id) << 14)

    def kernel_map(self, start, size, name="[kernel.kallsyms]_text"):
        anchor = start if name.startswith("[kernel") else 0
        body = self.pack("iiQQQ", -1, 0, start, size, anchor) + padded(name)
        self.side(MMAP, body, 0, 0, misc=KERNEL)

    def fork(self, time, parent, pid, tid=None):
        body = self.pack("iiiiQ", pid, parent, pid if tid is None else tid, parent, time)
        self.side(FORK, body, time, parent, misc=0)

    def exit(self, time, pid, tid=None):
        body = self.pack("iiiiQ", pid, 1, pid if tid is None else tid, 1, time)
        self.side(EXIT, body, time, pid, tid, misc=0)

    def lost(self, time, count, pid=1, cpu=0):
        self.side(LOST, self.pack("QQ", self.events[0].id, count), time, pid, cpu=cpu, misc=0)

    def round(self):
        self.record(FINISHED_ROUND)

    def attr(self, event):
        # A C bitfield starts at the high bit of each byte on a big-endian machine.
        flip = 7 if self.order == ">" else 0
        flags = sum(1 << (bit ^ flip) for bit in event.flags).to_bytes(8, "little")
        head = (event.type, self.attr_size, event.config, 1, event.sample_type, event.read_format)
        data = self.pack("IIQQQQ", *head) + flags + bytes(32)
        data += self.pack("QI", event.user_registers, event.user_stack)
        return data.ljust(self.attr_size, b"\0")[: self.attr_size]

    def tracing_data(self):
        def sized(text):
            return self.pack("Q", len(text)) + text.encode()

        page = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
        formats = [event for event in self.events if event.format]
        data = b"\x17\x08\x44tracing0.6\0" + self.pack("BBI", self.order == ">", 8, 4096)
        data += b"header_page\0" + sized(page) + b"header_event\0" + sized("")
        data += self.pack("II", 0, len(formats))
        for event in formats:
            system = event.name.split(":")[0].encode()
            data += system + b"\0" + self.pack("I", 1) + sized(event.format)
        return data + self.pack("IIQ", 0, 0, 0)

    def all_features(self):
        names = self.pack("II", len(self.events), self.attr_size)
        for event in self.events:
            names += self.attr(event) + self.pack("I", 1) + self.string(event.name)
            names += self.pack("Q", event.id)
        features = {12: names, **self.features}
        if any(event.format for event in self.events):
            features[1] = self.tracing_data()
        return dict(sorted(features.items()))

    def file(self, path):
        ids = b"".join(self.pack("Q", event.id) for event in self.events)
        attrs = b"".join(
            self.attr(event) + self.pack("QQ", 104 + 8 * i, 8)
            for i, event in enumerate(self.events)
        )
        data, features = b"".join(self.records), self.all_features()
        data_at = 104 + len(ids) + len(attrs)
        at, table = data_at + len(data) + 16 * len(features), b""
        for feature in features.values():
            table += self.pack("QQ", at, len(feature))
            at += len(feature)
        bits = sum(1 << number for number in features)
        head = self.pack("3Q", 0x32454C4946524550, 104, self.attr_size + 16)
        head += self.pack("6Q", 104 + len(ids), len(attrs), data_at, len(data), 0, 0)
        head += self.pack("4Q", *(bits >> 64 * i & 2**64 - 1 for i in range(4)))
        path.write_bytes(head + ids + attrs + data + table + b"".join(features.values()))
        return path

    def pipe(self):
        records, self.records = self.records, []
        for event in self.events:
            self.record(64, self.attr(event) + self.pack("Q", event.id))
        for number, feature in self.all_features().items():
            feature += bytes(-len(feature) % 8)
            if number == 1:
                self.record(66, self.pack("II", len(feature), 0))
                self.records.append(feature)
            else:
                self.record(80, self.pack("Q", number) + feature)
        preamble, self.records = self.records, records
        return self.pack("QQ", 0x32454C4946524550, 16) + b"".join(preamble + records)
