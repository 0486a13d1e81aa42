"""The environments that staff choose for a playoff or a challenge."""

from collections.abc import Sequence
from dataclasses import replace

from arena_client.boards.objectives import Objective
from arena_client.environment import Environment
from arena_common.database import Connection, Pool
from arena_common.net.messages import from_message
from arena_common.net.rpc import invalid
from arena_proto.v1.matches_pb2 import EnvironmentChoice
from arena_scheduler.matches import store
from arena_scheduler.tiers import staff_tiers
from arena_scheduler.tiers import store as tiers


async def secret_ones(pool: Pool, choice: EnvironmentChoice, limit: int) -> list[Environment]:
    """Empty if staff named public environments. Drawing is slow, so call this before the transaction."""
    if sum(map(bool, (choice.names, choice.draw, choice.own))) != 1:
        raise invalid("Choose the environments with exactly one of --env, --draw and --env-dir.")
    _check_count(choice.draw or len(choice.own), limit)
    if choice.own:
        name = tiers.hidden_name()  # the id that its author gave it may hint at K
        own = staff_tiers.checked("own", choice.own)
        return [replace(each, id=f"{name}-{number:02}") for number, each in enumerate(own)]
    return await tiers.draw_hidden(pool, choice.draw) if choice.draw else []


async def settle(
    connection: Connection, choice: EnvironmentChoice, secret: Sequence[Environment], limit: int
) -> list[str]:
    """Stores the secret environments, or looks up the public ones, and returns their ids."""
    await tiers.store_tier(connection, tiers.HIDDEN, secret)
    ids = [each.id for each in secret] or [each.id for each in await tiers.named(connection, choice.names)]
    if not ids:
        raise invalid("--env names nothing; give an environment's id, a preset's number or a tier.")
    _check_count(len(ids), limit)
    return ids


async def check_k_is_secret(connection: Connection, secret: Sequence[Environment]) -> None:
    if not secret:
        raise invalid(
            "Anyone can read these environments' K on /envs; add --tell-k, or use --draw or --env-dir."
        )
    names = (*await tiers.playable(connection), "final")
    public = [
        from_message(Environment, each) for name in names for each in await tiers.read_tier(connection, name)
    ]
    shown = [Environment(**row["definition"]) async for row in store.sql.shown_environments(connection)]
    for environment in secret:
        objective = Objective.of(environment)
        if (environment.board, objective) in ((each.board, Objective.of(each)) for each in shown):
            raise invalid("The same board and K were shown in an earlier match; change one, or add --tell-k.")
        twins = [each for each in public if each.board == environment.board]
        if set(map(Objective.of, twins)) == {objective}:
            raise invalid(f"{twins[0].id} on /envs has the same board and K; change one, or add --tell-k.")


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise invalid(f"This match takes {limit} environments at most, not {count}; choose fewer.")
