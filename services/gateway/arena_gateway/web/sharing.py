"""Lets many requests share one call to a service, with no answer that is out of date."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")

PATIENCE_SECONDS = 1  # with a call that hangs, before the next is made beside it


class SharedCalls(Generic[Key, Answer]):
    """Whoever asks during a call shares the next one, so each gets an answer from after it asked."""

    def __init__(self, call: Callable[[Key], Awaitable[Answer]]) -> None:
        self._call = call
        self._not_begun: dict[Key, asyncio.Task[Answer]] = {}
        self._newest: dict[Key, asyncio.Task[Answer]] = {}

    async def __call__(self, key: Key) -> Answer:
        if key not in self._not_begun:
            task = asyncio.create_task(self._call_after(self._newest.get(key), key))
            self._not_begun[key] = self._newest[key] = task
            task.add_done_callback(lambda _: self._forget(key, task))
        return await asyncio.shield(self._not_begun[key])

    async def _call_after(self, earlier: asyncio.Task[Answer] | None, key: Key) -> Answer:
        if earlier:
            await asyncio.wait([earlier], timeout=PATIENCE_SECONDS)
        del earlier, self._not_begun[key]
        return await self._call(key)

    def _forget(self, key: Key, task: asyncio.Task[Answer]) -> None:
        if self._newest.get(key) is task:
            del self._newest[key]
        if not task.cancelled():
            task.exception()  # those who asked may all have left
