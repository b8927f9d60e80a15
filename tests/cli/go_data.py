"""A tiny program with Go's table of functions, in each layout that Go has written.

main.host is 32 bytes at TEXT. Its second half is main.guest, of guest.go:7, inlined at host.go:3.
"""

import struct

BASE, TEXT, TABLE, TREE, MODULE, RELOCATIONS, NAMES, SECTIONS = (
    0x10000 + offset for offset in (0, 0x100, 0x140, 0x300, 0x340, 0x4C0, 0x580, 0x5C0)
)
MAGIC = {16: 0xFFFFFFFA, 18: 0xFFFFFFF0, 20: 0xFFFFFFF1, 26: 0xFFFFFFF1}
FUNCTION_NAMES, PATHS = b"main.host\0main.guest\0", b"/src/host.go\0/src/guest.go\0"
# Of frame sizes, files, lines and inlined calls, from offset 1 on.
RUNS = bytes([0, 2, 32, 0, 2, 16, 2, 16, 0, 8, 16, 8, 16, 0, 0, 16, 2, 16, 0])
RUN_OFFSETS = 1, 4, 9, 14


def go_program(release, order="<", is_relocated=False):
    """If relocated, its pointers are left for the loader and its table lies amid other data."""
    image, relocations = bytearray(SECTIONS - BASE), []

    def put(address, layout, *values):
        struct.pack_into(order + layout, image, address - BASE, *values)
        return address + struct.calcsize(order + layout)

    def point(address, target):
        if is_relocated:
            relocations.extend([address, 8, target])
        return put(address, "Q", 0 if is_relocated else target)

    names, units, paths, runs, index = (TABLE + offset for offset in (72, 96, 104, 136, 160))
    at = put(TABLE, "IxxBBQQ", MAGIC[release], 1, 8, 1, 2)
    if release > 16:
        at = at + 8 if release == 26 else point(at, TEXT)
    put(at, "5Q", *(part - TABLE for part in (names, units, paths, runs, index)))
    put(names, "24s2I32s24s", FUNCTION_NAMES, 0, PATHS.index(b"/src/guest"), PATHS, RUNS)
    if release == 16:
        at = put(index, "4Q", TEXT, 24, TEXT + 32, TEXT)
    else:
        at = put(index, "4I", 0, 12, 32, 0)
    at = put(at, "I8x5I", 0, *RUN_OFFSETS[:3], 3, 0) + (4 if release >= 20 else 0)
    at = put(at, "3xB8xI", 4, RUN_OFFSETS[3])
    if release == 16:
        point(at + -at % 8 + 24, TREE)
    else:
        put(at + 12, "I", 8)
        point(MODULE + 8 * (38 if release == 18 else 40), TREE - 8)
    put(TREE + (4 if release >= 20 else 12), "2I", FUNCTION_NAMES.index(b"main.guest"), 5)
    for word, target in (0, TABLE), (1, names), (22, TEXT):
        point(MODULE + 8 * word, target)
    put(RELOCATIONS, f"{len(relocations)}Q", *relocations)

    table = (".data.rel.ro", TABLE - 8) if is_relocated else (".gopclntab", TABLE)
    sections = [
        (".shstrtab", 3, NAMES, SECTIONS),
        (table[0], 1, table[1], TREE),
        (".go.buildinfo", 1, TREE, TREE),
        (".go.module" if release == 26 else ".noptrdata", 1, MODULE, RELOCATIONS),
        (".rela", 4, RELOCATIONS, RELOCATIONS + 8 * len(relocations)),
    ]
    titles, headers = b"\0", bytes(64)
    for name, kind, start, end in sections:
        fields = len(titles), kind, 0, start, start - BASE, end - start
        headers += struct.pack(order + "IIQQQQ24x", *fields)
        titles += name.encode() + b"\0"
    put(NAMES, "64s", titles)
    identity = b"\x7fELF\2" + (b"\1" if order == "<" else b"\2") + b"\1"
    machine = 62 if order == "<" else 22
    at = put(BASE, "16sHHIQQQ", identity, 2, machine, 1, 0, 64, SECTIONS - BASE)
    at = put(at, "I6H", 0, 64, 56, 1, 64, len(sections) + 1, 1)
    put(at, "II6Q", 1, 5, 0, BASE, BASE, len(image), len(image), 4096)
    return bytes(image) + headers
