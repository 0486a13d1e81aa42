"""A game as text and as a picture."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from arena_client.engine import BLACK, DRAW, WHITE

if TYPE_CHECKING:
    from expanded_othello.env import OthelloEnv

Image = NDArray[np.uint8]
Rendering = str | Image | None

MODES = ("human", "ansi", "rgb_array")
EMPTY, BLACK_DISC, WHITE_DISC, OBSTACLE, BLACK_MOVE, WHITE_MOVE = range(6)
MARKS = ".XO#**"
SIDES = {BLACK: "Black", WHITE: "White"}

CELL_PIXELS = 48
FELT, LINE, STONE = (38, 128, 91), (20, 82, 58), (128, 122, 112)
BLACK_PAINT, WHITE_PAINT = (17, 21, 19), (246, 244, 238)


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ValueError(f"a render mode is {', '.join(map(repr, MODES))}, not {mode!r}")


def render(game: "OthelloEnv", mode: str) -> Rendering:
    """Prints the text ("human"), returns it ("ansi") or returns the picture ("rgb_array")."""
    check_mode(mode)
    if mode == "human":
        print(text(game), end="\n\n")
        return None
    return text(game) if mode == "ansi" else image(game)


def text(game: "OthelloEnv") -> str:
    lines = ["  " + "".join(f"{col:3}" for col in range(game.board_width))]
    lines += [
        f"{row:2}" + "".join(f"{MARKS[kind]:>3}" for kind in kinds) for row, kinds in enumerate(_kinds(game))
    ]
    black, white = game.position.counts()
    return "\n".join([*lines, f"Black (X) {black}, white (O) {white}. {_status(game)}"])


def image(game: "OthelloEnv") -> Image:
    """(height, width, 3), with a dot in the mover's colour on each legal move."""
    by_row = _tiles()[_kinds(game)].swapaxes(1, 2)
    return by_row.reshape(game.board_height * CELL_PIXELS, game.board_width * CELL_PIXELS, 3)


def _status(game: "OthelloEnv") -> str:
    if not game.is_done():
        return f"{SIDES[game.current_player]} {'to move' if game.valid_moves() else 'must pass'}."
    winner = game.get_winner()
    return "A draw." if winner == DRAW else f"{SIDES[winner]} has won."


def _kinds(game: "OthelloEnv") -> NDArray[np.intp]:
    black, white, obstacles = game.board != 0
    kinds = np.select([obstacles, black, white], [OBSTACLE, BLACK_DISC, WHITE_DISC], EMPTY)
    for move in [] if game.is_done() else game.valid_moves():
        kinds[move] = BLACK_MOVE if game.current_player == BLACK else WHITE_MOVE
    return kinds


@cache
def _tiles() -> Image:
    """The picture of each kind of cell."""
    tiles = np.full((len(MARKS), CELL_PIXELS, CELL_PIXELS, 3), LINE, float)
    tiles[:, 1:-1, 1:-1] = FELT
    tiles[OBSTACLE, 1:-1, 1:-1] = STONE
    offsets = np.arange(CELL_PIXELS) - (CELL_PIXELS - 1) / 2
    distance = np.hypot(offsets[:, None], offsets)[..., None]
    for kind, paint, radius in (
        (BLACK_DISC, BLACK_PAINT, 0.41),
        (WHITE_DISC, WHITE_PAINT, 0.41),
        (BLACK_MOVE, BLACK_PAINT, 0.09),
        (WHITE_MOVE, WHITE_PAINT, 0.09),
    ):
        cover = np.clip(radius * CELL_PIXELS - distance + 0.5, 0, 1)  # a soft edge, one pixel wide
        tiles[kind] += cover * (paint - tiles[kind])
    return tiles.round().astype(np.uint8)
