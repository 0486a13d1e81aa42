"""What a worker makes of its envd going away. The drain itself is in tests/system."""

from contextlib import AsyncExitStack

import pytest

from arena_common.errors import ArenaError
from arena_common.net.certificates import issue_certificates
from arena_common.net.rpc import grpc_server, open_channel
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_grading.play.errors import Interrupted
from arena_ops.home import run_folder
from arena_scheduler.worker.neighbours import Neighbours
from arena_scheduler.worker.outages import Stopping
from tests.support.arena import eventually

ERROR = ArenaError("A sandbox ended before it reached the agent")


@pytest.fixture
def settings(tmp_path):
    issue_certificates(tmp_path)
    with run_folder() as folder:
        yield Settings(tls_dir=tmp_path, run_dir=folder)


@pytest.fixture
async def neighbours(settings):
    async with open_channel(settings, role="worker", to="envd") as channel:
        yield Neighbours({"envd": channel})


async def blamed(neighbours):
    try:
        async with neighbours.taking_the_blame():
            raise ERROR
    except Exception as raised:
        return raised


async def test_a_stop_is_told_from_an_error_and_is_forgotten_when_envd_is_back(settings, neighbours):
    async def are_serving():
        return neighbours.are_serving

    async with in_background(neighbours.watch()):
        for _ in range(2):
            assert not neighbours.are_serving
            async with AsyncExitStack() as envd:
                await envd.enter_async_context(grpc_server(settings, "envd"))
                await eventually(are_serving)
                assert await blamed(neighbours) is ERROR
            with pytest.raises(Stopping, match="envd is stopping"):
                await neighbours.raise_when_one_stops()
            assert type(await blamed(neighbours)) is Stopping


async def test_an_error_beside_an_envd_that_has_died_is_an_interruption(neighbours):
    raised = await blamed(neighbours)
    assert (type(raised), str(raised)) == (Interrupted, f"envd went away: {ERROR}")
