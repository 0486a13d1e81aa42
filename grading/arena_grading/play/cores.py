"""Cores, borrowed from sandboxd."""

import asyncio
import time
from types import TracebackType
from typing import Any, Self

from arena_grading.play.errors import Interrupted
from arena_proto.v1 import sandboxd_pb2 as pb


class Cores:
    """Holds cores for an `async with` block. On a small machine `numbers` may have fewer than requested."""

    def __init__(self, sandboxd: Any, count: int, *, urgent: bool, league: bool) -> None:
        self._sandboxd = sandboxd
        self._request = pb.CoreRequest(count=count, urgent=urgent, league=league)
        self.numbers: list[int] = []
        self.seconds_given_up = 0.0

    async def __aenter__(self) -> Self:
        self._call = self._sandboxd.HoldCores(self._request)
        try:
            event = await self._call.read()
        except BaseException:
            self._call.cancel()
            raise
        if not isinstance(event, pb.CoreEvent):
            raise Interrupted("sandboxd granted no cores")
        self.numbers = list(event.granted.cores)
        self._next_event = asyncio.gather(self._call.read(), return_exceptions=True)
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._call.cancel()

    @property
    def wanted(self) -> bool:
        """Whether another job is waiting for these cores, or the hold on them was lost."""
        return self._next_event.done()

    async def wait_unless_wanted(self, future: asyncio.Future[Any]) -> None:
        await asyncio.wait([future, self._next_event], return_when=asyncio.FIRST_COMPLETED)

    async def give_way(self) -> None:
        """Releases the cores and waits for new ones, which may differ. Pause the sandboxes first."""
        since = time.perf_counter()
        self._call.cancel()
        await self.__aenter__()
        self.seconds_given_up += time.perf_counter() - since
