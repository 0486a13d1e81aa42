"""gRPC handlers for the public tiers, and for the runtime that the rules page shows."""

from collections import defaultdict

from google.protobuf.empty_pb2 import Empty

from arena_common.database import audit, transaction
from arena_common.net.roles import INSTRUCTOR, callers
from arena_common.net.rpc import Code, Context, Refusal, not_found, not_now
from arena_proto.v1 import sandboxd_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler.peers import Servicer
from arena_scheduler.tiers import staff_tiers
from arena_scheduler.tiers.store import PUBLIC_TIERS, read_tier, sql, staff_made, store_tier


class Tiers(scheduler_pb2_grpc.TiersServicer, Servicer):
    @callers("gateway", "admin")
    async def ListPublicTiers(self, request: Empty, context: Context) -> pb.PublicTiers:
        tiers = defaultdict(list)
        async for tier, definition in sql.all_but_hidden(self._pool):
            tiers[tier].append(definition)
        return pb.PublicTiers(
            **{tier: tiers[tier] for tier in (*PUBLIC_TIERS, "final")},
            staff_made=[
                pb.StaffTier(name=name, environments=environments)
                for name, environments in tiers.items()
                if name not in staff_tiers.RESERVED
            ],
        )

    @callers("admin", staff=INSTRUCTOR)
    async def AddTier(self, request: pb.TierRequest, context: Context) -> pb.StaffTier:
        actor, name = request.actor, request.name
        environments = staff_tiers.checked(name, request.environments)
        ids = [each.id for each in environments]
        async with transaction(self._pool) as connection:
            await sql.lock_environments(connection)
            if name in await staff_made(connection):
                raise Refusal(
                    Code.ALREADY_EXISTS, f"There is a tier {name}; remove it, or choose another name."
                )
            if taken := await sql.first_taken(connection, ids=ids):
                raise Refusal(
                    Code.ALREADY_EXISTS,
                    f'The tier {taken["tier"]} already has {taken["id"]}; leave it out, or change its "id".',
                )
            await store_tier(connection, name, environments)
            await audit(connection, actor, "tier.add", name=name, environments=ids)
            return pb.StaffTier(name=name, environments=await read_tier(connection, name))

    @callers("admin", staff=INSTRUCTOR)
    async def RemoveTier(self, request: pb.TierRequest, context: Context) -> pb.StaffTier:
        actor, name = request.actor, request.name
        async with transaction(self._pool) as connection:
            await sql.lock_environments(connection)
            if name not in await staff_made(connection):
                raise not_found(f"Staff made no tier {name[:50]!r}; see `arena admin tiers list`.")
            if round_id := await sql.first_round_on(connection, tier=name):
                raise not_now(f"Round {round_id} uses {name}, so it stays; add a new tier instead.")
            if await sql.is_in_gauntlet(connection, tier=name):
                raise not_now(f"The gauntlet uses {name}; run `arena admin gauntlet set` first.")
            if opponent := await sql.first_opponent_on(connection, tier=name):
                raise not_now(
                    f"An opponent is open on {name}; run `arena admin opponents close {opponent}` first."
                )
            removed = pb.StaffTier(name=name, environments=await read_tier(connection, name))
            await sql.remove_tier(connection, tier=name)
            await audit(connection, actor, "tier.remove", name=name)
        return removed

    @callers("gateway")
    async def GetRuntime(self, request: Empty, context: Context) -> sandboxd_pb2.Runtime:
        if description := await sql.runtime(self._pool):
            return sandboxd_pb2.Runtime(**description)
        raise not_found("No worker has started yet.")
