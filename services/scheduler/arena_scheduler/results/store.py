"""Reads a round's stored results."""

import itertools
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence

from arena_client.environment import Environment
from arena_client.play.trial import mean
from arena_client.scoring.standings import Entry, League, LeagueGame, forfeited_games
from arena_common.database import Connection, Pool, Row, load_queries
from arena_common.net.messages import from_dict
from arena_grading.play.pairings import Pair
from arena_grading.scoring.scores import TrialResult, score
from arena_proto.v1 import scheduler_pb2 as pb

# Who meets whom in a heat, given its id and its entrants.
Pairings = Callable[[Pool | Connection, int, Sequence[str]], Awaitable[list[Pair]]]

sql = load_queries(__file__)


async def read_score(pool: Pool, round_id: int) -> pb.Score:
    trials = sql.scored_trials(pool, round_id=round_id)
    return score(
        {Environment(**row["definition"]): from_dict(TrialResult, dict(row)) async for row in trials}
    )


async def read_saes(pool: Pool, round_ids: list[int]) -> dict[int, float]:
    saes = defaultdict(list)
    async for row in sql.trials_of_runs(pool, round_ids=round_ids):
        saes[row["round_id"]].append(from_dict(TrialResult, dict(row)).sae)
    return {round_id: mean(each) for round_id, each in saes.items()}


async def read_standings(database: Pool | Connection, round_id: int) -> list[pb.Standing]:
    return [pb.Standing(**row) async for row in sql.standings(database, round_id=round_id)]


async def read_standings_before_reruns(pool: Pool, round_id: int) -> dict[int, pb.Standing]:
    """By re-run, where its entrant stood."""
    rows = [dict(row) async for row in sql.standings_before_reruns(pool, round_id=round_id)]
    return {row.pop("rerun_id"): pb.Standing(**row) for row in rows}


async def store_standings(connection: Connection, round_id: int, pairings: Pairings) -> None:
    """Everything that the leaderboard shows is worked out here, and not when it is read."""
    league = League()
    await sql.forget_standings(connection, round_id=round_id)
    out = set(await sql.struck_out(connection, round_id=round_id))
    for heat_id in await sql.heat_ids(connection, round_id=round_id):
        trials = sql.heat_trials(connection, heat_id=heat_id)
        entries = [_entry(row) async for row in trials if row["handle"] not in out]
        pairs = await pairings(connection, heat_id, [entry.handle for entry in entries])
        records = league.add_heat(entries, await _league_games(connection, heat_id, entries), pairs)
        heat_results = [
            {"heat_id": heat_id, "handle": entry.handle, "sae": entry.sae, **records[entry.handle]._asdict()}
            for entry in entries
        ]
        await sql.add_heat_results(connection, heat_results)
    await sql.add_standings(connection, [{"round_id": round_id, **vars(row)} for row in league.standings()])


async def _league_games(connection: Connection, heat_id: int, entries: list[Entry]) -> Iterable[LeagueGame]:
    """A heat of 300 has 90,000, so they come as arrays, and are made one at a time."""
    handles = [entry.handle for entry in entries]
    forfeits = sql.forfeits(connection, heat_id=heat_id, handles=handles)
    unplayed = [game async for pair in forfeits for game in forfeited_games(*pair)]
    row = await sql.league_games(connection, heat_id=heat_id, handles=handles)
    if row is None:
        return unplayed
    blacks, whites, *columns = row
    sides = ([handles[place - 1] for place in places] for places in (blacks, whites))
    return itertools.chain(map(LeagueGame._make, zip(*sides, *columns, strict=True)), unplayed)


def _entry(row: Row) -> Entry:
    return from_dict(TrialResult, dict(row)).entry(row["handle"], row["league_fault"])
