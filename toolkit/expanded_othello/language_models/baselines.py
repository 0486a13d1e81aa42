"""Scripted players that show the scale. Run as a program, this prints their scores."""

import argparse
import functools
import statistics
from collections.abc import Callable, Iterable, Sequence

from arena_client.boards.draw import SecretRandom
from arena_client.boards.objectives import Objective
from arena_client.boards.observer import Observer
from arena_client.engine import BLACK, DRAW, WHITE, Position
from arena_client.play.random_mover import RandomMover
from arena_engine.environments import native_rules
from arena_engine.opponents import opponent
from expanded_othello.language_models import predicting
from expanded_othello.language_models.playing import Game, Plan, exam_games, practice_games
from expanded_othello.language_models.sets import SETS, Board, board_set

RESULTS = (BLACK, WHITE, DRAW)
SEARCHER = "mcts-1000"


def predicting_scores(board: Board, examples: int) -> dict[str, float]:
    stream = SecretRandom(board.key, "guesses")
    guesses = [stream.one_of(RESULTS) for _ in board.questions]
    observer = Observer(board.choices)
    for ending, winner in predicting.shown(board, examples):
        observer.see(ending, winner)
    winners = predicting.truth(board)
    return {
        "random": predicting.balanced_accuracy(guesses, winners),
        "ideal": predicting.balanced_accuracy(best_answers(observer, board.questions), winners),
    }


def best_answers(observer: Observer, questions: Sequence[Position]) -> list[int]:
    """Those with the highest expected score."""
    expected = [dict.fromkeys(RESULTS, 0.0) for _ in questions]
    for objective, winners in _verdicts(observer, questions).items():
        for by_answer, winner, points in zip(expected, winners, predicting.worth(winners), strict=True):
            by_answer[winner] += observer.weights[objective] * points
    return [max(RESULTS, key=by_answer.__getitem__) for by_answer in expected]


def playing_scores(board: Board, plan: Plan) -> dict[str, float]:
    return {"random": _random_play(board, plan), "ideal": _ideal_play(board, plan)}


def _random_play(board: Board, plan: Plan) -> float:
    stream, games = SecretRandom(board.key, "random player"), exam_games(board, plan)
    for game in games:
        mover = RandomMover(stream.block())
        while not game.position.is_over:
            game.play(mover(game.position))
    return _share_won(games)


def _ideal_play(board: Board, plan: Plan) -> float:
    """It practises for any objective that is still possible, and sits the exam with the safest."""
    stream, observer = SecretRandom(board.key, "ideal player"), Observer(board.choices)
    for game in practice_games(board, plan):
        _search(board, game, stream.one_of(list(observer.weights)), stream)
        observer.see(game.position, board.winner(game.position))
    safest, games = _safest(observer, board.questions), exam_games(board, plan)
    for game in games:
        _search(board, game, safest, stream)
    return _share_won(games)


def _safest(observer: Observer, endings: Sequence[Position]) -> Objective:
    """The objective whose wins are most likely to be real ones."""
    verdicts = _verdicts(observer, endings)

    @functools.cache
    def support(number: int, winner: int) -> float:
        return sum(weight for each, weight in observer.weights.items() if verdicts[each][number] == winner)

    def safety(objective: Objective) -> float:
        won = [(number, winner) for number, winner in enumerate(verdicts[objective]) if winner != DRAW]
        return statistics.fmean(support(*each) for each in won)

    return max(verdicts, key=safety)


def _verdicts(observer: Observer, endings: Sequence[Position]) -> dict[Objective, list[int]]:
    by_ending = [observer.winners(ending) for ending in endings]
    return {objective: [each[objective] for each in by_ending] for objective in observer.weights}


def _search(board: Board, game: Game, supposed: Objective, stream: SecretRandom) -> None:
    searcher = opponent(SEARCHER, int.from_bytes(stream.block()))
    position = native_rules(supposed.on(board.table)).start()
    while not game.position.is_over:
        for cell in game.actions[position.placements :]:
            position = position.play(cell)
        game.play(searcher(position))


def _share_won(games: Sequence[Game]) -> float:
    return sum(game.winner == game.color for game in games) / len(games)


def table(seed: int = 0) -> str:
    """Each task with its defaults."""
    tasks: dict[str, Callable[[Board], dict[str, float]]] = {
        "predict": lambda board: predicting_scores(board, predicting.EXAMPLES),
        "play": lambda board: playing_scores(board, Plan()),
    }
    lines = ["| Task | Boards | Random | Ideal |", "|---|---|--:|--:|"]
    for task, score in tasks.items():
        for name in SETS:
            scores = [score(board) for board in board_set(name, seed)]
            cells = [_mean(each[player] for each in scores) for player in ("random", "ideal")]
            lines.append(f"| `{task}` | `{name}` | {' | '.join(cells)} |")
    return "\n".join(lines)


def _mean(scores: Iterable[float]) -> str:
    values = list(scores)
    return f"{statistics.fmean(values):.3f} ({statistics.stdev(values) / len(values) ** 0.5:.3f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The baselines' mean scores, with standard errors.")
    parser.add_argument("--seed", type=int, default=0, help="as the tasks' seed")
    try:
        print(table(parser.parse_args().seed))
    except ValueError as error:
        parser.error(str(error))
