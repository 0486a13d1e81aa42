"""The opponents that envd itself plays, by name."""

from collections.abc import Callable

from arena_client.play.random_mover import tape
from arena_client.play.trial import RANDOM_OPPONENT
from arena_common.rpc import Code, Refusal
from arena_engine import Position
from arena_engine.opponents import opponent

Opponent = bytes | Callable[[Position], int]


def named_opponent(name: str, seed: bytes) -> Opponent:
    """A side for one game, whose moves depend only on `seed` and the positions."""
    if name == RANDOM_OPPONENT:
        return tape(seed)
    try:
        return opponent(name, int.from_bytes(seed[:8], "little"))
    except ValueError as error:
        raise Refusal(Code.INVALID_ARGUMENT, str(error)) from error
