"""Draws the environments of the ladder and the final from a secret."""

from __future__ import annotations

import hashlib
import hmac
import itertools
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TypeVar

from arena_client.boards import objectives
from arena_client.boards.presets import CONDITIONS, LAYOUTS
from arena_client.engine import BLACK, TURN_RULES, WHITE, Position, Rules, count_cells
from arena_client.environment import FREE, OBSTACLE, Environment
from arena_client.play.random_mover import RandomMover

Board = tuple[str, ...]
Choice = TypeVar("Choice")

TIER_SIZE = 28
SECRET_BYTES = 32

SIDES = (6, 12)
MAX_CELLS = 120
MAX_OBSTACLE_PERCENT = 20
K_SPREAD_HUNDREDTHS = 5
TURN_LIMITS = (8, 20)

# A board is judged by random games on it.
TEST_GAMES = 100
MIN_WINS = 4  # for each colour
MAX_EARLY_ENDS = 5
FULL_GAME_SHARE = 0.75  # of the placements that a game could have


class SecretRandom:
    """Uniform choices that cannot be foreseen without the secret, nor tell anything of another label's."""

    def __init__(self, secret: bytes, label: str) -> None:
        self._blocks = (hmac.digest(secret, f"{label}/{n}".encode(), "sha256") for n in itertools.count())

    def block(self) -> bytes:
        return next(self._blocks)

    def between(self, least: int, most: int) -> int:
        return least + int.from_bytes(self.block(), "big") % (most - least + 1)

    def one_of(self, choices: Sequence[Choice]) -> Choice:
        return choices[self.between(0, len(choices) - 1)]


def draw_tier(
    secret: bytes,
    name: str,
    taken: Iterable[Environment] = (),
    *,
    size: int = TIER_SIZE,
    variants: bool = False,
    suite: str = objectives.PAPER,
) -> list[Environment]:
    drawn = draw_environments(secret, name, taken, variants=variants, suite=suite)
    return list(itertools.islice(drawn, size))


def draw_fresh(count: int, seed: int, suite: str) -> list[Environment]:
    """For a benchmark, where nothing is secret."""
    return draw_tier(hashlib.sha256(f"fresh {seed}".encode()).digest(), "fresh", size=count, suite=suite)


def draw_environments(
    secret: bytes,
    name: str,
    taken: Iterable[Environment] = (),
    *,
    variants: bool = False,
    suite: str = objectives.PAPER,
) -> Iterator[Environment]:
    """No board repeats, here, among the presets, or in `taken`. `variants` allows the non-standard rules."""
    seen = {*LAYOUTS.values(), *(environment.board for environment in taken)}
    for index in itertools.count():
        conditions = SecretRandom(secret, f"{name}/condition/{index}")
        boards = SecretRandom(secret, f"{name}/board/{index}")
        draw = _draw_open if suite == objectives.OPEN else _draw_like_the_paper
        environment = draw(f"{name}-{index:02}", conditions, boards, seen, variants)
        seen.add(environment.board)
        yield environment


def _draw_like_the_paper(
    name: str, conditions: SecretRandom, boards: SecretRandom, seen: Container[Board], variants: bool
) -> Environment:
    """The condition is drawn once. Only the board is drawn again."""
    condition = _draw_condition(conditions, variants)
    while True:
        environment = Environment(name, _draw_board(boards), *condition)
        if environment.board not in seen and is_playable(environment, boards.block()):
            return environment


def _draw_open(
    name: str, conditions: SecretRandom, boards: SecretRandom, seen: Container[Board], variants: bool
) -> Environment:
    """The turn limit, then a board, then a region and one of its objectives among those that fit them."""
    turn_limit = conditions.between(*objectives.TURN_LIMITS) if conditions.between(0, 1) else None
    rules = _draw_rules(conditions, variants)
    while True:
        environment = Environment(name, _draw_board(boards), 1.01, turn_limit, *rules)
        if environment.board not in seen and (choices := open_objectives(environment)):
            return conditions.one_of(conditions.one_of(list(choices.values()))).on(environment)


def open_objectives(environment: Environment) -> dict[str, list[objectives.Objective]]:
    """By region, what the open suite could draw for this board and these rules."""
    endings = list(_random_endings(environment, objectives.public_seed(environment), objectives.TEST_GAMES))
    early_ends = sum(ending.placements < _full_game(environment) for ending in endings)
    return {} if early_ends > MAX_EARLY_ENDS else objectives.fitting(endings)


def _draw_condition(stream: SecretRandom, variants: bool) -> tuple[float, int | None, bool, str]:
    _, k, turn_limit = stream.one_of(CONDITIONS)
    if 0 < k < 1:
        k = (round(100 * k) + stream.between(-K_SPREAD_HUNDREDTHS, K_SPREAD_HUNDREDTHS)) / 100
    if turn_limit is not None:
        turn_limit = stream.between(*TURN_LIMITS)
    return k, turn_limit, *_draw_rules(stream, variants)


def _draw_rules(stream: SecretRandom, variants: bool) -> tuple[bool, str]:
    return (bool(stream.between(0, 1)), stream.one_of(TURN_RULES)) if variants else (False, TURN_RULES[0])


def _draw_board(stream: SecretRandom) -> tuple[str, ...]:
    rows, cols = stream.between(*SIDES), stream.between(*SIDES)
    while rows * cols > MAX_CELLS:
        rows, cols = stream.between(*SIDES), stream.between(*SIDES)
    return draw_obstacles(stream, rows, cols)


def draw_obstacles(stream: SecretRandom, rows: int, cols: int) -> tuple[str, ...]:
    empty = Rules(rows, cols)
    starts = empty.black_start | empty.white_start
    candidates = [cell for cell in range(rows * cols) if not starts >> cell & 1]
    marks = [FREE] * (rows * cols)
    for _ in range(stream.between(0, rows * cols * MAX_OBSTACLE_PERCENT // 100)):
        marks[candidates.pop(stream.between(0, len(candidates) - 1))] = OBSTACLE
    return tuple("".join(marks[start : start + cols]) for start in range(0, rows * cols, cols))


def _random_endings(environment: Environment, seed: bytes, games: int) -> Iterator[Position]:
    return (RandomMover(seed + bytes([game])).play_out(environment.rules.start()) for game in range(games))


def _full_game(environment: Environment) -> float:
    room = count_cells(environment.rules.free) - 4
    return FULL_GAME_SHARE * min(room, environment.turn_limit or room)


def is_playable(environment: Environment, seed: bytes) -> bool:
    """Whether random games on it seldom die early, and each colour wins some."""
    full_game = _full_game(environment)
    wins, early_ends = [], 0
    for ending in _random_endings(environment, seed, TEST_GAMES):
        wins.append(environment.winner(ending))
        early_ends += ending.placements < full_game
        if early_ends > MAX_EARLY_ENDS:
            return False
    return min(wins.count(BLACK), wins.count(WHITE)) >= MIN_WINS
