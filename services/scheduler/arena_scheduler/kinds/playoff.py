"""A playoff: the best-rated agents meet with each colour in every environment."""

import itertools
from collections.abc import Sequence

from arena_common import jobs
from arena_common.database import Connection, Pool, Row
from arena_scheduler.kinds.match import Fixture, match_kind
from arena_scheduler.matches.standings import Result, SideResult, playoff_order
from arena_scheduler.results import store as results


def _fixtures(agents: Sequence[str], environments: int) -> list[Fixture]:
    pairs = list(itertools.permutations(agents, 2))
    return [Fixture(position, *pair) for position in range(environments) for pair in pairs]


async def _order(database: Pool | Connection, match: Row, games: Sequence[Result]) -> list[SideResult]:
    out = await results.sql.struck_out(database, round_id=match["id"])
    return playoff_order([handle for handle in match["agents"] if handle not in out], games)


PLAYOFF = match_kind("playoff", jobs.MATCH_HEAT, _fixtures, _order, is_casual=False, has_backups=False)
