"""The tiers. Each is drawn once and stored, and never derived again."""

import asyncio
import dataclasses
import secrets
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from arena_client.draw import SECRET_BYTES, TIER_SIZE, draw_tier
from arena_client.environment import Environment
from arena_client.presets import PRESETS
from arena_common.database import Connection, Pool, audit, load_queries, transaction
from arena_common.messages import from_message, to_dict
from arena_common.rpc import Code, Context, Refusal, callers
from arena_proto.v1 import game_pb2, sandboxd_pb2, scheduler_pb2_grpc
from arena_proto.v1 import scheduler_pb2 as pb
from arena_scheduler import staff_tiers
from arena_scheduler.peers import Peers

PUBLIC_TIERS = ("practice", "ladder")

sql = load_queries(Path(__file__).with_suffix(".sql"))


async def create_public_tiers(pool: Pool, *, variants: bool) -> None:
    async with transaction(pool) as connection:
        await sql.lock_environments(connection)
        if await read_tier(connection, "ladder"):
            return
        ladder = await asyncio.to_thread(
            draw_tier, secrets.token_bytes(SECRET_BYTES), "ladder", variants=variants
        )
        await store_tier(connection, "practice", PRESETS)
        await store_tier(connection, "ladder", ladder)


def hidden_name() -> str:
    return f"hidden-{secrets.token_hex(3)}"


async def draw_hidden(pool: Pool, size: int = TIER_SIZE) -> list[Environment]:
    """A throwaway set for one dry run or match. It has the non-standard rules if the ladder does."""
    ladder = await read_tier(pool, "ladder")
    variants = any(each.capture_through_obstacles or each.turn_rule != "default" for each in ladder)
    taken = [from_message(Environment, each) for each in await read_all(pool)]
    return await asyncio.to_thread(
        draw_tier, secrets.token_bytes(SECRET_BYTES), hidden_name(), taken, size=size, variants=variants
    )


async def store_tier(connection: Connection, tier: str, environments: Iterable[Environment]) -> None:
    rows = [
        {
            "id": environment.id,
            "tier": tier,
            "position": position,
            "definition": dataclasses.asdict(environment),
        }
        for position, environment in enumerate(environments)
    ]
    await sql.add_environments(connection, rows)


async def read_tier(database: Pool | Connection, tier: str) -> list[game_pb2.Environment]:
    return [game_pb2.Environment(**row["definition"]) async for row in sql.tier(database, tier=tier)]


async def read_all(pool: Pool) -> list[game_pb2.Environment]:
    """Hidden ones too, so this is only for keeping a new draw off their boards."""
    return [game_pb2.Environment(**row["definition"]) async for row in sql.all_environments(pool)]


async def staff_made(database: Pool | Connection) -> list[str]:
    return [name for name in await sql.names(database) if name not in staff_tiers.RESERVED]


async def playable(database: Pool | Connection) -> tuple[str, ...]:
    """The tiers that anyone may see, and that any number of rounds may play."""
    return (*PUBLIC_TIERS, *await staff_made(database))


async def named(connection: Connection, names: Iterable[str]) -> list[game_pb2.Environment]:
    """What staff mean by these: public environments' ids, presets' numbers, or whole tiers."""
    meanings = {name: await read_tier(connection, name) for name in await playable(connection)}
    by_id = {each.id.lower(): [each] for tier in meanings.values() for each in tier}
    chosen: dict[str, game_pb2.Environment] = {}
    for name in (word for typed in names for word in typed.lower().replace(",", " ").split()):
        meant = meanings.get(name) or by_id.get(name) or by_id.get(f"preset-{name}")
        if not meant:
            raise Refusal(
                Code.INVALID_ARGUMENT,
                f"No public environment or tier is called {name[:50]!r}; /envs lists them all.",
            )
        chosen |= {each.id: each for each in meant}
    return list(chosen.values())


async def record_runtime(pool: Pool, runtime: sandboxd_pb2.Runtime) -> None:
    await sql.record_runtime(pool, description=to_dict(runtime))


class Tiers(scheduler_pb2_grpc.TiersServicer):
    def __init__(self, pool: Pool, peers: Peers) -> None:
        self._pool = pool
        self._peers = peers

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

    @callers("admin")
    async def AddTier(self, request: pb.TierRequest, context: Context) -> pb.StaffTier:
        actor, name = await self._peers.staff_handle(request.actor), request.name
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

    @callers("admin")
    async def RemoveTier(self, request: pb.TierRequest, context: Context) -> pb.StaffTier:
        actor, name = await self._peers.staff_handle(request.actor), request.name
        async with transaction(self._pool) as connection:
            await sql.lock_environments(connection)
            if name not in await staff_made(connection):
                raise Refusal(
                    Code.NOT_FOUND, f"Staff made no tier {name[:50]!r}; see `arena admin tiers list`."
                )
            if round_id := await sql.first_round_on(connection, tier=name):
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"Round {round_id} uses {name}, so it stays; add a new tier instead.",
                )
            if await sql.is_in_gauntlet(connection, tier=name):
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"The gauntlet uses {name}; run `arena admin gauntlet set` first.",
                )
            if opponent := await sql.first_opponent_on(connection, tier=name):
                raise Refusal(
                    Code.FAILED_PRECONDITION,
                    f"An opponent is open on {name}; run `arena admin opponents close {opponent}` first.",
                )
            removed = pb.StaffTier(name=name, environments=await read_tier(connection, name))
            await sql.remove_tier(connection, tier=name)
            await audit(connection, actor, "tier.remove", name=name)
        return removed

    @callers("gateway")
    async def GetRuntime(self, request: Empty, context: Context) -> sandboxd_pb2.Runtime:
        if description := await sql.runtime(self._pool):
            return sandboxd_pb2.Runtime(**description)
        raise Refusal(Code.NOT_FOUND, "No worker has started yet.")
