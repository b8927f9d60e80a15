"""The tutorial's commands run as they are written, and give the answers that it shows."""

import os
import re
import shutil

import pytest
from harness import DWELL, ROOT, need, need_recording, run

TEXT = (ROOT / "docs/tutorial.md").read_text()
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", TEXT, re.M))
# What each command of a section must print, both in the tutorial and when it is run.
ANSWERS = {
    "It is slow": [r"timer +import[^%]* obey_rate_limit \(import.c:\d+\) < serve_lookups", ""],
    "It hangs": [r"(?s)^Deadlock: 2 threads(?=.*in post_payment \(bank.c)(?=.*in audit_books \()"],
    "The p99 is bad": [r"(?s)^handle_request: 500 calls.*timer[^%]* renew_session \(server.c"],
    "The build is slow": [r"running +cc1 tables.c"],
    "This function is hot": ["5133 primes", r"\[\.\] is_prime", r"primes.c:8 +if \(number %"],
}
TIMED_OUT = 124


def steps_in(text):
    """Each command, with the output that is shown below it."""
    found = re.findall(r"^    \$ (.*)\n((?:(?:    (?!\$ ).*)?\n)*)", text, re.M)
    return [(command, re.sub(r"(?m)^    ", "", shown)) for command, shown in found]


def shell(command, folder, status=0):
    path = f"{DWELL.parent}{os.pathsep}{os.environ['PATH']}"
    done = run(
        "bash", "-c", f"{{ {command}; }} 2>&1", cwd=folder, env={"PATH": path}, status=status
    )
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    need("cc")
    need("make")
    top = tmp_path_factory.mktemp("tutorial")
    shutil.copytree(ROOT / "demo/tutorial", top / "demo/tutorial")
    commands = [command for command, _ in steps_in(TEXT.partition("\n## ")[0])]
    return shell(" && ".join([*commands, "pwd"]), top).strip()


def test_every_section_with_a_command_is_checked():
    assert [name for name, text in SECTIONS.items() if steps_in(text)] == list(ANSWERS)


@pytest.mark.parametrize("symptom", ANSWERS)
def test_the_commands_give_the_answer_that_is_shown(symptom, folder):
    need_recording("sched:sched_waking")
    for (command, shown), answer in zip(steps_in(SECTIONS[symptom]), ANSWERS[symptom], strict=True):
        printed = shell(command, folder, TIMED_OUT if command.startswith("timeout") else 0)
        assert re.search(answer, shown), command
        assert re.search(answer, printed), f"{command}\n{printed}"
