import gc
import os
import signal
from pathlib import Path

import pytest

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Its threads spin while they wait, which costs more than our small matrices do.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# At the usual 700, the collector keeps walking through every module and test that has been imported.
gc.set_threshold(50_000)

pytest.register_assert_rewrite("tests.support")

TESTS = Path(__file__).parent
SLOWEST_FIRST = ("deploy", "system", "toolkit", "contracts", "ops", "grading", "services", "cli")


def pytest_configure():
    from tests.support.session import shared_folder

    shared_folder()  # before the workers start


def pytest_collection_finish():
    gc.freeze()  # modules and tests are never garbage


def pytest_sessionfinish():
    gc.collect()  # so that a file or a task left open is still reported
    gc.freeze()  # pytest collects five more times


def pytest_collection_modifyitems(items):
    """Files are dealt out in this order, so that no worker is left alone with a slow one at the end."""
    places = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.relative_to(TESTS).parts[0], len(places)))


@pytest.fixture(scope="session", autouse=True)
async def _close_what_was_shared():
    from tests.support.session import UNTIL_THE_END

    async with UNTIL_THE_END:
        yield


@pytest.fixture(scope="session")
async def still_arena(tmp_path_factory):
    """Shared, so each test makes its own students and looks only at them."""
    from tests.support.arena import arena_without_worker

    async with arena_without_worker(tmp_path_factory.mktemp("still")) as arena:
        yield arena
