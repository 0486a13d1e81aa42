"""The kit's smoke test, in real sandboxes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from arena_client.bundle import Code
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.smoke import SmokeReport, smoke_test
from arena_scheduler.worker.grader import Grader
from arena_scheduler.worker.guards.smoke_core import SmokeCore
from arena_scheduler.worker.seat import RemoteSeat


async def run_smoke_test(
    grader: Grader, code: Code, limits: Limits, core: SmokeCore | None = None
) -> SmokeReport:
    async with core or grader.smoke_core() as core:
        has_network = (await grader.runtime()).network

        @asynccontextmanager
        async def open_seat(environment: Environment, network: bool = True) -> AsyncIterator[RemoteSeat]:
            async with grader.seat(code, environment, limits, core, network=network) as seat:
                async with core.timing_the_agent():
                    yield seat
                await seat.sandbox.stop()  # so that it is gone before the next one has the core

        offline = partial(open_seat, network=False) if has_network else None
        return await smoke_test(open_seat, limits, open_offline_seat=offline, play_board=core.play_board)
