import signal

import pytest

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session")
async def still_arena(tmp_path_factory):
    """Shared, so each test makes its own students and looks only at them."""
    from tests.support.arena import arena_without_worker

    async with arena_without_worker(tmp_path_factory.mktemp("still")) as arena:
        yield arena
