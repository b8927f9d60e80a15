"""Skips the tests that boot a guest where `./dev test` says that there is to be none."""

import os

import pytest


def pytest_runtest_setup(item):
    reason = os.environ.get("DWELL_WHY_NO_GUESTS")
    if reason and item.get_closest_marker("guest"):
        pytest.skip(reason)
