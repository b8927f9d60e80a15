"""dwell answers what perf answered on the shared recordings, group by group."""

import re
import sys

import pytest
from harness import DWELL, ROOT, SHARED, run

GROUPS = ["public", "script", "report", "stat", "stacks", "scripts", "trace", "kmem", "ctf"]
EXCEPTIONS = ROOT / "tests/parity-exceptions.tsv"


@pytest.mark.parametrize("group", GROUPS)
def test_parity(group):
    scorer = SHARED / "parity"
    if not scorer.exists():
        pytest.skip("the shared recordings are not here")
    words = [sys.executable, scorer, DWELL, group, "--except", EXCEPTIONS, "-v"]
    done = run(*words, status=None, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_exception_has_a_reason_and_a_test_of_the_right_output():
    for line in EXCEPTIONS.read_text().splitlines():
        if line.strip() and not line.startswith("#"):
            case, reason, test = line.split("\t")
            file, function = test.split("::")
            assert case and reason
            assert re.search(rf"\b{function}\(", (ROOT / file).read_text()), f"no test {test}"
