"""A large class, stored directly, since uploads and rounds of this size would take hours."""

from arena_client.limits import Limits
from arena_client.screen.bundle import pack
from arena_common.database import transaction
from arena_proto.v1.scheduler_pb2 import RerunRequest, StartLeagueRequest
from arena_scheduler.kinds.league import LEAGUE
from arena_scheduler.kinds.playoff import PLAYOFF
from arena_scheduler.matches import store
from arena_scheduler.results.actions import pack_actions
from arena_scheduler.results.store import store_standings
from tests.support.agents import FIRST
from tests.support.data import edits, stored

_ACCOUNTS = """
INSERT INTO registry.accounts (handle, status, staff) SELECT unnest($1::text[]), $2, false
"""
_UPLOADS = """
WITH added AS (
    INSERT INTO registry.submissions (handle, filename, entry, findings, has_warnings, status, smoke, active)
    SELECT handle, 'agent.py', 'agent.py', '[]', false, 'passed', '{"passed": true}', $4 AND number = $3
    FROM unnest($1::text[]) AS handle, generate_series(1, $3) AS number ORDER BY number
    RETURNING id, handle
)
INSERT INTO registry.bundles SELECT id, zip
FROM added JOIN unnest($1::text[], $2::bytea[]) AS code (handle, zip) USING (handle)
"""
_TRIALS = """
INSERT INTO scheduler.trials (played_in, handle, curve, moves, illegal, play_seconds, clock_seconds,
                              cpu_seconds, peak_memory_bytes)
SELECT heats.id, handle, (
    SELECT json_agg(json_build_object('games', games, 'wins', wins, 'draws', 0, 'losses', 20 - wins))
    FROM (SELECT games, abs(hashtext(handle || heats.id || games) % 21) AS wins
          FROM unnest(ARRAY[0, 100, 500, 1000, 2000]) AS games) AS checkpoints
), 120000, '{}', 2, 1, 2, 40000000
FROM scheduler.heats JOIN scheduler.entrants USING (round_id) WHERE round_id = $1
"""
_GAMES = """
INSERT INTO scheduler.pairings (played_in, first_player, second_player,
    actions_1, black_discs_1, white_discs_1, winner_1, ending_1, black_seconds_1, white_seconds_1,
    actions_2, black_discs_2, white_discs_2, winner_2, ending_2, black_seconds_2, white_seconds_2)
WITH sides AS MATERIALIZED (
    SELECT handle, scheduler.player_id(handle) AS id FROM scheduler.entrants WHERE round_id = $1
)
SELECT heats.id, one.id, other.id, $2, 2, 2, floor(3 * random()) - 1, 'out_of_time', 0, 0,
                                   $2, 2, 2, floor(3 * random()) - 1, 'out_of_time', 0, 0
FROM scheduler.heats, sides AS one, sides AS other
WHERE round_id = $1 AND one.handle < other.handle ORDER BY heats.id, one.handle, other.handle
"""
_FINISH = """
WITH ended AS (UPDATE scheduler.heats SET status = 'done' WHERE round_id = $1)
UPDATE scheduler.rounds SET status = 'finished', finished_at = now(), published_at = now() WHERE id = $1
"""


async def add_accounts(arena, handles, status="approved"):
    await arena.sql(_ACCOUNTS, handles, status)


async def add_uploads(arena, handles, each=1, *, active=True, source_of=lambda handle: FIRST):
    """They have all passed. With `active`, each student's last one is."""
    bundles = [pack({"agent.py": source_of(handle).encode()}) for handle in handles]
    await arena.sql(_UPLOADS, handles, bundles, each, active)


async def add_league(arena):
    """A published round of everyone who can enter, in an arena with no worker. It has no standings yet."""
    league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor=arena.staff.actor, tier="ladder"))
    await arena.sql(_TRIALS, league.id)
    await arena.sql(_GAMES, league.id, pack_actions(()))
    await arena.sql(_FINISH, league.id)
    await arena.sql("ANALYZE")
    return league.id


async def add_standings(arena, round_id):
    async with transaction(await arena.scheduler_pool()) as connection:
        await store_standings(connection, round_id, LEAGUE.pairings)


async def add_playoff(arena, handles, environment_ids):
    """Of two students, with two games in each environment. It is cancelled before any is played."""
    uploads = await stored.uploads(arena)
    entrants = {each.handle: each.id for each in uploads if each.active and each.handle in handles}
    terms = store.Terms(PLAYOFF, entrants, environment_ids, "1/1")
    async with transaction(await arena.scheduler_pool()) as connection:
        match_id = await store.start_match(connection, "operator", terms, Limits())
    await arena.staff.rounds.CancelRound(arena.staff.round_request(match_id))
    return match_id


async def add_reruns(arena, round_id, handles):
    """Each is given a fault, whose re-run is then cancelled."""
    heat = await stored.first_heat_id(arena, round_id)
    for handle in handles:
        await edits.add_league_fault(arena, heat, handle)
        request = RerunRequest(actor="operator", id=round_id, entrant=handle, reason="why")
        rerun = await arena.staff.rounds.Rerun(request)
        await arena.staff.rounds.CancelRound(arena.staff.round_request(rerun.id))
