"""A worker's heartbeat in the list of workers, and the jobs that it must leave to other workers."""

import asyncio
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

import grpc

from arena_common.database import OUTAGES, Pool
from arena_common.net.messages import to_dict
from arena_proto.v1 import sandboxd_pb2, sandboxd_pb2_grpc
from arena_scheduler.fleet import speeds
from arena_scheduler.fleet.workers import sql
from arena_scheduler.rounds import runtimes
from arena_scheduler.worker.neighbours import CHECK_SECONDS, Neighbours

LONGEST_PAUSE = timedelta(seconds=5)
LEAVE_SECONDS = 2


class Membership:
    def __init__(
        self, pool: Pool, name: str, sandboxd: grpc.aio.Channel, neighbours: Neighbours, lease: timedelta
    ) -> None:
        self._pool = pool
        self._id, self._name = uuid.uuid4(), name
        self._sandboxd = sandboxd_pb2_grpc.SandboxdStub(sandboxd)
        self._neighbours = neighbours
        self._lease = lease
        self._runtime = sandboxd_pb2.Runtime()
        self.machine = ""
        self.may_smoke_test = True

    async def join(self) -> None:
        """Fails if sandboxd is down."""
        await self._beat(await self._measure(), jobs=0)

    async def keep_up(self, jobs: Callable[[], int]) -> None:
        try:
            while True:
                await asyncio.sleep(min(self._lease / 4, LONGEST_PAUSE).total_seconds())
                with suppress(*OUTAGES):
                    busy_cores = 0
                    with suppress(grpc.aio.AioRpcError):  # the heartbeat reports that sandboxd is down
                        busy_cores = await self._measure()
                    await self._beat(busy_cores, jobs())
        finally:
            with suppress(*OUTAGES):
                await asyncio.wait_for(sql.leave(self._pool, id=self._id), LEAVE_SECONDS)

    async def heats_for_others(self) -> list[int]:
        """Heats to skip. Taking and requeueing them would starve the worker that can play them."""
        return [
            *await speeds.heats_for_others(self._pool, self.machine),
            *await runtimes.heats_for_others(self._pool, self._runtime),
        ]

    async def _measure(self) -> int:
        """Refreshes the runtime and the machine's speed, and returns the number of busy cores."""
        self._runtime = await self._sandboxd.Describe(sandboxd_pb2.DescribeRequest(), timeout=CHECK_SECONDS)
        found = await self._sandboxd.Measure(sandboxd_pb2.MeasureRequest(), timeout=CHECK_SECONDS)
        await sql.note_machine(self._pool, machine=found.machine, name=self._name, speed=found.speed)
        self.machine = found.machine
        return found.busy_cores

    async def _beat(self, busy_cores: int, jobs: int) -> None:
        await sql.beat(
            self._pool,
            id=self._id,
            name=self._name,
            machine=self.machine,
            runtime=to_dict(self._runtime),
            busy_cores=busy_cores,
            jobs=jobs,
            lacks=await self._neighbours.one_that_is_gone(),
            lease=self._lease,
        )
        await sql.forget_silent(self._pool, name=self._name)
        self.may_smoke_test = await speeds.may_smoke_test(self._pool, self.machine)
