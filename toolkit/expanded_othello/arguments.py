"""From the paper's arguments to the engine's rules. Each error names the argument and what it takes."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, wraps
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

import arena_engine
from arena_client.engine import K_SCALE, MAX_SIDE, MIN_SIDE, TURN_RULES
from arena_client.environment import FREE, OBSTACLE, Environment
from arena_engine.environments import native_rules

BoardSize = int | Sequence[int]
Move = tuple[int, int]
Obstacles = Iterable[Sequence[int]] | None
Planes = NDArray[np.float32]
Mask = NDArray[np.int8]
Function = TypeVar("Function", bound=Callable[..., Any])

NO_LIMIT = -1


def also_named(**names: str) -> Callable[[Function], Function]:
    """Lets a function take the keywords of the paper's toolkit, each given with our name for it."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            for theirs in keywords.keys() & names.keys():
                if names[theirs] in keywords:
                    raise TypeError(f"{theirs} and {names[theirs]} are the same argument; give one")
                keywords[names[theirs]] = keywords.pop(theirs)
            return function(*arguments, **keywords)

        return cast(Function, call)

    return decorate


def whole_number(name: str, value: Any) -> int:
    """Also takes 19.0, and an array or tensor of one element, since that is what policies return."""
    try:
        return operator.index(value)
    except TypeError:
        item = value.item() if hasattr(value, "item") and np.prod(value.shape) == 1 else value
    if isinstance(item, Real) and float(item).is_integer():
        return int(float(item))
    raise TypeError(f"{name} must be a whole number, not {value!r}")


def empty_board(board_size: BoardSize, obstacles: Obstacles) -> Planes:
    """Three planes, of which only the obstacles' is filled in."""
    sides = board_size if np.iterable(board_size) else (board_size, board_size)
    rows, cols = _pair("board_size is a whole number or (rows, cols)", sides, board_size)
    if not (MIN_SIDE <= rows <= MAX_SIDE and MIN_SIDE <= cols <= MAX_SIDE):
        raise ValueError(f"board_size has {MIN_SIDE} to {MAX_SIDE} rows and columns, not {rows}x{cols}")
    board = np.zeros((3, rows, cols), np.float32)
    for obstacle in () if obstacles is None else obstacles:
        row, col = _pair("each of the obstacles is (row, col)", obstacle, obstacle)
        if not (0 <= row < rows and 0 <= col < cols):
            raise ValueError(f"the obstacle at ({row}, {col}) is off the {rows}x{cols} board")
        board[2, row, col] = 1
    return board


def _pair(expected: str, values: Any, given: object) -> tuple[int, int]:
    try:
        first, second = values
        return operator.index(first), operator.index(second)
    except (TypeError, ValueError):
        raise TypeError(f"{expected}, not {given!r}") from None


@lru_cache(maxsize=4096)
def engine_rules(*arguments: Any) -> arena_engine.Rules:
    """Cached, because OthelloEnv looks its rules up at each call: its callers may change any of them."""
    return native_rules(environment_of(*arguments))


def environment_of(
    shape: tuple[int, int],
    obstacle_plane: bytes,
    win_cond: float,
    n_turns: int | None,
    turn_rule: str,
    capture_through_obstacles: bool,
    share_of: str,
    k_from: float,
) -> Environment:
    if turn_rule not in TURN_RULES:
        raise ValueError(f"turn_rule is {' or '.join(map(repr, TURN_RULES))}, not {turn_rule!r}")
    turn_limit = NO_LIMIT if n_turns is None else whole_number("n_turns", n_turns)
    blocked = np.frombuffer(obstacle_plane, np.float32).reshape(shape).tolist()
    return Environment(
        id="toolkit",
        board=tuple("".join(OBSTACLE if cell else FREE for cell in row) for row in blocked),
        k=_millionths("win_cond", win_cond) / K_SCALE,
        turn_limit=min(turn_limit, math.prod(shape)) if turn_limit > 0 else None,
        capture_through_obstacles=bool(capture_through_obstacles),
        turn_rule=turn_rule,
        share_of=share_of,
        k_from=_millionths("k_from", k_from) / K_SCALE,
    )


def _millionths(name: str, share: object) -> int:
    """Further decimals are cut toward 0.5, so that a share of exactly 2/3 draws at K = 2/3."""
    if not isinstance(share, Real) or math.isnan(share):
        raise TypeError(f"{name} must be a number such as 0.6, not {share!r}")
    from_half = (min(max(float(share), -1), 2) - 0.5) * K_SCALE
    return K_SCALE // 2 + math.trunc(round(from_half, 1))  # the rounding takes out a float32's error
