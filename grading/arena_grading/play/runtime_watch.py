"""sandboxd's runtime can change: it may lose the ladder's network, or start again with other settings."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import grpc

from arena_proto.v1.sandboxd_pb2 import Runtime

SECONDS = 5


async def watch_runtime(
    describe: Callable[[], Awaitable[Runtime]],
    known: Runtime,
    tell: Callable[[Runtime], Awaitable[None]],
    outages: tuple[type[Exception], ...] = (OSError,),
) -> None:
    """Calls `tell` on each change, forever. A call that fails with one of `outages` is retried."""
    while True:
        await asyncio.sleep(SECONDS)
        with suppress(grpc.aio.AioRpcError, *outages):
            if (runtime := await describe()) != known:
                await tell(runtime)
                known = runtime
