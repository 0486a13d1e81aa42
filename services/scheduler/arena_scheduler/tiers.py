"""The three tiers. Each is drawn once and stored, and never derived again."""

import asyncio
import dataclasses
import secrets
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from arena_client.draw import SECRET_BYTES, draw_tier
from arena_client.presets import PRESETS
from arena_common.database import Pool, audit, load_queries, transaction
from arena_common.messages import to_dict
from arena_common.rpc import Code, Context, Refusal, callers
from arena_proto.v1 import envd_pb2, game_pb2, sandboxd_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler.peers import Peers

PUBLIC_TIERS = ("practice", "ladder")
DRAW_SECONDS = 120

sql = load_queries(Path(__file__).with_suffix(".sql"))


async def create_public_tiers(pool: Pool, *, variants: bool) -> None:
    async with transaction(pool) as connection:
        await sql.lock_environments(connection)
        if [row async for row in sql.tier(connection, tier="ladder")]:
            return
        ladder = await asyncio.to_thread(
            draw_tier, secrets.token_bytes(SECRET_BYTES), "ladder", variants=variants
        )
        rows = [
            {
                "id": environment.id,
                "tier": tier,
                "position": position,
                "definition": dataclasses.asdict(environment),
            }
            for tier, environments in (("practice", PRESETS), ("ladder", tuple(ladder)))
            for position, environment in enumerate(environments)
        ]
        await sql.add_environments(connection, rows)


async def record_runtime(pool: Pool, runtime: sandboxd_pb2.Runtime) -> None:
    await sql.record_runtime(pool, description=to_dict(runtime))


class Tiers(scheduler_pb2_grpc.TiersServicer):
    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers

    @callers("gateway", "admin")
    async def ListPublicTiers(self, request: Empty, context: Context) -> pb.PublicTiers:
        return pb.PublicTiers(practice=await self._tier("practice"), ladder=await self._tier("ladder"))

    @callers("admin")
    async def DrawFinal(self, request: pb.DrawFinalRequest, context: Context) -> pb.FinalTier:
        actor = await self._peers.staff_handle(request.actor)
        if await sql.final_tier(self._pool) is None:
            sealing = envd_pb2.SealFinalRequest(taken=await self._tier("ladder"), variants=request.variants)
            tier = await self._peers.envd.SealFinal(sealing, timeout=DRAW_SECONDS)
            async with transaction(self._pool) as connection:
                if await sql.add_final_tier(connection, digest=tier.digest, environments=tier.environments):
                    await audit(connection, actor, "tier.draw_final", digest=tier.digest)
        return pb.FinalTier(**await sql.final_tier(self._pool))

    @callers("gateway")
    async def GetRuntime(self, request: Empty, context: Context) -> sandboxd_pb2.Runtime:
        if description := await sql.runtime(self._pool):
            return sandboxd_pb2.Runtime(**description)
        raise Refusal(Code.NOT_FOUND, "No worker has started yet.")

    async def _tier(self, tier: str) -> list[game_pb2.Environment]:
        return [game_pb2.Environment(**row["definition"]) async for row in sql.tier(self._pool, tier=tier)]
