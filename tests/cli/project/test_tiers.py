"""The lists of slow tests and long groups keep up with the tests."""

import re

from harness import ROOT
from tiers import LONGEST_GROUPS, SLOW

FILES = list((ROOT / "tests/cli").rglob("test_*.py"))


def test_each_slow_test_is_there_once():
    names = re.findall(r"^def (\w+)", "".join(file.read_text() for file in FILES), re.M)
    assert {name: names.count(name) for name in SLOW} == dict.fromkeys(SLOW, 1)


def test_each_long_file_is_there():
    files = {group for group in LONGEST_GROUPS if group.startswith("test_")}
    assert files <= {file.stem for file in FILES}
