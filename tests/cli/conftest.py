"""Orders the tests, and leaves out those that `./dev test` was told to or that gcov would upset.

Also holds the browsers that the tests of the page share.
"""

import functools
import os
import signal
from contextlib import ExitStack, closing

import pytest
from guest import scripts_of
from harness import DWELL, need
from second_try import pytest_runtest_makereport  # noqa: F401 (a hook)
from tiers import group_of, quick, rank, thinned

USUAL_BROWSER = os.environ.get("DWELL_TEST_BROWSER", "chromium")
UPSET_BY_GCOV = {
    "test_the_library_has_no_writable_globals": "gcov's counters are globals",
    "test_mappings": "counting lines passes the cap on CPU time",
    "test_a_bomb_that_would_take_hours": "counting lines passes the cap on CPU time",
    "test_tracing_the_whole_system": "gcov makes thousands of calls before an exec",
    "test_a_user_who_is_not_root": "that user cannot write gcov's files",
    "test_a_failed_allocation_is_never_a_silent_wrong_answer": "gcov's own allocations would fail",
    "test_libraries_that_hide_a_failed_allocation_or_crash_on_it": "gcov's own would fail",
}

# A shell's background job ignores these, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
# On many CPUs `trace` would take paths from every process, which a test may do only in a guest.
os.environ["DWELL_PATH_EVENTS"] = "tasks"
# No test may be swayed by the developer's or the machine's defaults, in dwell or in perf.
os.environ["PERF_CONFIG"] = os.devnull
os.environ.pop("PERF_BUILDID_DIR", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if scripts_of(item):
            item.add_marker(pytest.mark.guest)
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    if os.environ.get("DWELL_QUICK"):
        items[:] = quick(items)
    if os.environ.get("DWELL_THIN"):
        items[:] = thinned(items)
    items.sort(key=rank)


def pytest_runtest_setup(item):
    reason = os.environ.get("DWELL_WHY_NO_GUESTS")
    if reason and item.get_closest_marker("guest"):
        pytest.skip(reason)
    if DWELL.parent.name == "build-coverage" and item.originalname in UPSET_BY_GCOV:
        pytest.skip(UPSET_BY_GCOV[item.originalname])


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("firefox_too") and USUAL_BROWSER != "firefox":
        metafunc.parametrize("browser", [USUAL_BROWSER, "firefox"], indirect=True)


@pytest.fixture(scope="session")
def browser_named():
    """A worker starts each browser at most once."""
    with ExitStack() as stack:

        @functools.cache
        def start(name):
            from page_browser import BROWSERS  # Only the tests of the page need Selenium.

            for program in BROWSERS[name].PROGRAMS:
                need(program)
            return stack.enter_context(closing(BROWSERS[name]()))

        yield start


@pytest.fixture
def browser(request, browser_named):
    """The test fails if the page logs an error."""
    browser = browser_named(getattr(request, "param", USUAL_BROWSER))
    yield browser
    browser.reset()
    assert not browser.errors()
