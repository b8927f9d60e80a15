"""Recordings of the kernel's allocators, built by hand, and readers of what `kmem stat` prints."""

import re
from collections import namedtuple

from harness import dwell
from perfdata import CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, KERNEL, RAW, USUAL, Recording

TEXT = 0xFFFFFFFF81000000
FUNCTIONS = [
    "_text", "kmalloc_trace", "__alloc_frozen_pages_noprof", "alloc_pages_mpol",
    "vma_alloc_folio_noprof", "allocate_slab", "small", "large", "often", "fault", "entry",
    "bad\x1b[2Jname", "_etext",
]  # fmt: skip
SLAB = ["kmalloc", "kfree", "kmem_cache_alloc", "kmem_cache_free"]
PAGE = ["mm_page_alloc", "mm_page_free"]
FLAGS = {"GFP_KERNEL": 0xCC0, "__GFP_MOVABLE": 8, "__GFP_RECLAIMABLE": 0x10, "__GFP_NEW": 0x100}
COMMAND_LINE, NUMA_TOPOLOGY = 11, 14

SlabRow = namedtuple("SlabRow", "name bytes requested hits pingpong")
PageRow = namedtuple("PageRow", "pfn kb hits order type gfp site")


def at(function, offset=0x10):
    return TEXT + 0x1000 * FUNCTIONS.index(function) + offset


class Allocations(Recording):
    """Each event comes a second after the last, from 1 on.

    `linux` chooses the formats: 3 has pages by address, 5 has the _node events, 6 names a cache at
    a free, and 7 at the allocation too.
    """

    def __init__(self, folder, names=SLAB, linux=6, stacks=False, flags=FLAGS, word=8, **options):
        super().__init__(**options)
        self.folder, self.word, self.seconds, self.layouts = folder, word, 0, {}
        table = ", ".join(f'{{{value}, "{name}"}}' for name, value in flags.items())
        for name in names:
            fields = self.fields_of(name, linux)
            shown = f'"%s", __print_flags(REC->gfp_flags, "|", {table})'
            event = self.tracepoint(
                f"kmem:{name}",
                [
                    (declaration, size, declaration.startswith("int") * 1)
                    for declaration, size in fields
                ],
                shown if "alloc" in name else '""',
                USUAL | RAW | CALLCHAIN * stacks,
            )
            self.layouts[name] = event, fields
        self.kernel_map(TEXT, at("_etext", 0) - TEXT)
        self.comm(1, 1, "app")
        self.symbols = [f"{at(name, 0):x} T {name}" for name in FUNCTIONS]

    def fields_of(self, name, linux):
        def longs(*names):
            return [(f"unsigned long {name}", self.word) for name in names]

        cache = [("__data_loc char[] name", 4)] * ("cache" in name)
        page = [*longs("page" if linux == 3 else "pfn"), ("unsigned int order", 4)]
        if name in PAGE:
            return page + [*longs("gfp_flags"), ("int migratetype", 4)] * ("alloc" in name)
        if "free" in name:
            return longs("call_site", "ptr") + cache * (linux >= 6)
        sizes = longs("bytes_req", "bytes_alloc", "gfp_flags")
        node = [("int node", 4)] * (linux >= 6 or name.endswith("_node"))
        return longs("call_site", "ptr") + cache * (linux >= 7) + sizes + node

    def emit(self, event_name, cpu=0, pid=1, ip=None, callers=(), user=(), name="", **values):
        event, fields = self.layouts[event_name]
        text = name.encode() + b"\0"
        values["name"] = len(text) << 16 | 8 + sum(size for _, size in fields)
        payload = b"".join(
            self.pack("IQ"[size == 8], values.get(declaration.split()[-1], 0) % 2 ** (8 * size))
            for declaration, size in fields
        )
        ip = ip or at("kmalloc_trace")
        chain = [CONTEXT_KERNEL, ip, *callers] + [CONTEXT_USER, *user] * bool(user)
        self.seconds += 1
        more = {"misc": KERNEL, "chain": chain, "fields": payload + text}
        self.sample(event, self.seconds * 10**9, pid, cpu=cpu, ip=ip, **more)

    def allocate(self, ptr, size=64, site="small", requested=None, event="kmalloc", **more):
        site = at(site) if isinstance(site, str) else site
        more = {"node": -1, "callers": [site, at("entry")]} | more
        self.emit(
            event, call_site=site, ptr=ptr, bytes_req=requested or size, bytes_alloc=size, **more
        )

    def free(self, ptr, event="kfree", **more):
        self.emit(event, ptr=ptr, **more)

    def allocate_pages(self, pfn, order=0, site="fault", gfp=0xCC0, migratetype=0):
        self.emit(
            "mm_page_alloc",
            ip=at("__alloc_frozen_pages_noprof"),
            callers=[at("alloc_pages_mpol"), at("vma_alloc_folio_noprof"), at(site), at("entry")],
            **{"pfn": pfn, "page": pfn, "order": order},
            gfp_flags=gfp,
            migratetype=migratetype,
        )

    def free_pages(self, pfn, order=0):
        self.emit("mm_page_free", pfn=pfn, page=pfn, order=order)

    def lose(self):
        self.seconds += 1
        self.lost(self.seconds * 10**9, 1)

    def set_nodes(self, *cpu_lists):
        nodes = [self.pack("IQQ", i, 0, 0) + self.string(cpus) for i, cpus in enumerate(cpu_lists)]
        self.features[NUMA_TOPOLOGY] = self.pack("I", len(nodes)) + b"".join(nodes)

    def set_command_line(self, text):
        words = [self.string(word) for word in text.split()]
        self.features[COMMAND_LINE] = self.pack("I", len(words)) + b"".join(words)

    def dwell(self, *words, **options):
        kallsyms = self.folder / "kallsyms"
        kallsyms.write_text("\n".join(self.symbols) + "\n")
        data = self.file(self.folder / "perf.data")
        return dwell(*words, "-i", data, "--kallsyms", kallsyms, **options)

    def stat(self, *words):
        return self.dwell("kmem", "stat", *words).stdout

    def folded(self, weight, *words):
        return folded_in(self.dwell("report", *folding(weight), *words).stdout)


