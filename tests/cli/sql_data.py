"""Asking `dwell sql` and DuckDB, and a recording whose tracepoint has a field of every kind."""

import json
import random

from harness import dwell, need, run
from perfdata import Recording

TOP = 2**63
FIELDS = [
    ("int small", 4, 1),
    ("unsigned int wide", 4, 0),
    ("s64 big", 8, 1),
    ("u64 huge", 8, 0),
    ("void * ptr", 8, 0),
    ("char word[8]", 8, 0),
    ("u8 bytes[4]", 4, 0),
    ("short pair[2]", 4, 1),
    ("__data_loc char[] note", 4, 0),
    ("__data_loc u16[] list", 4, 0),
]
COLUMNS = "small, wide, big, huge, ptr, word, bytes, pair0, pair1, note, list"
WORDS = ["", "a", "A", "b", "1", "01", "1.0", "é", "a b", "zz"]


def answers(query, *options, **more):
    """The rows of each statement, as tuples."""
    text = dwell("sql", "--json", *options, query, **more).stdout
    documents = (json.loads(f"{part}]") for part in text.split("]\n")[:-1])
    return [[tuple(row.values()) for row in document] for document in documents]


def ask(query, *options, **more):
    [rows] = answers(query, *options, **more)
    return rows


def stored(value):
    """An unsigned number, as SQLite holds it."""
    return hex(value) if value >= TOP else value


def duckdb(folder, *queries):
    """The rows of each query, with numbers from 2^63 up as SQLite holds them."""
    copies = (f"copy ({query}) to '{folder}/{n}.json';" for n, query in enumerate(queries))
    run(need("duckdb"), "-bail", input="\n".join(copies).encode())
    return [
        [
            tuple(stored(value) if isinstance(value, int) else value for value in row.values())
            for row in map(json.loads, (folder / f"{n}.json").read_bytes().splitlines())
        ]
        for n in range(len(queries))
    ]


class Kinds(Recording):
    """`rows` has what the table test__kinds should, under COLUMNS."""

    def __init__(self, **options):
        super().__init__(**options)
        self.kinds, self.rows = self.tracepoint("test:kinds", FIELDS, '""'), []

    def add(self, small=0, wide=0, big=0, huge=0, ptr=0, word="", note="", items=(), **where):
        raw = note if isinstance(note, bytes) else note.encode()
        start = 8 + sum(size for _, size, _ in FIELDS)
        fields = self.pack("iIqQQ8s", small, wide, big, huge, ptr, word.encode())
        fields += wide.to_bytes(4, "big") + self.pack("hh", small % 100, -(wide % 100))
        fields += self.pack("I", len(raw) + 1 << 16 | start)
        fields += self.pack("I", 2 * len(items) << 16 | start + len(raw) + 1)
        fields += raw + b"\0" + self.pack(f"{len(items)}H", *items)
        self.sample(self.kinds, 1000 + len(self.rows), fields=fields, **where)
        text = raw.decode(errors="backslashreplace")
        listed = json.dumps(list(items), separators=(",", ":"))
        numbers = (small, wide, big, stored(huge), stored(ptr))
        self.rows.append((*numbers, word, f"{wide:08x}", small % 100, -(wide % 100), text, listed))


def random_kinds(seed, count, **options):
    """Values crowd at the edges of their types, and repeat. Some have no CPU, which is NULL."""
    pick = random.Random(seed)
    recording = Kinds(**options)
    edges = [0, 1, 5, 2**32, 2**53 + 1, TOP - 1, TOP, TOP + 1, 2**64 - 1]
    for _ in range(count):
        recording.add(
            small=pick.randrange(-6, 7),
            wide=pick.choice([0, 1, 5, 2**31, 2**32 - 1]),
            big=pick.choice([-TOP, TOP - 1, -1, 5, pick.randrange(-TOP, TOP)]),
            huge=pick.choice([*edges, pick.getrandbits(pick.randrange(1, 65))]),
            ptr=pick.choice(edges),
            word=pick.choice(WORDS),
            note=pick.choice([*WORDS, b"\xff\xc3", str(pick.random())]),
            items=[pick.getrandbits(16) for _ in range(pick.randrange(3))],
            pid=pick.randrange(1, 6),
            cpu=pick.choice([0, 1, 5, 2**32 - 1]),
        )
    return recording
