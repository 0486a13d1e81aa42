"""The tiers. Each is drawn once and stored, and never derived again."""

import asyncio
import dataclasses
import secrets
from collections.abc import Iterable

from arena_client.boards.draw import SECRET_BYTES, TIER_SIZE, draw_tier
from arena_client.boards.presets import PRESETS
from arena_client.environment import Environment
from arena_common.database import Connection, Pool, load_queries, transaction
from arena_common.net.messages import from_message, to_dict
from arena_common.net.rpc import invalid
from arena_proto.v1 import game_pb2, sandboxd_pb2
from arena_scheduler.tiers import staff_tiers

PUBLIC_TIERS = ("practice", "ladder")
HIDDEN = "hidden"  # every set that was drawn for one dry run or match

sql = load_queries(__file__)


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
            raise invalid(f"No public environment or tier is called {name[:50]!r}; /envs lists them all.")
        chosen |= {each.id: each for each in meant}
    return list(chosen.values())


async def record_runtime(pool: Pool, runtime: sandboxd_pb2.Runtime) -> None:
    await sql.record_runtime(pool, description=to_dict(runtime))
