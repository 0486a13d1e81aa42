"""The first task: see finished games, and say who wins unseen ones."""

from collections import Counter
from collections.abc import Sequence

from arena_client.engine import Position
from expanded_othello.language_models import text
from expanded_othello.language_models.sets import Board

EXAMPLES = 16
MAX_EXAMPLES = 256


def shown(board: Board, examples: int) -> list[tuple[Position, int]]:
    return [(ending, board.winner(ending)) for ending in board.examples(examples)]


def prompt(board: Board, examples: int) -> str:
    return text.quiz(board.table, shown(board, examples), board.questions)


def truth(board: Board) -> list[int]:
    return [board.winner(ending) for ending in board.questions]


def worth(winners: Sequence[int]) -> list[float]:
    """What each right answer adds to a score. Every result that occurs is worth the same in all."""
    counts = Counter(winners)
    return [1 / (counts[winner] * len(counts)) for winner in winners]


def balanced_accuracy(answers: Sequence[int | None], winners: Sequence[int]) -> float:
    marked = zip(answers, winners, worth(winners), strict=True)
    return round(sum((points for answer, winner, points in marked if answer == winner), 0.0), 9)
