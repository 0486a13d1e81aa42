"""One sandbox, controlled through a gRPC stream. Closing the stream ends the sandbox."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc

from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode
from arena_common.net.rpc import pieces
from arena_grading.play.errors import Interrupted, NoRoom
from arena_proto.v1.sandboxd_pb2 import ExitRecord, SandboxCommand, SandboxEvent


class Sandbox:
    """Commands are ignored after the sandbox has ended. The referee notices the end at its next call."""

    def __init__(self, sandboxd: Any) -> None:
        self._call = sandboxd.Run()
        self._answer: asyncio.Future[SandboxEvent] = asyncio.Future()
        self.ended = asyncio.create_task(self._listen())
        self.core: int | None = None  # None while paused
        self.memory_bytes = 0  # at its last pause
        self.can_share_a_core = False  # whether envd can ask the keeper to stop it between moves

    async def start(
        self, code: AgentCode, core: int, limits: Limits, *, network: bool
    ) -> SandboxEvent.Started | None:
        """Returns how to reach the sandbox's wire, or None if the sandbox ended at once."""
        for piece in pieces(code.bundle):
            await self._send(SandboxCommand(code=piece))
        start = SandboxCommand.Start(
            entry=code.entry,
            core=core,
            memory_mib=limits.memory_mib,
            processes=limits.processes,
            tmp_mib=limits.tmp_mib,
            stderr_kib=limits.stderr_kib,
            network=network,
        )
        try:
            event = await self._ask(SandboxCommand(start=start))
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise NoRoom(error.details()) from error
            raise
        self.core = core
        self.can_share_a_core = bool(event and event.started.can_share_a_core)
        return event.started if event else None

    async def pause(self) -> None:
        if self.core is not None:
            event = await self._ask(SandboxCommand(pause=SandboxCommand.Pause()))
            self.memory_bytes = event.done.memory_bytes if event else 0
            self.core = None

    async def run_on(self, core: int) -> None:
        if self.core != core:
            await self._ask(SandboxCommand(resume=SandboxCommand.Resume(core=core)))
            self.core = core

    async def stop(self, grace_seconds: float = 0) -> ExitRecord:
        """Raises if sandboxd sends no exit record, since an agent can't be blamed without one."""
        await self._send(SandboxCommand(stop=SandboxCommand.Stop(grace_seconds=grace_seconds)))
        return await self.ended

    async def wait_unless_ended(self, future: asyncio.Future[Any]) -> None:
        await asyncio.wait([future, self.ended], return_when=asyncio.FIRST_COMPLETED)

    def close(self) -> None:
        self._call.cancel()
        if not self.ended.cancel() and not self.ended.cancelled():
            self.ended.exception()  # mark it retrieved, so that asyncio doesn't log it

    async def _listen(self) -> ExitRecord:
        async for event in self._call:
            if event.HasField("exit"):
                record: ExitRecord = event.exit
                return record
            self._answer.set_result(event)
        raise Interrupted("sandboxd ended a sandbox's stream with no exit record")

    async def _ask(self, command: SandboxCommand) -> SandboxEvent | None:
        self._answer = asyncio.Future()
        await self._send(command)
        await self.wait_unless_ended(self._answer)
        if self._answer.done():
            return self._answer.result()
        await self.ended
        return None

    async def _send(self, command: SandboxCommand) -> None:
        # Writing to a finished stream fails. Ignore that, since `_listen` reports why it finished.
        if not self.ended.done():
            with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
                await self._call.write(command)
