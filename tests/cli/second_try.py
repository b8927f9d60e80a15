"""Marks the failures that the machine's load may have caused, which `./dev test` tries again.

Only a test in a file that records live programs, here or in a guest, can be one. A crash or a
sanitizer's report never is.
"""

import re

import pytest
from harness import FILES_THAT_RECORD

OF_A_CRASH = re.compile(r"AssertionError: -\d+: |Sanitizer:|: runtime error: |Segmentation fault")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    records = item.nodeid.partition("::")[0] in FILES_THAT_RECORD
    if report.failed and (records or item.get_closest_marker("guest")):
        told = "\n".join(re.findall(r"^E .*", report.longreprtext, re.M))
        if not OF_A_CRASH.search(told):
            item.user_properties.append(("second_try", re.sub(r"@\w+$", "", item.nodeid)))
