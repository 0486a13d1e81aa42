"""The kinds of round, one module each. base.Kind says what a kind has to define."""

from collections.abc import Callable

from arena_common.database import Row
from arena_scheduler.kinds.base import Kind
from arena_scheduler.kinds.challenge import CHALLENGE
from arena_scheduler.kinds.dry_run import DRY_RUN
from arena_scheduler.kinds.final import FINAL
from arena_scheduler.kinds.friendly import FRIENDLY
from arena_scheduler.kinds.gauntlet import GAUNTLET
from arena_scheduler.kinds.league import LEAGUE
from arena_scheduler.kinds.match import MatchKind
from arena_scheduler.kinds.playoff import PLAYOFF
from arena_scheduler.kinds.references import REFERENCES
from arena_scheduler.kinds.rerun import RERUN
from arena_scheduler.kinds.scored import SCORED

KINDS = {
    kind.name: kind
    for kind in (SCORED, GAUNTLET, LEAGUE, DRY_RUN, FINAL, RERUN, REFERENCES, PLAYOFF, CHALLENGE, FRIENDLY)
}
MATCH_KINDS = {name: kind for name, kind in KINDS.items() if isinstance(kind, MatchKind)}


def kind_of(row: Row) -> Kind:
    return KINDS[row["kind"]]


def match_kind_of(row: Row) -> MatchKind:
    return MATCH_KINDS[row["kind"]]


def kind_names(test: Callable[[Kind], bool]) -> list[str]:
    """For a query that selects rounds by a property of their kind."""
    return [name for name, kind in KINDS.items() if test(kind)]
