from collections.abc import Callable
from typing import Any, final

from arena_engine import Position, Rules

@final
class Seat:
    """One agent in one environment.

    `wire` is the descriptors for requests and replies, which it takes over, or a relay: a function from
    the fields of RelayCall to those of RelayAnswer. An impossible answer raises ConnectionAbortedError.

    Calls block, without the GIL. Look at `breakdown` after each one. A `game_seconds` above 0 is a clock
    for each game, in place of the trial clock.
    """

    def __new__(
        cls,
        rules: Rules,
        wire: tuple[int, int] | Callable[[bytes, float], tuple[int, float, bytes]],
        act_soft_seconds: float,
        call_hard_seconds: float,
        start_seconds: float,
        trial_seconds: float,
        illegal_moves: int,
        budget: int,
    ) -> Seat: ...
    def attach_meter(self, schedstat: int, cpu_account: int, /) -> None:
        """From now on, time that others take from the agent is not charged. It takes over the descriptors."""
    def attach_keeper(self, socket: int, /) -> None:
        """The way to stop the agent between its moves. It takes over the descriptor."""
    @property
    def unstoppable(self) -> bool:
        """Whether the keeper has failed to."""
    @property
    def conditions(self) -> dict[str, Any]:
        """The fields of the Conditions message."""
    @property
    def usage(self) -> dict[str, Any]:
        """The fields of the Usage message."""
    @property
    def breakdown(self) -> dict[str, Any] | None:
        """The fields of the Breakdown message."""
    def await_ready(self, timeout: float, /) -> bool: ...
    def move_to(self, core: int, /) -> None:
        """From now on the calling thread joins the agent on `core`, and stays there."""
    def hold(self, gate: Callable[[], object] | None, /) -> None:
        """Until given None, the referee calls `gate` in place of the agent. Like `move_to`, at any time."""
    def prepare(self, env_info: bytes, /) -> None: ...
    def self_play(
        self, games: int, game_seconds: float, slice_seconds: float, record: list[dict[str, Any]] = ..., /
    ) -> int:
        """Returns how many games were played before the slice ended. It appends each to `record`."""
    def freeze(self) -> None: ...
    def turn(self, position: Position, seconds: float, /) -> tuple[int, float]:
        """The action, or -1, and the time taken. `seconds` is the only limit, and past it is "clock"."""

def play(
    black: Seat | bytes | Callable[[Position], int],
    white: Seat | bytes | Callable[[Position], int],
    game_seconds: float,
    feedback: bool = False,
    so_far: tuple[tuple[int, ...], float, float] = ...,
    share_a_core: bool = False,
    /,
) -> dict[str, Any] | None:
    """The fields of the Game message, or None if a seat broke down. At least one side is a Seat.

    With `so_far` it goes on after those actions and times, and a breakdown gives the game up to it.
    With `share_a_core` the seat that waits is stopped, and one that proves `unstoppable` does the same.

    Bytes are a random mover's tape. A function is an opponent with no clock: its exception comes out of
    here, as does a ValueError for its illegal action, and the seat can then play again.
    """
