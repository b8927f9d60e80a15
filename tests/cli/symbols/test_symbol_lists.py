"""kallsyms copies and perf maps that were cut, or saved in another form."""

import pytest
from symbol_cases import (
    BASE,
    KERNEL_BASE,
    MODULE_BASE,
    PID,
    UNKNOWN,
    jit_samples,
    kallsyms,
    kernel_samples,
    write,
)

WHOLE = f"{KERNEL_BASE:x} T _stext\n{kallsyms()}"
PLACES = {
    KERNEL_BASE + 0x104: "first",
    KERNEL_BASE + 0x204: "second",
    MODULE_BASE + 0x4: "head",
    MODULE_BASE + 0x44: "tail",
}


def names_with(folder, text):
    samples = kernel_samples().at(*PLACES)
    return samples.names(folder, "--kallsyms", write(folder / "list", text)), samples.warnings


@pytest.mark.parametrize(
    ("last", "kept"),
    [("T fir", 0), ("first\n", 0), ("t sec", 0), ("second\n", 1), ("t he", 2), ("head\t[my", 2)],
)
def test_a_cut_kallsyms_says_so_and_names_nothing_wrongly(tmp_path, last, kept):
    names, warnings = names_with(tmp_path, WHOLE[: WHOLE.index(last) + len(last)])
    assert names == [*PLACES.values()][:kept] + [UNKNOWN] * (len(PLACES) - kept)
    assert "list is cut short" in warnings


def test_a_kallsyms_needs_no_last_line_end(tmp_path):
    assert names_with(tmp_path, WHOLE.rstrip()) == ([*PLACES.values()], "")


FORMS = [
    pytest.param(lambda text: text.replace("\n", "\r"), "CR alone", id="CR"),
    pytest.param(lambda text: text.replace("\n", "\r") + "\n", "CR alone", id="CR, then LF"),
    pytest.param(lambda text: text.encode("utf-16"), "UTF-8", id="UTF-16"),
]


@pytest.mark.parametrize(("form", "cause"), FORMS)
def test_a_kallsyms_in_another_form(tmp_path, form, cause):
    names, warnings = names_with(tmp_path, form(WHOLE))
    assert set(names) == {UNKNOWN} and cause in warnings


@pytest.mark.parametrize(("form", "cause"), FORMS)
def test_a_perf_map_in_another_form(tmp_path, form, cause):
    write(tmp_path / f"perf-{PID}.map", form(f"{BASE:x} 10 one\n{BASE + 16:x} 10 two\n"))
    samples = jit_samples().at(BASE, BASE + 16)
    assert samples.names(tmp_path) == [UNKNOWN, UNKNOWN] and cause in samples.warnings


def test_a_name_in_a_perf_map_may_hold_a_cr(tmp_path):
    write(tmp_path / f"perf-{PID}.map", f"{BASE:x} 10 a\rb\n{BASE + 16:x} 10 c\n")
    assert jit_samples().at(BASE, BASE + 16).names(tmp_path) == ["a\\rb", "c"]
