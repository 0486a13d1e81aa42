from typing import Any, final

from numpy.typing import NDArray

@final
class Rules:
    """An environment, K included. A `turn_limit` of 0 is none.

    `obstacles` has one byte for each, as has `unjudged` for each cell that the share leaves out.
    """

    def __new__(
        cls,
        rows: int,
        cols: int,
        obstacles: bytes,
        k_millionths: int,
        turn_limit: int,
        capture_through_obstacles: bool,
        fewer_consecutive: bool,
        unjudged: bytes = b"",
        k_from_millionths: int = 500_000,
    ) -> Rules: ...
    def start(self) -> Position: ...
    def winner(self, black_discs: int, white_discs: int, /) -> int: ...

@final
class Position:
    """A moment in a game, like the kit's."""

    @property
    def player(self) -> int: ...
    @property
    def placements(self) -> int: ...
    @property
    def repeating(self) -> bool: ...
    @property
    def is_over(self) -> bool: ...
    def moves(self) -> list[int]: ...
    def play(self, action: int, /) -> Position: ...
    def lose_turn(self) -> Position: ...
    def counts(self) -> tuple[int, int]: ...
    def winner(self) -> int: ...
    def perft(self, depth: int, /) -> int: ...

# One move each, from a 64-bit seed. opponents.py makes players of them.
def paper_mcts(
    position: Position, seed: int, simulations: int, exploration: float, rollout_depth: int, /
) -> int: ...
def mcts(position: Position, seed: int, simulations: int, exploration: float, /) -> int: ...
def minimax(position: Position, seed: int, depth: int, /) -> int: ...
def playouts(position: Position, seed: int, games: int, /) -> tuple[int, int, int, int]:
    """Black's wins, draws, white's wins and placements in that many random games, without the GIL."""

def by_kernel(rules: Rules, /) -> dict[str, Rules]:
    """The same rules on each kernel that suits them, to test and time. The first is the one in normal use."""

# Arrays are contiguous. Planes are float32, (3, rows, cols), and a mask is int8.
def write_planes(position: Position, color: int, planes: NDArray[Any], /) -> None:
    """The discs of `color`, the other side's and the obstacles."""

def write_mask(position: Position, mask: NDArray[Any], /) -> None: ...
def read_planes(
    rules: Rules, planes: NDArray[Any], player: int, placements: int, repeating: bool, /
) -> Position:
    """From black's planes, less any discs on the obstacles of `rules`. `player` passes if it has no move."""

@final
class Batch:
    """Games that start again as they end. `step` and `pick` run without the GIL."""

    def __new__(cls, rules: tuple[Rules, ...]) -> Batch: ...
    def reset(self) -> None: ...
    def step(
        self,
        actions: NDArray[Any] | None,
        arrays: tuple[NDArray[Any], ...],
        all_or_nothing: bool,
        against_random: tuple[int, int] = ...,
        /,
    ) -> int | None:
        """Plays the int64 actions that are legal, and fills the arrays of batch.h.

        With `all_or_nothing`, an illegal action stops it from doing either, and it returns that game.
        `against_random` is a colour and a seed, for the other kind of step there.
        """
    def pick(self, fractions: NDArray[Any], actions: NDArray[Any], /) -> None:
        """Turns float64 fractions from 0 up to 1 into legal int64 actions."""
    def get(self, game: int, /) -> Position: ...
    def put(self, game: int, position: Position, over: bool = False, /) -> None:
        """`over` ends the game where it stands, as a forfeit does."""