def folding(weight):
    return ["--weight", weight, "--folded"]


def folded_in(text):
    return {path: int(size) for path, size in re.findall(r"^(.*) (\d+)$", text, re.M)}


def slab_rows(text):
    pattern = r"^ (\S+) +\| +(\d+)/\d+ +\| +(\d+)/\d+ +\| +(\d+) \| +(\d+) \|"
    return [SlabRow(name, *map(int, rest)) for name, *rest in re.findall(pattern, text, re.M)]


def page_rows(text):
    """`pfn` is "" in the table of callers."""
    pattern = r"^(?: +(\w+) \|)? +(\d+) \| +(\d+) \| +(\d+) \| +(\S+) \| (\S+) +\| (\S+)$"
    return [
        PageRow(pfn, int(kb), int(hits), int(order), *rest)
        for pfn, kb, hits, order, *rest in re.findall(pattern, text, re.M)
    ]


def summary(text):
    """Each line's numbers, by its label."""
    lines = re.findall(r"^([A-Z][^:|\n]*?) *: +(.*)$", text, re.M)
    return {label: [int(n) for n in re.findall(r"\d+", rest)] for label, rest in lines}


def orders(text):
    """The counts of the last table that are not zero, by order and heading."""
    headings, _, *rows = text[text.rindex("\nOrder ") + 1 :].splitlines()
    return {
        (int(row.split()[0]), heading): int(count)
        for row in rows
        for heading, count in zip(headings.split()[1:], row.split()[1:], strict=True)
        if count != "."
    }
