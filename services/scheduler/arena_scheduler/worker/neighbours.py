"""A worker's own envd and sandboxd. When a machine is drained, the three stop in any order."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from arena_grading.play.errors import Interrupted, Outdated, describe
from arena_scheduler.worker.outages import Stopping, is_interruption

RETRY_SECONDS = 0.2
CHECK_SECONDS = 5

_REQUEST = HealthCheckRequest()


class Neighbours:
    def __init__(self, channels: Mapping[str, grpc.aio.Channel]) -> None:
        self._health: dict[str, Any] = {name: HealthStub(channel) for name, channel in channels.items()}
        self._serving: set[str] = set()
        # Resolves to the name of the first service to announce its shutdown. Replaced once both serve again.
        self._stop: asyncio.Future[str] = asyncio.Future()

    @property
    def are_serving(self) -> bool:
        return len(self._serving) == len(self._health)

    async def watch(self) -> None:
        await asyncio.gather(*map(self._watch, self._health))

    async def raise_when_one_stops(self) -> None:
        raise Stopping(await asyncio.shield(self._stop))

    @asynccontextmanager
    async def taking_the_blame(self) -> AsyncIterator[None]:
        """Turns an error into an interruption if envd or sandboxd has gone, which can cause any error."""
        stop = self._stop
        try:
            yield
        except Outdated:
            raise
        except Exception as error:
            gone = None if stop.done() or is_interruption(error) else await self.one_that_is_gone()
            if stop.done():
                raise Stopping(stop.result()) from error
            if gone:
                raise Interrupted(f"{gone} went away: {describe(error)}") from error
            raise

    async def _watch(self, name: str) -> None:
        while True:
            call = self._health[name].Watch(_REQUEST, wait_for_ready=True)
            try:
                with suppress(grpc.aio.AioRpcError):
                    async for reply in call:
                        if reply.status != reply.SERVING:
                            if not self._stop.done():
                                self._stop.set_result(name)
                            break
                        self._serving.add(name)
                        if self.are_serving and self._stop.done():
                            self._stop = asyncio.Future()
            finally:
                call.cancel()
                self._serving.discard(name)
            await asyncio.sleep(RETRY_SECONDS)

    async def one_that_is_gone(self) -> str | None:
        for name, health in self._health.items():
            try:
                reply = await health.Check(_REQUEST, timeout=CHECK_SECONDS)
            except grpc.aio.AioRpcError:
                return name
            if reply.status != reply.SERVING:
                return name
        return None
