"""A challenge: a person whom staff name plays the agent that won a playoff."""

from collections.abc import Sequence

from arena_common import jobs
from arena_common.database import Connection, Pool, Row
from arena_scheduler.kinds.match import Fixture, match_kind
from arena_scheduler.matches.standings import PERSON, Result, SideResult, challenge_order

CHALLENGE_PAIRS = 4  # of games, one with each colour


def fixtures(agents: Sequence[str], environments: int, pairs: int = CHALLENGE_PAIRS) -> list[Fixture]:
    [agent] = agents
    return [
        Fixture(pair * environments // pairs, *sides)
        for pair in range(pairs)
        for sides in ((PERSON, agent), (agent, PERSON))
    ]


async def order(database: Pool | Connection, match: Row, games: Sequence[Result]) -> list[SideResult]:
    return challenge_order(match["agents"][0], games)


CHALLENGE = match_kind("challenge", jobs.MATCH_HEAT, fixtures, order, is_casual=False, has_backups=True)
