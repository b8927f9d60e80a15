"""`script report NAME` and its like, filters in C, and the export of tables."""

import ast
from pathlib import Path

import pytest
from harness import dwell, need, need_recording, run
from report_data import Stacks
from script_cases import fixture, needs_language, perfs, write

python = needs_language("python")


@pytest.fixture
def data(tmp_path):
    made = Stacks(tmp_path)
    for period, path in enumerate(["main outer inner", "main lone", "main outer inner"], 1):
        made.add(path, period)
    return ["-i", made.save(), "--symfs", tmp_path]


@python
def test_report_runs_a_bundled_script():
    expected = dwell("script", "-i", fixture("futex"), "-s", "futex-contention").stdout
    assert dwell("script", "report", "futex-contention", "-i", fixture("futex")).stdout == expected
    assert "none of the scripts" in dwell("script", "report", "nothing", status=1).stderr


@python
def test_report_runs_one_of_perfs_with_its_arguments(data):
    perfs("stackcollapse.py")
    done = dwell("script", *data, "report", "stackcollapse", "--no-comm")
    assert done.stdout == "main;lone 1\nmain;outer;inner 2\n"


def test_the_flame_graph_is_the_page(data, tmp_path):
    dwell("script", "report", "flamegraph", *data, cwd=tmp_path)
    assert "<html" in (tmp_path / "flamegraph.html").read_text()


@python
def test_a_named_script_records_its_command(tmp_path):
    need_recording("raw_syscalls:sys_enter")
    dwell("script", "record", "syscall-counts", "-o", "perf.data", "--", "true", cwd=tmp_path)
    assert "exit_group" in dwell("script", "report", "syscall-counts", cwd=tmp_path).stdout
    assert "exit_group" in dwell("script", "syscall-counts", "--", "true").stdout


@python
def test_a_starter_takes_the_name_that_it_is_given(tmp_path):
    path = tmp_path / "out.py"
    path.touch()
    dwell("script", "-i", fixture("futex"), "-g", path)
    assert "syscalls__sys_enter_futex" in dwell("script", "-i", fixture("futex"), "-s", path).stdout


FILTER = r"""
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <string.h>
struct perf_dlfilter_fns perf_dlfilter_fns;
static unsigned long long periods;
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *context) {
    periods += sample->period;
    return sample->size != sizeof(*sample) || strcmp(sample->event, "cpu-clock") ? -1 : 0;
}
int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *context) {
    int count;
    char **words = perf_dlfilter_fns.args(context, &count);
    const struct perf_dlfilter_al *place = perf_dlfilter_fns.resolve_ip(context);
    if (count != 1 || strcmp(place->comm, "app") || place->symoff != 8)
        return -5;
    return !!strcmp(place->sym, words[0]);
}
int stop(void *data, void *context) { return printf("%llu\n", periods) < 0; }
const char *filter_description(const char **longer) { return "keeps one function"; }
"""


def test_a_filter_that_was_built_for_perf(data, tmp_path):
    if not Path("/usr/include/perf/perf_dlfilter.h").exists():
        pytest.skip("perf's header for filters is not installed")
    words = ["-shared", "-fPIC", "-xc", "-", "-o", "one.so"]
    run(need("cc"), *words, input=FILTER.encode(), cwd=tmp_path)
    words = ["script", *data, "-F", "period", "--dlfilter", "one.so"]
    assert dwell(*words, "--dlarg", "inner", cwd=tmp_path).stdout.split() == ["1", "3", "6"]
    assert "one.so failed, with -5" in dwell(*words, cwd=tmp_path, status=1).stderr
    assert "keeps one function" in dwell("script", "--list-dlfilters", cwd=tmp_path).stdout


EXPORT = """
    perf_db_export_mode = perf_db_export_callchains = True
    symbols, paths = {0: ""}, {0: ()}
    def symbol_table(id, dso, start, end, binding, name): symbols[id] = name
    def call_path_table(id, parent, symbol, ip): paths[id] = (*paths[parent], symbols[symbol])
    def sample_table(*row): print((len(row), row[0], symbols[row[6]], row[15], paths[row[21]]))
"""


@python
def test_tables_are_exported_before_they_are_referred_to(data, tmp_path):
    done = dwell("script", *data, "-s", write(tmp_path, EXPORT, "py"))
    assert [ast.literal_eval(line) for line in done.stdout.splitlines()] == [
        (25, 1, "inner", 1, ("", "main", "outer", "inner")),
        (25, 2, "lone", 2, ("", "main", "lone")),
        (25, 3, "inner", 3, ("", "main", "outer", "inner")),
    ]
