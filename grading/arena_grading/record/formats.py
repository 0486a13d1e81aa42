"""What the final's record and bundle hold. The scheduler writes these, and `arena verify` reads them.

Published hashes rest on the format, so any change to it needs a new FORMAT.
docs/student/verifying.md describes it.
Each `handle` is the entrant's alias.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from arena_client.play.faults import FaultKind
from arena_client.play.trial import Checkpoint
from arena_client.scoring.standings import Standing

FORMAT = 2
READABLE_FORMATS = (1, 2)  # format 1 uses handles, not aliases, and has no entry changes or forfeits
SEALED_FILE, RECORD_FILE, STANDINGS_FILE = "final.json", "record.jsonl.gz", "standings.json"
MICROSECONDS = 1_000_000


class _Exact(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Header(_Exact):
    type: Literal["header"] = "header"
    format: int
    commitment: str
    limits: dict[str, int | float]
    entrants: list[str]
    games: NonNegativeInt


class EntryChangeLine(_Exact):
    """Staff admitted, replaced or withdrew an entry. An entrant whose last change is a withdrawal is out."""

    type: Literal["entry_change"] = "entry_change"
    handle: str
    change: Literal["admitted", "replaced", "withdrawn"]


class HeatLine(_Exact):
    """The following lines, up to the next HeatLine, belong to this heat."""

    type: Literal["heat"] = "heat"
    position: int
    environment: str


class RerunLine(_Exact):
    """Staff had an entrant play the heat again after a fault or a loss on time. See `replaced`."""

    type: Literal["rerun"] = "rerun"
    handle: str
    old_fault: FaultKind | Literal["too_slow", "out_of_time"]
    replaced: bool
    new_fault: FaultKind | None


class TrialLine(_Exact):
    type: Literal["trial"] = "trial"
    handle: str
    curve: list[Checkpoint]
    fault: FaultKind | None
    league_fault: FaultKind | None
    illegal: dict[str, NonNegativeInt]


class ForfeitLine(_Exact):
    """`handle` faulted when it was trained again to meet a new entry, and loses those two games."""

    type: Literal["forfeit"] = "forfeit"
    handle: str
    opponent: str
    fault: FaultKind


class GameLine(_Exact):
    """A side with no handle is the random mover, and only its games have a checkpoint."""

    type: Literal["game"] = "game"
    black: str | None
    white: str | None
    checkpoint: int | None
    number: int
    actions: list[int]
    black_discs: int
    white_discs: int
    winner: int
    ending: Literal["played_out", "illegal_moves", "out_of_time"]
    black_illegal: int
    white_illegal: int
    black_microseconds: NonNegativeInt
    white_microseconds: NonNegativeInt


Line = Annotated[
    Header | EntryChangeLine | HeatLine | RerunLine | TrialLine | ForfeitLine | GameLine,
    Field(discriminator="type"),
]


class HeatResult(_Exact):
    environment: str
    handle: str
    sae: float
    wins: int
    draws: int
    losses: int


class Results(_Exact):
    """The standings file. It is in neither hash, since a disqualification changes it."""

    games_hash: str
    disqualified: list[str]
    standings: list[Standing]
    heat_results: list[HeatResult]
