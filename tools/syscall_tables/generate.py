#!/usr/bin/env python3
"""Rewrites src/arch/generated/ from a Linux source tree, 6.11 or later: generate.py TREE

Numbers come from the tree's *.tbl files, arguments from its SYSCALL_DEFINE lines, and constants
from its UAPI headers, which gcc evaluates for each architecture (so run this on x86-64).
"""

import re
import sys
from pathlib import Path

import constants
import signatures
from architectures import ABIS, Abi

OUTPUT = Path(__file__).resolve().parents[2] / "src/arch/generated"


def signature_row(signature: signatures.Signature) -> str:
    arguments = ", ".join(
        f'{{ "{a.name}", ARGUMENT_{a.kind}{f", CONSTANTS_{a.constants}" if a.constants else ""} }}'
        for a in signature.arguments
    )
    head = f'"{signature.name}", {str(signature.returns_address).lower()}'
    return f"\t{{ {head}, {len(signature.arguments)}{f', {{ {arguments} }}' * bool(arguments)} }},"


def wrapped(numbers: list[int], per_line: int = 20) -> list[str]:
    lines = (numbers[at : at + per_line] for at in range(0, len(numbers), per_line))
    return ["\t" + " ".join(f"{number}," for number in line) for line in lines]


def syscall_tables(tree: Path) -> list[str]:
    definitions = signatures.read_definitions(tree)
    calls = {abi: signatures.calls_of(tree, abi, definitions) for abi in ABIS}
    private = {abi: signatures.private_calls_of(abi) for abi in ABIS}
    rows = {signature_row(s) for abi in ABIS for s in [*calls[abi].values(), *private[abi]]}
    ids = {row: at for at, row in enumerate(sorted(rows), 1)}
    lines = ["static const struct syscall_signature signatures[] = {", "\t{ 0 },", *ids, "};"]
    for abi in ABIS:
        count = max(calls[abi]) + 1
        ordered = [calls[abi].get(number) for number in range(count)] + private[abi]
        lines += ["", f"static const uint16_t {abi.name}_ids[] = {{"]
        lines += wrapped([ids[signature_row(s)] if s else 0 for s in ordered])
        lines += ["};", f"static const struct syscall_table {abi.name}_table = {{"]
        lines += [f"\t{abi.arch}, {str(abi.is_32_bit).lower()}, {count}, {len(private[abi])},"]
        lines += [f"\t{abi.name}_ids,", "};"]
    lines += ["", "static const struct syscall_table *const tables_by_arch[ARCH_COUNT][2] = {"]
    lines += [f"\t[{a.arch}] = {{ &{a.name}_table, &{a.narrow}_table }}," for a in native_abis()]
    return [*lines, "};"]


def native_abis() -> list[Abi]:
    return [abi for abi in ABIS if abi.narrow]


def constant_tables(tree: Path) -> list[str]:
    lines: list[str] = []
    index = [
        "static const struct constant_set *const sets_by_arch[ARCH_COUNT][CONSTANTS_COUNT] = {"
    ]
    # Most sets are the same everywhere, and are written once.
    written: dict[tuple[str, tuple[constants.Row, ...]], str] = {}
    for abi in native_abis():
        index.append(f"\t[{abi.arch}] = {{")
        for name, rows in constants.evaluate(tree, abi).items():
            if (name, rows) not in written:
                written[name, rows] = f"{name.lower()}_{abi.name}"
                lines += constant_set(written[name, rows], rows)
            index.append(f"\t\t[CONSTANTS_{name}] = &{written[name, rows]},")
        index.append("\t},")
    return [*lines, *index, "};"]


def constant_set(name: str, rows: tuple[constants.Row, ...]) -> list[str]:
    lines = [f"static const struct constant {name}_rows[] = {{"]
    for row in rows:
        mask = "EVERY_BIT" if row.mask == constants.EVERY_BIT else hex(row.mask)
        lines.append(f'\t{{ {mask}, {row.value:#x}, "{row.name}" }},')
    is_decimal = all(row.mask == constants.EVERY_BIT and row.value < 4096 for row in rows)
    names_zero = any(row.value == 0 for row in rows)
    fields = f"{name}_rows, {len(rows)}, {is_decimal}, {names_zero}".lower()
    return [*lines, "};", f"static const struct constant_set {name} = {{ {fields} }};", ""]


def main() -> None:
    if len(sys.argv) != 2 or not (Path(sys.argv[1]) / "scripts/syscall.tbl").exists():
        sys.exit(__doc__)
    tree = Path(sys.argv[1]).resolve()
    version = re.findall(r"^(?:VERSION|PATCHLEVEL) = (\d+)", (tree / "Makefile").read_text(), re.M)
    head = f"/* Made by tools/syscall_tables/generate.py from Linux {'.'.join(version)}. */"
    files = {
        "syscalls.inc": syscall_tables(tree),
        "constants.inc": constant_tables(tree),
        "constant_sets.inc": [f"CONSTANTS_{name}," for name in constants.SETS],
    }
    for name, lines in files.items():
        (OUTPUT / name).write_text("\n".join([head, *lines, ""]))


if __name__ == "__main__":
    main()
