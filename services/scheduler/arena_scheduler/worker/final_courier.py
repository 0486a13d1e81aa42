"""Brings the final to a worker's envd, in an envelope that only an envd can open."""

import asyncio

import grpc

from arena_common.logs import log
from arena_grading.play.errors import Interrupted, describe
from arena_proto.v1 import envd_pb2, envd_pb2_grpc, final_pb2, final_pb2_grpc
from arena_scheduler.worker.outages import is_interruption


class FinalCourier:
    def __init__(self, worker_name: str, scheduler: grpc.aio.Channel, envd: grpc.aio.Channel) -> None:
        self._request = final_pb2.HandOverRequest(worker=worker_name)
        self._final = final_pb2_grpc.FinalStub(scheduler)
        self._envd = envd_pb2_grpc.EnvdStub(envd)
        self._one_at_a_time = asyncio.Lock()

    async def deliver(self, digest: str) -> None:
        """Does nothing if envd already has the final with this digest."""
        async with self._one_at_a_time:
            if not (await self._envd.HasFinal(envd_pb2.FinalDigest(digest=digest))).value:
                await self._envd.TakeFinal(await self._fetch())
                log.info("final_handed_over")

    async def _fetch(self) -> envd_pb2.Envelope:
        try:
            return await self._final.HandOverFinal(self._request)
        except grpc.aio.AioRpcError as error:
            if not is_interruption(error):
                raise
            raise Interrupted(
                f"The worker {self._request.worker} can't fetch the final; check its "
                f"ARENA_ADDRESSES__SCHEDULER, the scheduler and the main envd ({describe(error)})."
            ) from error
