"""What playoffs, challenges and friendlies share. Their games are played a turn at a time, and watched."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena_common.database import Connection, Pool, Row
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.kinds import base
from arena_scheduler.matches.standings import Result, SideResult


class Fixture(NamedTuple):
    """`position` is the environment's. A side with no handle is the person's."""

    position: int
    black: str | None
    white: str | None


Fixtures = Callable[[Sequence[str], int], list[Fixture]]
Order = Callable[[Pool | Connection, Row, Sequence[Result]], Awaitable[list[SideResult]]]


@dataclass(frozen=True, kw_only=True)
class MatchKind(base.Kind):
    # Its games, given its agents and how many environments it has.
    fixtures: Fixtures
    # Its sides, the best first, given its finished games.
    order: Order
    # Only its person and staff see it. It has no arbiter, the person has no clock, and it yields cores.
    is_casual: bool
    # Its person is on a clock, and staff can put a backup in their place.
    has_backups: bool


def match_kind(
    name: str, queue: str, fixtures: Fixtures, order: Order, *, is_casual: bool, has_backups: bool
) -> MatchKind:
    return MatchKind(
        name=name,
        label=base.Label(name, "match"),
        listed_as=name,
        queue=queue,
        play=base.Play.TURN_BY_TURN,
        pairings=base.no_pairings,
        finish=base.nothing_to_store,
        add_results=_shown_by_matches,
        may_see=base.staff_only,  # as a round, with its trials; others watch it as a match
        is_run=False,
        has_standings=False,
        is_graded=False,
        publish_refusal=base.NOT_PUBLISHABLE,
        rerun_refusal="Round {id} is a {kind}; use `arena admin matches replay`.",
        fixtures=fixtures,
        order=order,
        is_casual=is_casual,
        has_backups=has_backups,
    )


async def _shown_by_matches(pool: Pool, match: Round, for_staff: bool) -> None:
    """A match's results are in matches.views, and not in its round's description."""
