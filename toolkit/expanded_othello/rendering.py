"""A game as text and as a picture."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena_client.engine import BLACK, DRAW, WHITE
from expanded_othello.arguments import Move, Planes

Image = NDArray[np.uint8]
Rendering = str | Image | None

MODES = ("human", "ansi", "rgb_array")
EMPTY, BLACK_DISC, WHITE_DISC, OBSTACLE, BLACK_MOVE, WHITE_MOVE = range(6)
MARKS = ".XO#**"
SIDES = {BLACK: "Black", WHITE: "White"}

CELL_PIXELS = 48
FELT, LINE, STONE = (38, 128, 91), (20, 82, 58), (128, 122, 112)
BLACK_PAINT, WHITE_PAINT = (17, 21, 19), (246, 244, 238)


class View(NamedTuple):
    """What is drawn of a game. `winner` is None until it ends."""

    board: Planes
    player: int
    moves: list[Move]
    winner: int | None


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ValueError(f"a render mode is {', '.join(map(repr, MODES))}, not {mode!r}")


def render(view: View, mode: str) -> Rendering:
    """Prints the text ("human"), returns it ("ansi") or returns the picture ("rgb_array")."""
    check_mode(mode)
    if mode == "human":
        print(text(view), end="\n\n")
        return None
    return text(view) if mode == "ansi" else image(view)


def text(view: View) -> str:
    kinds = _kinds(view)
    lines = ["  " + "".join(f"{col:3}" for col in range(kinds.shape[1]))]
    lines += [f"{row:2}" + "".join(f"{MARKS[kind]:>3}" for kind in cells) for row, cells in enumerate(kinds)]
    black, white = (kinds == BLACK_DISC).sum(), (kinds == WHITE_DISC).sum()
    return "\n".join([*lines, f"Black (X) {black}, white (O) {white}. {_status(view)}"])


def image(view: View) -> Image:
    """(height, width, 3), with a dot in the mover's colour on each legal move."""
    _, rows, cols = view.board.shape
    return _tiles()[_kinds(view)].swapaxes(1, 2).reshape(rows * CELL_PIXELS, cols * CELL_PIXELS, 3)


def _status(view: View) -> str:
    if view.winner is None:
        return f"{SIDES[view.player]} {'to move' if view.moves else 'must pass'}."
    return "A draw." if view.winner == DRAW else f"{SIDES[view.winner]} has won."


def _kinds(view: View) -> NDArray[np.intp]:
    black, white, obstacles = view.board != 0
    kinds = np.select([obstacles, black, white], [OBSTACLE, BLACK_DISC, WHITE_DISC], EMPTY)
    for move in view.moves:
        kinds[move] = BLACK_MOVE if view.player == BLACK else WHITE_MOVE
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
