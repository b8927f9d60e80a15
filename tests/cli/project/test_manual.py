"""The manual's links lead somewhere, and the code that CONTRIBUTING.md quotes is the project's."""

import re

import pytest
from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`|^    .*", "", page.read_text(), flags=re.M)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_walk_throughs_quote_their_examples():
    examples = "".join(
        (ROOT / name).read_text() for name in ("tests/unit/gap_weight.c", "src/cli/evlist.c")
    )
    quoted = re.findall(r"^ {7}(\S.*)", (ROOT / "CONTRIBUTING.md").read_text(), re.M)
    assert quoted and [line for line in quoted if line not in examples] == []
