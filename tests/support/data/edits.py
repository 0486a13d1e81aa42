"""Changes that the API does not allow, such as making time pass."""

import json

from arena_client.screen.bundle import pack


async def age_uploads(arena, by, submission_id=None):
    """All of them, unless one is named."""
    query = "UPDATE registry.submissions SET created_at = created_at - $1::interval"
    await arena.sql(f"{query} WHERE id = coalesce($2, id)", by, submission_id)


async def age_rounds(arena, by, round_id=None):
    """All of them, unless one is named."""
    query = "UPDATE scheduler.rounds SET created_at = created_at - $1::interval WHERE id = coalesce($2, id)"
    await arena.sql(query, by, round_id)


async def expire_credentials(arena, handle, kind=None):
    query = "UPDATE registry.credentials SET expires_at = now()"
    await arena.sql(f"{query} WHERE handle = $1 AND kind = coalesce($2, kind)", handle, kind)


async def replace_files(arena, submission_id, sources):
    """`sources` are by path. Screening them would start an interpreter."""
    bundle = pack({path: source.encode() for path, source in sources.items()})
    await arena.sql("UPDATE registry.bundles SET zip = $2 WHERE submission_id = $1", submission_id, bundle)


async def forget_roster(arena):
    """With the links that staff made, which outlast an import."""
    await arena.sql("DELETE FROM registry.roster")
    await arena.sql("DELETE FROM registry.link_decisions")


async def forget_terms(arena):
    """All that staff have set, with every deadline."""
    await arena.sql("DELETE FROM registry.terms")
    await arena.sql("DELETE FROM registry.extensions")
    await arena.sql("DELETE FROM registry.section_deadlines")


async def change_limits(arena, round_id, **limits):
    query = "UPDATE scheduler.rounds SET limits = limits::jsonb || $2 WHERE id = $1"
    await arena.sql(query, round_id, json.dumps(limits))


async def hide_environments(arena, round_id):
    """The round now seems to have been played on boards that are not public."""
    query = "UPDATE scheduler.heats SET environment_id = 'final-' || position WHERE round_id = $1"
    await arena.sql(query, round_id)


async def add_league_fault(arena, heat_id, handle):
    """A crash that came after the trial."""
    query = "UPDATE scheduler.trials SET league_fault = 'crash' WHERE heat_id = $1 AND handle = $2"
    await arena.sql(query, heat_id, handle)
