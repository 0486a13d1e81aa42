"""Reads what the API does not give, or gives too dearly to poll. Without a `round_id`, of every round."""

from collections import namedtuple

from tests.support.arena import eventually

Round = namedtuple("Round", "id tier status live mover_key limits")
Heat = namedtuple("Heat", "id position environment status attempt errors lost_attempts last_error")
Trial = namedtuple(
    "Trial", "heat_id handle curve fault league_fault illegal play_seconds clock_seconds peak_memory_bytes"
)
Game = namedtuple("Game", "id position black white checkpoint actions black_discs white_discs")
Environment = namedtuple("Environment", "tier board")
Upload = namedtuple("Upload", "id handle status active smoke_attempt smoke_errors has_files")
Credential = namedtuple("Credential", "id kind lifetime")


async def rounds(arena):
    """By id."""
    query = "SELECT id, tier, status, live, mover_key, limits::text FROM scheduler.rounds ORDER BY id"
    return {row[0]: Round(*row) for row in await arena.sql(query)}


async def live_rounds(arena):
    return [each.id for each in (await rounds(arena)).values() if each.live]


async def entrants(arena, round_id):
    """Their uploads' ids, by handle."""
    query = "SELECT handle, submission_id FROM scheduler.entrants WHERE round_id = $1"
    return dict(await arena.sql(query, round_id))


async def heats(arena, round_id=None, *, status=None):
    query = """
        SELECT id, position, environment_id, status, attempt, errors, lost_attempts, last_error
        FROM scheduler.heats WHERE round_id = coalesce($1, round_id) AND status = coalesce($2, status)
        ORDER BY round_id, position"""
    return [Heat(*row) for row in await arena.sql(query, round_id, status)]


async def heat_ids(arena, round_id):
    return [heat.id for heat in await heats(arena, round_id)]


async def first_heat_id(arena, round_id):
    return (await heat_ids(arena, round_id))[0]


async def until_a_heat_is(arena, round_id, status):
    await eventually(lambda: heats(arena, round_id, status=status))


async def trials(arena, round_id=None):
    """`curve` and `illegal` are JSON."""
    query = """
        SELECT heat_id, handle, curve, fault, league_fault, illegal,
               play_seconds, clock_seconds, peak_memory_bytes
        FROM scheduler.trials JOIN scheduler.heats ON heats.id = heat_id
        WHERE round_id = coalesce($1, round_id) ORDER BY round_id, position, handle"""
    return [Trial(*row) for row in await arena.sql(query, round_id)]


async def games(arena, round_id):
    """Heat by heat. A league game has no checkpoint."""
    query = """
        SELECT games.id, position, black, white, checkpoint, actions, black_discs, white_discs
        FROM scheduler.games JOIN scheduler.heats ON heats.id = heat_id
        WHERE round_id = $1 ORDER BY position, games.id"""
    return [Game(*row) for row in await arena.sql(query, round_id)]


async def last_game_id(arena):
    [(game,)] = await arena.sql("SELECT max(id) FROM scheduler.games")
    return game


async def environments(arena):
    query = "SELECT tier, definition ->> 'board' FROM scheduler.environments"
    return [Environment(*row) for row in await arena.sql(query)]


async def uploads(arena):
    """Oldest first."""
    query = """
        SELECT id, handle, status, active, smoke_attempt, smoke_errors, submission_id IS NOT NULL
        FROM registry.submissions LEFT JOIN registry.bundles ON submission_id = id ORDER BY id"""
    return [Upload(*row) for row in await arena.sql(query)]


async def until_an_upload(arena, submission_id, condition):
    async def holds():
        return any(each.id == submission_id and condition(each) for each in await uploads(arena))

    await eventually(holds)


async def credentials(arena, handle):
    query = "SELECT id, kind, expires_at - created_at FROM registry.credentials WHERE handle = $1"
    return [Credential(*row) for row in await arena.sql(query, handle)]


async def credentials_and_audit_log(arena):
    """As text, to look for secrets in."""
    query = "SELECT credentials::text FROM registry.credentials UNION SELECT audit_log::text FROM audit_log"
    return str(await arena.sql(query))
