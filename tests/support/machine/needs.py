"""Tests that need something from the machine are skipped without it, except in CI."""

import os

import pytest


def missing(reason):
    if os.environ.get("REQUIRE_EVERYTHING"):
        pytest.fail(f"{reason} (REQUIRE_EVERYTHING is set, so this may not be skipped)", pytrace=False)
    pytest.skip(reason)
