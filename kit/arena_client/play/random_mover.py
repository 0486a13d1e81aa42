"""The opponent of evaluation games. Its choices come from a keyed stream, so they can be checked later."""

from __future__ import annotations

import hashlib
import hmac
import struct
from dataclasses import dataclass

from arena_client.engine import BLACK, MAX_SIDE, WHITE, Position

KEY_BYTES = 16
_WORD = struct.Struct("<I")


@dataclass(frozen=True)
class RandomGame:
    agent_color: int
    seed: bytes


def agent_color(number: int) -> int:
    return WHITE if number % 2 else BLACK


def random_game(key: bytes, heat: int, checkpoint: int, number: int) -> RandomGame:
    """Game `number`, from 0, of a checkpoint. Every entrant of a round gets the same one."""
    seed = hmac.digest(key, f"{heat}/{checkpoint}/{number}".encode(), "sha256")
    return RandomGame(agent_color(number), seed)


def key_for_seed(seed: int) -> bytes:
    """A round key for play that should repeat, where nothing is secret."""
    return hashlib.sha256(f"seed {seed}".encode()).digest()[:KEY_BYTES]


def tape(seed: bytes) -> bytes:
    """One 32-bit word for each move that the mover could ever make."""
    return hashlib.shake_256(seed).digest(_WORD.size * MAX_SIDE * MAX_SIDE)


class RandomMover:
    def __init__(self, seed: bytes) -> None:
        self._words = _WORD.iter_unpack(tape(seed))

    def __call__(self, position: Position) -> int:
        moves = position.moves()
        word: int = next(self._words)[0]
        return moves[word * len(moves) >> 32]

    def play_out(self, position: Position) -> Position:
        """Moves for both sides until the game is over."""
        while not position.is_over:
            position = position.play(self(position))
        return position
