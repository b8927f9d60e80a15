"""Each call's number, name and arguments, read from a kernel tree."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from architectures import Abi
from arguments import Argument, classify

Parameters = list[tuple[str, str]]  # C type and name
Definitions = dict[str, list[tuple[str, str]]]  # by entry point: each file and parameter text

RETURN_ADDRESSES = {"brk", "map_shadow_stack", "mmap", "mmap2", "mremap", "shmat"}
CLONE_PARAMETERS = {
    "flags": ("unsigned long", "clone_flags"),
    "stack": ("unsigned long", "newsp"),
    "parent": ("int *", "parent_tidptr"),
    "child": ("int *", "child_tidptr"),
    "tls": ("unsigned long", "tls"),
}
ARM_PRIVATE_CALLS = [
    "breakpoint()",
    "cacheflush(void *start, void *end, int flags)",
    "usr26()",
    "usr32()",
    "set_tls(void *tls)",
    "get_tls()",
]
UNKNOWN_PARAMETERS = [("void *", f"arg{at}") for at in range(6)]
DEFINITION = re.compile(
    r"^(COMPAT_|PPC32_)?SYSCALL(32)?_DEFINE\d\(\s*(\w+)([^{;]*?)\)\s*[{#]", re.M
)
# These macros pass a 64-bit value in two registers.
HALVES = re.compile(r"(?:compat_arg_u64_dual|SC_ARG64|arg_u32p)\((\w+)\)")


@dataclass
class Signature:
    name: str
    arguments: list[Argument]

    @property
    def returns_address(self) -> bool:
        return self.name in RETURN_ADDRESSES


def read_definitions(tree: Path) -> Definitions:
    grep = ["grep", "-rlE", "--include=*.c", r"SYSCALL(32)?_DEFINE[0-6]\(", "."]
    found: Definitions = {}
    for file in sorted(subprocess.check_output(grep, cwd=tree, text=True).split()):
        text = re.sub(r"/\*.*?\*/", "", (tree / file).read_text("latin-1"), flags=re.S)
        for prefix, narrow, name, parameters in DEFINITION.findall(text):
            entry = f"compat_sys_{name}" if prefix or narrow else f"sys_{name}"
            found.setdefault(entry, []).append((file.removeprefix("./"), parameters))
    return found


def split_parameters(text: str, abi: Abi) -> Parameters:
    first, second = ("hi", "lo") if abi.is_big_endian else ("lo", "hi")
    text = HALVES.sub(rf"u32, \1_{first}, u32, \1_{second}", text)
    words = [" ".join(word.replace("__user", "").split()) for word in text.split(",")[1:]]
    return list(zip(words[::2], words[1::2], strict=True))


def defined_parameters(entry: str, abi: Abi, definitions: Definitions) -> Parameters | None:
    own = ("arch/arm64/" if abi.folder == "arm" else f"arch/{abi.folder}/",)
    texts = [text for file, text in definitions.get(entry, []) if file.startswith(own)]
    texts += [text for file, text in definitions.get(entry, []) if not file.startswith("arch/")]
    # Of two variants under #ifdef, a 64-bit kernel has the one that splits no argument.
    texts.sort(key=lambda text: bool(HALVES.search(text)) != abi.is_32_bit)
    return split_parameters(texts[0], abi) if texts else None


def parameters_of(name: str, entries: list[str], abi: Abi, definitions: Definitions) -> Parameters:
    if name == "clone":
        return [CLONE_PARAMETERS[word] for word in abi.clone_order.split()]
    if name.endswith("sigreturn"):
        return []
    for entry in reversed(entries[:2]) if abi.is_32_bit else entries[:1]:
        parameters = defined_parameters(entry, abi, definitions)
        if parameters is not None:
            return parameters
    return UNKNOWN_PARAMETERS


def make_signature(name: str, parameters: Parameters) -> Signature:
    return Signature(name, classify(name, parameters))


def from_prototype(prototype: str) -> Signature:
    name, parameters = prototype.removesuffix(")").split("(")
    return make_signature(name, re.findall(r"\s*([^,]+?) ?(\w+)(?:,|$)", parameters))


def rows_of(path: Path) -> Iterator[str]:
    return (line for line in path.read_text().splitlines() if line.strip() and line[0] != "#")


def calls_of(tree: Path, abi: Abi, definitions: Definitions) -> dict[int, Signature]:
    calls = {}
    for row in rows_of(Path(__file__).with_name("newer_calls.txt")):
        which, number, prototype = row.split(maxsplit=2)
        if which in ("*", abi.name):
            calls[int(number)] = from_prototype(prototype)
    for row in rows_of(tree / abi.table):
        number, which, name, *entries = row.split()
        if which in abi.rows.split():
            parameters = parameters_of(name, entries, abi, definitions)
            calls[int(number)] = make_signature(name, parameters)
    return calls


def private_calls_of(abi: Abi) -> list[Signature]:
    return [from_prototype(text) for text in ARM_PRIVATE_CALLS] if abi.name == "arm" else []
