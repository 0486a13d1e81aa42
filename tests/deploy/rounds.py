"""Rounds that must come out the same, whatever happens to the workers."""

import json

from tests.support.arena import shorten

HEATS = 4  # enough for two workers
LIMITS = """\
[limits]
budget = 4
# No clock may decide a game here, however busy the machine is.
act_soft_seconds = 60
call_hard_seconds = 120
start_seconds = 120
pairing_seconds = 120
"""


async def shorten_the_ladder_and_fix_its_key(main, heats=HEATS):
    await shorten(main, heats=heats)
    await main.sql(
        "CREATE FUNCTION scheduler.same_key() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "NEW.mover_key = decode(md5('the same key'), 'hex'); RETURN NEW; END $$"
    )
    await main.sql(
        "CREATE TRIGGER same_key BEFORE INSERT ON scheduler.rounds "
        "FOR EACH ROW WHEN (NEW.tier = 'ladder') EXECUTE FUNCTION scheduler.same_key()"
    )


async def outcome(main, round_id):
    """Everything of a round that no clock has a part in."""
    games = await main.sql(
        "SELECT position, black, white, checkpoint, number, actions, winner, ending FROM scheduler.games "
        "JOIN scheduler.heats ON heats.id = heat_id WHERE round_id = $1 ORDER BY 1, 2, 3, 4, 5",
        round_id,
    )
    standings = await main.sql(
        "SELECT to_jsonb(standings) - 'round_id' FROM scheduler.standings "
        "WHERE round_id = $1 ORDER BY handle",
        round_id,
    )
    return [json.loads(row) for (row,) in standings], games
