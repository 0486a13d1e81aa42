import pytest

pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session")
async def still_arena(tmp_path_factory):
    """Shared, so each test makes its own students and looks only at them."""
    from tests.support.arena import arena_without_worker

    async with arena_without_worker(tmp_path_factory.mktemp("still")) as arena:
        yield arena
