"""Reads the final's games for the pairs in which one entrant may have let the other win."""

import asyncio

import numpy as np

from arena_common.database import Connection, Pool, Row, load_queries
from arena_grading.scoring.surprises import Matrix, surprises
from arena_proto.v1.copying_pb2 import UnusualPair
from arena_scheduler.results import store as results

sql = load_queries(__file__)

# Caches the latest result by the standings' digest. A final of 300 entrants has 2.5 million games to read.
_latest: dict[bytes, list[UnusualPair]] = {}


async def read_unusual_pairs(database: Pool | Connection, final: Row) -> list[UnusualPair]:
    """Considers only entrants in the standings. Empty until the final has finished."""
    handles, digest = await sql.standings(database, round_id=final["id"])
    if final["status"] != "finished" or not handles:
        return []
    if digest not in _latest:
        # A fault forfeits its heat's games to all opponents alike, so it favours no friend and is left out.
        # A loss on time or by illegal moves is a loss like any other.
        sound = [row async for row in sql.unfaulted(database, round_id=final["id"])]
        heats = [await _points(database, row["heat_id"], handles, set(row["handles"])) for row in sound]
        found = await asyncio.to_thread(surprises, heats, len(handles))
        _latest.clear()
        _latest[digest] = [
            UnusualPair(**vars(each) | {"gainer": handles[each.gainer], "loser": handles[each.loser]})
            for each in found
        ]
    return _latest[digest]


async def _points(database: Pool | Connection, heat_id: int, handles: list[str], sound: set[str]) -> Matrix:
    points = np.zeros((len(handles), len(handles)))
    indices = np.flatnonzero([handle in sound for handle in handles])
    games = await results.sql.league_games(database, heat_id=heat_id, handles=[handles[i] for i in indices])
    if games:
        blacks, whites = (indices[np.array(places) - 1] for places in (games[0], games[1]))
        blacks_points = (1 + np.array(games[2])) / 2
        points[blacks, whites] += blacks_points
        points[whites, blacks] += 1 - blacks_points
    return points
