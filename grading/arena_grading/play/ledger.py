"""The interface through which a heat stores results, in the database or in an offline command."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from arena_client.limits import Limits
from arena_client.play.faults import Fault
from arena_client.play.games import Game
from arena_client.play.trial import Trial
from arena_grading.play.grader import AnyEnvironment
from arena_grading.play.timing import Timing
from arena_proto.v1.sandboxd_pb2 import ExitRecord

# The first of each pair had black in the first game.
PlayedPairings = Mapping[tuple[str, str], tuple[Game, Game]]


@dataclass(frozen=True)
class Entrant:
    """An entrant's state after the heat's earlier attempts."""

    handle: str
    submission_id: int
    has_trial: bool
    faulted: bool


class Ledger(Protocol):
    @property
    def uses_league_cores(self) -> bool:
        """Whether its trials take the league's share of the cores, and not the scored runs'."""

    @property
    def position(self) -> int: ...
    @property
    def environment(self) -> AnyEnvironment: ...
    @property
    def limits(self) -> Limits: ...
    @property
    def mover_key(self) -> bytes: ...
    @property
    def network(self) -> bool: ...
    async def entrants(self) -> list[Entrant]: ...
    async def unplayed_pairs(self, entrants: list[Entrant]) -> list[tuple[str, str]]: ...
    async def save_trial(self, handle: str, trial: Trial, record: ExitRecord | None) -> None: ...
    async def save_pairings(self, pairings: PlayedPairings) -> None: ...
    async def save_exit(self, handle: str, fault: Fault | None, record: ExitRecord) -> None: ...
    async def save_timing(
        self, handle: str, opponent: str | None, timing: Timing, *, replayed: bool
    ) -> None: ...
