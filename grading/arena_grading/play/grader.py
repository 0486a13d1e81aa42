"""One envd and one sandboxd: all that playing an agent needs. There is no database here."""

import asyncio
import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any, Self

import grpc

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import one_line
from arena_client.screen.bundle import AgentCode
from arena_common.errors import ArenaError
from arena_common.net.messages import to_message
from arena_common.net.rpc import open_channel
from arena_common.settings import Settings
from arena_grading.play.cores import Cores
from arena_grading.play.errors import Interrupted
from arena_grading.play.runtimes import can_stand_in
from arena_grading.play.sandbox import Sandbox
from arena_grading.play.seat import RemoteSeat
from arena_grading.play.slots import HeatSlots
from arena_grading.play.smoke.core import SmokeCore
from arena_grading.play.timing import MachineSpeed
from arena_proto.v1 import envd_pb2, envd_pb2_grpc, game_pb2, sandboxd_pb2, sandboxd_pb2_grpc

AnyEnvironment = Environment | envd_pb2.SealedEnvironment


class Grader:
    def __init__(self, envd: grpc.aio.Channel, sandboxd: grpc.aio.Channel) -> None:
        self._envd = envd_pb2_grpc.EnvdStub(envd)
        self._sandboxd = sandboxd_pb2_grpc.SandboxdStub(sandboxd)
        self.speed = MachineSpeed()
        self.heat_slots = HeatSlots()
        self._kept_to: sandboxd_pb2.Runtime | None = None

    async def runtime(self) -> sandboxd_pb2.Runtime:
        """Waits for sandboxd to be up."""
        return await self._sandboxd.Describe(sandboxd_pb2.DescribeRequest(), wait_for_ready=True, timeout=120)

    async def runtime_now(self) -> sandboxd_pb2.Runtime:
        """Fails if sandboxd is down."""
        return await self._sandboxd.Describe(sandboxd_pb2.DescribeRequest(), timeout=120)

    def keeping_to(self, runtime: sandboxd_pb2.Runtime | None) -> Self:
        """A copy that refuses sandboxes unlike `runtime`, since sandboxd may restart during a heat."""
        grader = copy.copy(self)
        grader._kept_to = runtime
        return grader

    def cores(self, count: int, *, urgent: bool = False, league: bool = False) -> Cores:
        return Cores(self._sandboxd, count, urgent=urgent, league=league)

    def smoke_core(self) -> SmokeCore:
        return SmokeCore(self._sandboxd)

    @asynccontextmanager
    async def seat(
        self,
        code: AgentCode,
        environment: AnyEnvironment,
        limits: Limits,
        cores: Cores,
        *,
        network: bool = False,
    ) -> AsyncIterator[RemoteSeat]:
        """A new sandbox on the first of `cores`, in which no agent code has run yet."""
        request = envd_pb2.OpenSeatRequest(limits=limits.as_dict())
        if isinstance(environment, Environment):
            request.environment.CopyFrom(to_message(game_pb2.Environment, environment))
        else:
            request.sealed.CopyFrom(environment)
        with closing(Sandbox(self._sandboxd)) as sandbox:
            started = await sandbox.start(code, cores.numbers[0], limits, network=network)
            if started is None:
                raise _host_failed(await sandbox.ended)
            if self._kept_to and not can_stand_in(await self.runtime_now(), self._kept_to):
                raise Interrupted("sandboxd has restarted with other sandboxes")
            request.wire = started.wire
            if started.HasField("relay"):
                request.relay.CopyFrom(started.relay)
            call = self._envd.OpenSeat(request)
            try:
                yield RemoteSeat(
                    self._envd, await _seat_name(call, sandbox), sandbox, cores, limits, self.speed
                )
            finally:
                call.cancel()


@asynccontextmanager
async def open_grader(settings: Settings) -> AsyncIterator[Grader]:
    async with (
        open_channel(settings, role="worker", to="envd") as envd,
        open_channel(settings, role="worker", to="sandboxd") as sandboxd,
    ):
        yield Grader(envd, sandboxd)


async def _seat_name(call: Any, sandbox: Sandbox) -> str:
    opening = asyncio.gather(call.read(), return_exceptions=True)
    await sandbox.wait_unless_ended(opening)
    if sandbox.ended.done():
        raise _host_failed(await sandbox.ended)
    [opened] = opening.result()
    if isinstance(opened, BaseException):
        await sandbox.stop()  # if sandboxd has gone, this raises the real cause
        raise opened
    if not isinstance(opened, envd_pb2.SeatOpened):
        raise Interrupted("envd opened no seat")
    return opened.seat


def _host_failed(record: sandboxd_pb2.ExitRecord) -> ArenaError:
    if record.status == record.OUT_OF_MEMORY:
        return ArenaError("Python ran out of memory before it reached the agent; raise the limit memory_mib.")
    said = one_line((record.stderr.head + record.stderr.tail).decode(errors="replace"))[-300:]
    return ArenaError(
        f"A sandbox ended before it reached the agent ({said.strip()}); check the limits and the back end."
    )
