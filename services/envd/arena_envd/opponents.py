"""The opponents that envd itself plays, by name."""

from collections.abc import Callable

from arena_client.play.random_mover import tape
from arena_client.play.trial import RANDOM_OPPONENT
from arena_common.errors import reraising
from arena_common.net.rpc import invalid
from arena_engine import Position
from arena_engine.opponents import opponent

Opponent = bytes | Callable[[Position], int]


def named_opponent(name: str, seed: bytes) -> Opponent:
    """A side for one game, whose moves depend only on `seed` and the positions."""
    if name == RANDOM_OPPONENT:
        return tape(seed)
    with reraising(ValueError, invalid):
        return opponent(name, int.from_bytes(seed[:8], "little"))
