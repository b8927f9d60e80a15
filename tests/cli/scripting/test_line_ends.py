"""Queries and scripts as other systems' editors save them."""

import pytest
from harness import dwell
from report_data import Stacks
from script_cases import needs_language

PERL = '# Counts.\nmy $n = 0;\nsub process_event { $n++ }\nsub trace_end { print "$n\\n" }\n'
PYTHON = "# Counts.\nn = []\ndef process_event(e): n.append(1)\ndef trace_end(): print(len(n))\n"
SQL = "select count(*) n from samples -- all but the first\nwhere time > 1000000000\n"


@pytest.fixture
def saved(tmp_path):
    stacks = Stacks(tmp_path)
    for _ in range(3):
        stacks.add("main")

    def save(name, text, line_end):
        (tmp_path / name).write_bytes(text.replace("\n", line_end).encode())
        return tmp_path / name, "-i", stacks.save()

    return save


def test_a_comment_cannot_swallow_a_query(saved):
    for text, line_end in [(SQL, "\r\n"), (SQL.replace("-- all but the first", ""), "\r")]:
        assert dwell("sql", "--csv", "-f", *saved("q", text, line_end)).stdout == "n\n2\n"
    done = dwell("sql", "-f", *saved("q", SQL, "\r"), status=1)
    assert "end in CR alone" in done.stderr and not done.stdout
    assert (
        dwell("sql", "--csv", "-f", *saved("q", "select '--\na' n", "\r")).stdout == "n\n'--\\ra\n"
    )


@needs_language("perl")
def test_perl_needs_newlines(saved):
    assert dwell("script", "-s", *saved("s.pl", PERL, "\r\n")).stdout == "3\n"
    assert "end in CR alone" in dwell("script", "-s", *saved("s.pl", PERL, "\r"), status=1).stderr


@needs_language("python")
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_python_takes_any(saved, line_end):
    assert dwell("script", "-s", *saved("s.py", PYTHON, line_end)).stdout == "3\n"
