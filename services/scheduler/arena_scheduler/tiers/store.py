"""The tiers. Each is drawn once and stored, and never derived again."""

import asyncio
import dataclasses
import secrets
from collections.abc import Iterable

from arena_client.boards.draw import SECRET_BYTES, TIER_SIZE, draw_tier
from arena_client.boards.objectives import PAPER, suite_of
from arena_client.boards.presets import PRESETS
from arena_client.environment import Environment
from arena_common.database import Connection, Pool, load_queries, transaction
from arena_common.errors import ArenaError
from arena_common.net.messages import from_message, to_dict
from arena_common.net.rpc import invalid
from arena_proto.v1 import game_pb2, sandboxd_pb2
from arena_scheduler.tiers import staff_tiers

PUBLIC_TIERS = ("practice", "ladder")
HIDDEN = "hidden"  # every set that was drawn for one dry run or match

sql = load_queries(__file__)


async def create_public_tiers(pool: Pool, *, variants: bool, suite: str | None = None) -> None:
    """Redraws a ladder that is not from `suite`, unless something already uses it."""
    async with transaction(pool) as connection:
        await sql.lock_environments(connection)
        if not await read_tier(connection, "ladder"):
            await store_tier(connection, "practice", PRESETS)
        elif suite in (None, drawn_from := await ladder_suite(connection)):
            return
        elif use := await _use_of_ladder(connection):
            raise ArenaError(
                f"ladder_suite is {suite}, but the ladder is from the {drawn_from} suite, and {use} "
                "depends on it. Remove that setting, or begin a new arena with it by `arena next-term`."
            )
        await sql.remove_tier(connection, tier="ladder")
        secret, taken = secrets.token_bytes(SECRET_BYTES), await _taken(connection)
        ladder = await asyncio.to_thread(
            draw_tier, secret, "ladder", taken, variants=variants, suite=suite or PAPER
        )
        await store_tier(connection, "ladder", ladder)


async def ladder_suite(database: Pool | Connection) -> str:
    return suite_of(from_message(Environment, each) for each in await read_tier(database, "ladder"))


async def _use_of_ladder(connection: Connection) -> str | None:
    """What prevents redrawing the ladder, as a noun phrase for the error message."""
    tier = "ladder"
    if await sql.is_final_drawn(connection):  # or students would practise one suite and be graded on another
        return "the sealed final"
    if round_id := await sql.first_round_on(connection, tier=tier):
        return f"round {round_id}"
    if await sql.is_in_gauntlet(connection, tier=tier):
        return "the gauntlet"
    opponent = await sql.first_opponent_on(connection, tier=tier)
    return f"opponent {opponent}" if opponent else None


def hidden_name() -> str:
    return f"hidden-{secrets.token_hex(3)}"


async def draw_hidden(pool: Pool, size: int = TIER_SIZE) -> list[Environment]:
    """A throwaway set for one dry run or match. It has the ladder's suite, and its kind of rules."""
    ladder = await read_tier(pool, "ladder")
    variants = any(each.capture_through_obstacles or each.turn_rule != "default" for each in ladder)
    taken, suite = await _taken(pool), await ladder_suite(pool)
    return await asyncio.to_thread(
        draw_tier,
        secrets.token_bytes(SECRET_BYTES),
        hidden_name(),
        taken,
        size=size,
        variants=variants,
        suite=suite,
    )


async def _taken(database: Pool | Connection) -> list[Environment]:
    return [from_message(Environment, each) for each in await read_all(database)]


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


async def read_all(database: Pool | Connection) -> list[game_pb2.Environment]:
    """Includes hidden environments, so use it only to keep a new draw from repeating a board."""
    return [game_pb2.Environment(**row["definition"]) async for row in sql.all_environments(database)]


async def staff_made(database: Pool | Connection) -> list[str]:
    return [name for name in await sql.names(database) if name not in staff_tiers.RESERVED]


async def playable(database: Pool | Connection) -> tuple[str, ...]:
    """The tiers that anyone may see, and that any number of rounds may play."""
    return (*PUBLIC_TIERS, *await staff_made(database))


async def named(connection: Connection, names: Iterable[str]) -> list[game_pb2.Environment]:
    """Resolves what staff typed: public environments' ids, presets' numbers, or whole tiers."""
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
