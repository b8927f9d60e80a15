"""The folders of src/ are layers, and those down to query/ are a library."""

import re

import pytest
from harness import DWELL, ROOT, run

SOURCES = ROOT / "src"
LIBRARY = [
    "base",
    "arch",
    "tracepoint",
    "format",
    "capture",
    "symbols",
    "unwind",
    "disassembly",
    "model",
    "analysis",
    "pipeline",
    "rewrite",
    "export",
    "query",
]
LAYERS = [*LIBRARY, "view", "scripting", "python", "cli", "standalone"]
# _exit is not here: a forked child has no other way to end.
ENDS_OR_PRINTS = re.compile(
    r"exit|quick_exit|abort|v?errx?|v?warnx?|error|error_at_line"
    r"|std(out|err)|(__)?v?printf(_chk)?|puts|putchar|perror|psignal"
)
# Tables of pointers are written only by the dynamic loader.
WRITABLE = re.compile(r"\.t?(data|bss)(?!\.rel\.ro).*|\*COM\*")


def test_every_folder_is_a_layer():
    assert {path.name for path in SOURCES.iterdir()} <= set(LAYERS)


def test_no_layer_includes_a_later_one():
    wrong = []
    for source in SOURCES.rglob("*.[ch]"):
        layer = source.relative_to(SOURCES).parts[0]
        later = {"..", *LAYERS[LAYERS.index(layer) + 1 :]}
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.M):
            if header.split("/")[0] in later:
                wrong.append(f"{source.relative_to(ROOT)} includes {header}")
    assert not wrong


@pytest.fixture(scope="module")
def symbols():
    """(source, name, section) of each symbol in the library's objects."""
    paths = (path.relative_to(ROOT) for layer in LIBRARY for path in (SOURCES / layer).rglob("*.c"))
    # That one is built into a module of its own.
    paths = (path for path in paths if path.name != "llvm_module.c")
    sources = {f"{'_'.join(path.parts)}.o": str(path) for path in paths}
    listing = run("nm", "-A", "--format=sysv", *sources, cwd=DWELL.parent / "libdwell.a.p").stdout
    rows = re.findall(r"^(\S+?):([^\s|]+) *\|.*\|(.*)", listing, re.M)
    found = [(sources[compiled], name, section.strip()) for compiled, name, section in rows]
    assert ("src/base/memory.c", "malloc", "*UND*") in found
    return found


def test_the_library_has_no_writable_globals(symbols):
    writable = {
        (source, name, section)
        for source, name, section in symbols
        if WRITABLE.fullmatch(section) and not name.startswith("__odr_asan")
    }
    # LLVM's allocator takes no context. This one is a thread's own, and is set only during a call.
    assert writable <= {("src/symbols/llvm_demangle.c", "current", ".tbss")}


def test_the_library_neither_exits_nor_prints(symbols):
    assert not [
        (source, name)
        for source, name, section in symbols
        if section == "*UND*" and ENDS_OR_PRINTS.fullmatch(name)
    ]
