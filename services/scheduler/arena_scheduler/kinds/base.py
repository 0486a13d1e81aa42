"""What every kind of round defines."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from arena_common.database import Connection, Pool, Row
from arena_grading.play.pairings import Pair
from arena_proto.v1.registry_pb2 import Account
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.results.store import Pairings

Ending = Literal["finished", "cancelled"]
# A refusal may name {id}, {kind}, {status} and {rerun_of}.
NOT_PUBLISHABLE = (
    "Round {id} is a {kind} round and is {status}; only a finished league round can be published."
)


class Play(Enum):
    """How a worker plays one environment."""

    TRIALS_AND_PAIRINGS = auto()
    CLIMB = auto()
    TURN_BY_TURN = auto()


class Label(NamedTuple):
    """What callers are told a round is. They get `tier` only where the round's own is null."""

    kind: str
    tier: str = ""
    dry_run: bool = False
    is_rerun: bool = False


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str  # as stored in rounds.kind
    label: Label
    listed_as: str  # the filter of `arena admin rounds list` and the console that shows it
    queue: str
    play: Play
    # Who meets whom. It is asked both to play a heat and to score its faults, so it must answer alike.
    pairings: Pairings
    # Runs in the transaction that ends the last heat, and is given the round's id and `pairings`.
    finish: Callable[[Connection, int, Pairings], Awaitable[Ending]]
    # Adds a finished round's results to its description. The flag says whether that is for staff.
    add_results: Callable[[Pool, Round, bool], Awaitable[None]]
    # The account is None for a visitor.
    may_see: Callable[[Account | None, Row], bool]
    # It is a student's scored run, which spends their quota. It is refunded if the arena fails it.
    is_run: bool
    # It has a leaderboard, which a disqualification recomputes.
    has_standings: bool
    # Grades come from it, so it needs strict sandboxes, has aliases, and can't be cancelled.
    is_graded: bool
    # What `arena admin rounds publish` and `rerun` answer. None allows the command.
    publish_refusal: str | None
    rerun_refusal: str | None

    def format_refusal(self, refusal: str, row: Row) -> str:
        return refusal.format_map({**row, "kind": self.label.kind})


def staff_only(account: Account | None, row: Row) -> bool:
    return account is not None and account.staff


async def no_pairings(database: Pool | Connection, heat_id: int, handles: Sequence[str]) -> list[Pair]:
    return []


async def nothing_to_store(connection: Connection, round_id: int, pairings: Pairings) -> Ending:
    return "finished"
