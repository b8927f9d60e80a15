"""How far dwell can stand in for perf. Whatever records runs in a guest of the lab."""

import argparse
import sys
from pathlib import Path

import callers
import options
import shell_tests


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev compat", description=__doc__)
    checks = parser.add_subparsers(dest="check", required=True)
    check = checks.add_parser("options", help="count the options of PERF that dwell takes")
    check.add_argument("perf", metavar="PERF")
    check = checks.add_parser("callers", help="run a table's command lines under perf and dwell")
    check.add_argument("table", type=Path, help="tab-separated, with a column named command")
    check.add_argument("words", nargs="*", metavar="WORD", help="only lines with one of these")
    check = checks.add_parser("shell-tests", help="run perf's own tests, with dwell as perf")
    check.add_argument("tree", type=Path, help="a Debian tree that has linux-perf")
    check.add_argument("names", nargs="*", metavar="TEST")
    arguments = parser.parse_args()
    if arguments.check == "options":
        return options.count(arguments.perf)
    if arguments.check == "callers":
        return callers.compare(arguments.table, arguments.words)
    return shell_tests.compare(arguments.tree, arguments.names)


if __name__ == "__main__":
    sys.exit(main())
