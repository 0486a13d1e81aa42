"""Seeded sets of small boards. Changing anything that a set holds makes a new version, with a new name."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from arena_client.boards.draw import SecretRandom, draw_obstacles, is_playable, open_objectives
from arena_client.boards.objectives import Objective, counts_in
from arena_client.boards.observer import Observer
from arena_client.boards.presets import CONDITIONS
from arena_client.engine import BLACK, WHITE, Position
from arena_client.environment import Environment
from arena_client.play.random_mover import RandomMover

PAPER_SET, OPEN_SET = SETS = ("small-paper-1", "small-open-1")
SIZE = 48
SIDE = 6
OPEN_TURN_LIMITS = (16, 24)  # half of the boards have none
QUESTIONS = 24
MIN_WINS = 2  # of the questions, for each colour, so that "draw" alone is never a good answer


@dataclass(frozen=True)
class Board:
    """Every game is drawn from `key` and played on `table`, and neither knows of `objective`."""

    table: Environment  # its own objective is a stand-in
    key: bytes
    questions: tuple[Position, ...]
    choices: Mapping[str, Sequence[Objective]]  # by region, what `objective` was drawn from
    objective: Objective

    def winner(self, ending: Position) -> int:
        return self.objective.winner(counts_in(self.objective.share_of, ending))

    def examples(self, count: int) -> list[Position]:
        """Finished games, none of which ends as a question does."""
        asked = {_discs(each) for each in self.questions}
        endings = _random_endings(self.table, SecretRandom(self.key, "examples"))
        return list(itertools.islice((each for each in endings if _discs(each) not in asked), count))


def whole(name: str, value: object, least: int, most: int) -> int:
    """A task's argument, which Inspect passes on as it was typed."""
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return value


def board_set(name: str, seed: int = 0) -> list[Board]:
    if name not in SETS:
        raise ValueError(f"boards must be {' or '.join(SETS)}, not {name!r}")
    return [board(name, whole("seed", seed, 0, 2**32 - 1), number) for number in range(SIZE)]


@functools.cache
def board(name: str, seed: int, number: int) -> Board:
    """The turn limit, then a board that suits it, and only then the objective."""
    stream = SecretRandom(f"{name} {seed}".encode(), str(number))
    condition = CONDITIONS[number % len(CONDITIONS)]
    turn_limit = condition.turn_limit
    if name == OPEN_SET:
        turn_limit = stream.between(*OPEN_TURN_LIMITS) if stream.between(0, 1) else None
    while True:
        table = Environment(f"{name}-{number:02}", draw_obstacles(stream, SIDE, SIDE), 1.01, turn_limit)
        key = stream.block()
        offered = open_objectives(table) if name == OPEN_SET else _conditions(table, key)
        if not offered:
            continue
        questions = _questions(table, key)
        choices = _winnable(offered, questions)
        if name == OPEN_SET and choices:
            return Board(table, key, questions, choices, stream.one_of(stream.one_of(list(choices.values()))))
        # The board must suit every condition, or else it would hint at the one that it has.
        if choices == offered:
            return Board(table, key, questions, choices, Objective("discs", 0.5, condition.k))


def _conditions(table: Environment, key: bytes) -> dict[str, list[Objective]]:
    alike = [Objective("discs", 0.5, each.k) for each in CONDITIONS if each.turn_limit == table.turn_limit]
    return {"discs": alike} if is_playable(table, key) else {}


def _questions(table: Environment, key: bytes) -> tuple[Position, ...]:
    endings = _random_endings(table, SecretRandom(key, "questions"))
    found: dict[tuple[int, int], Position] = {}
    while len(found) < QUESTIONS:
        ending = next(endings)
        found[_discs(ending)] = ending
    return tuple(found.values())


def _winnable(
    offered: Mapping[str, Sequence[Objective]], questions: Sequence[Position]
) -> dict[str, list[Objective]]:
    observer = Observer(offered)
    wins = Counter(pair for ending in questions for pair in observer.winners(ending).items())
    kept: dict[str, list[Objective]] = {}
    for each in observer.weights:
        if min(wins[each, BLACK], wins[each, WHITE]) >= MIN_WINS:
            kept.setdefault(each.share_of, []).append(each)
    return kept


def _random_endings(table: Environment, stream: SecretRandom) -> Iterator[Position]:
    while True:
        yield RandomMover(stream.block()).play_out(table.rules.start())


def _discs(position: Position) -> tuple[int, int]:
    return (position.mover, position.other) if position.player == BLACK else (position.other, position.mover)
