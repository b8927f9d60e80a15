"""The key own_sym names a stack by its first function in the program's own code."""

import pytest
from harness import ROOT, dwell, need, need_recording, run
from report_data import Stacks
from schedule_data import weights

CASES = {
    "compress": ["main", "compress", "__memmove_avx_unaligned_erms"],
    "save": ["main", "save", "fflush", "_IO_file_sync", "new_do_write", "write"],
    "writer": ["main", "writer", "write@plt"],
    "compare": ["main", "qsort", "msort_with_tmp.part.0", "compare", "strcmp"],
    "Pool::take": ["Pool::take", "std::condition_variable::wait", "pthread_cond_wait@@GLIBC_2.3"],
    "_ZN4Pool4giveEv": ["_ZN4Pool4giveEv", "_ZNSt5mutex4lockEv"],
    "app::serve": ["app::serve", "<std::fs::File as std::io::Read>::read", "read"],
    "app::fill": ["app::fill", "<T as alloc::slice::ConvertVec>::to_vec", "alloc::alloc::alloc"],
    "<app::Row as core::fmt::Debug>::fmt": ["main", "<app::Row as core::fmt::Debug>::fmt"],
    "main.flush": ["runtime.goexit", "main.flush", "os.(*File).Sync", "syscall.Syscall"],
    "main.render": ["main.render", "fmt.Sprintf", "encoding/json.Marshal", "aeshashbody"],
    "shop/store.Put": ["shop/store.Put", "sort.Slice", "net/http.(*conn).serve"],
    "sort.constprop.0": ["main", "sort.constprop.0"],
    "app::index": ["app::index", "hashbrown::map::HashMap<K,V>::insert", "<[T]>::sort"],
    "<app::Row>::new": ["main", "<app::Row>::new", "<u64>::pow"],
    "_bt_search": ["main", "_bt_search", "memcmp"],
    "__pyx_f_4fast_sum": ["main", "__pyx_f_4fast_sum"],
    "sem_wait": ["clone3", "start_thread", "sem_wait", "do_futex_wait.constprop.0"],
    "runtime.sysmon": ["runtime.mstart", "runtime.sysmon", "runtime.usleep"],
}


def test_the_runtimes_names_are_passed_over(tmp_path):
    stacks = Stacks(tmp_path)
    for period, path in enumerate(CASES.values(), 1):
        stacks.add(path, period)
    words = ["--stdio", "-q", "-g", "none", "--sort", "own_sym", "--no-demangle"]
    rows = stacks.report(*words).stdout.strip().splitlines()
    assert [row.split("[.] ")[1].strip() for row in rows] == list(reversed(CASES))
    assert stacks.report(*words, "-S", "save").stdout.split()[-2:] == ["[.]", "save"]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    need_recording("sched:sched_switch")
    path = tmp_path_factory.mktemp("own") / "waits.o"
    run(need("g++"), "-O2", "-g", "-c", ROOT / "tests/workloads/library_waits.cc", "-o", path)
    return path


@pytest.mark.parametrize(
    "flags, names",
    [
        ([], {"await_change", "take_nap"}),
        (["-static", "-Wl,--eh-frame-hdr"], {"await_change", "take_nap"}),
        (["-s"], {"pthread_cond_clockwait", "usleep"}),
    ],
    ids=["shared", "static", "stripped"],
)
def test_a_real_programs_waits(compiled, tmp_path, flags, names):
    program, data = tmp_path / "waits", tmp_path / "perf.data"
    run("g++", "-pthread", *flags, compiled, "-o", program)
    dwell("record", "--off-cpu", "--call-graph", "dwarf", "-o", data, program)
    rows = weights(data, "off-cpu", "own_sym")
    long = {name[4:].split("@")[0] for name, time in rows.items() if time > 25e6}
    assert names <= long
