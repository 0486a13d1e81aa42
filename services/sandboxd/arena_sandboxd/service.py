"""The Sandboxd gRPC service."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import psutil
from prometheus_client import Gauge

from arena_client.limits import MIB
from arena_common.net.roles import callers
from arena_common.net.rpc import Code, Context, Refusal, grpc_server, invalid
from arena_common.settings import Settings
from arena_proto.v1 import sandboxd_pb2 as pb
from arena_proto.v1 import sandboxd_pb2_grpc
from arena_sandboxd import speed
from arena_sandboxd.backends.choice import choose_backend, sweep_orphans
from arena_sandboxd.cores import CorePool
from arena_sandboxd.folders import work_folder
from arena_sandboxd.relay import Relay, open_relay
from arena_sandboxd.run import SandboxRun
from arena_sandboxd.sandbox import Backend
from arena_sandboxd.usable_cores import own_cores

_free_cores = Gauge("arena_cores_free", "Cores that nobody holds")
_waiting_claims = Gauge("arena_core_requests_waiting", "Requests that wait for cores")


@asynccontextmanager
async def serve(settings: Settings) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        pool = CorePool(stack.enter_context(own_cores(settings)))
        _free_cores.set_function(lambda: len(pool.free))
        _waiting_claims.set_function(lambda: len(pool.waiting))
        work = stack.enter_context(work_folder(settings.run_dir))
        await sweep_orphans(settings.arena_id)
        backend, runtime = await stack.enter_async_context(choose_backend(settings, work, pool.cores))
        runtime.league_memory_mib = settings.league_memory_mib or psutil.virtual_memory().total // MIB // 2
        relay = await stack.enter_async_context(open_relay(settings))
        servicer = Sandboxd(backend, runtime, pool, work, relay)
        announce_stop = await stack.enter_async_context(grpc_server(settings, "sandboxd", servicer))
        stack.push_async_callback(servicer.close)
        stack.push_async_callback(announce_stop)
        yield


class Sandboxd(sandboxd_pb2_grpc.SandboxdServicer):
    def __init__(
        self, backend: Backend, runtime: pb.Runtime, pool: CorePool, work: Path, relay: Relay | None
    ) -> None:
        self._backend = backend
        self._runtime = runtime
        self._pool = pool
        self._work = work
        self._relay = relay
        self._runs: set[SandboxRun] = set()
        self._closing = asyncio.Event()

    async def close(self) -> None:
        """End every stream with an error, and wait until the last sandbox is removed."""
        self._closing.set()
        for run in self._runs:
            run.abandon()
        if self._runs:
            await asyncio.wait([run.task for run in self._runs])

    @callers("worker", "scheduler", "admin", "gateway")
    async def Describe(self, request: pb.DescribeRequest, context: Context) -> pb.Runtime:
        return self._runtime

    @callers("worker")
    async def Measure(self, request: pb.MeasureRequest, context: Context) -> pb.Measurement:
        busy = len(self._pool.cores) - len(self._pool.free)
        return pb.Measurement(machine=speed.machine_id(), speed=await speed.measure(), busy_cores=busy)

    @callers("worker")
    async def HoldCores(self, request: pb.CoreRequest, context: Context) -> AsyncIterator[pb.CoreEvent]:
        if not request.count:
            raise invalid("Ask for one core or more.")
        slow_seconds = request.slow_seconds if request.HasField("slow_seconds") else None
        with self._pool.claim(
            request.count, urgent=request.urgent, league=request.league, slow_seconds=slow_seconds
        ) as claim:
            await claim.granted.wait()
            self._refuse_if_closing()
            yield pb.CoreEvent(granted=pb.CoreEvent.Granted(cores=claim.cores))
            await claim.wanted.wait()
            yield pb.CoreEvent(wanted=pb.CoreEvent.Wanted())
            await self._closing.wait()
            self._refuse_if_closing()

    @callers("worker")
    async def MarkSlow(self, request: pb.MarkSlowRequest, context: Context) -> pb.MarkSlowReply:
        self._pool.mark_slow(request.core)
        return pb.MarkSlowReply()

    @callers("worker")
    async def Run(
        self, request_iterator: AsyncIterator[pb.SandboxCommand], context: Context
    ) -> AsyncIterator[pb.SandboxEvent]:
        commands = aiter(request_iterator)
        code, plan = await _receive_code(commands)
        self._refuse_if_closing()
        run = SandboxRun(self._backend, self._work, self._pool.cores, code, plan, commands, self._relay)
        self._runs.add(run)
        run.task.add_done_callback(lambda _: self._runs.remove(run))
        try:
            event = pb.SandboxEvent()
            while not event.HasField("exit"):
                event = await run.next_event()
                yield event
        finally:
            run.abandon()

    def _refuse_if_closing(self) -> None:
        if self._closing.is_set():
            raise Refusal(Code.UNAVAILABLE, "sandboxd is stopping; try again later.")


async def _receive_code(commands: AsyncIterator[pb.SandboxCommand]) -> tuple[bytes, pb.SandboxCommand.Start]:
    pieces: list[bytes] = []
    async for command in commands:
        if command.HasField("start"):
            return b"".join(pieces), command.start
        if not command.HasField("code"):
            break
        pieces.append(command.code)
    raise invalid("Send the code and then `start`, before anything else.")
