"""The sets of boards, and the baselines on them."""

import dataclasses
import hashlib
import subprocess
import sys
from collections import Counter

import pytest

from arena_client.boards.conditions import condition_of
from arena_client.boards.objectives import Objective
from arena_client.boards.observer import Observer
from arena_client.boards.presets import CONDITIONS
from arena_client.engine import BLACK, DRAW, WHITE
from expanded_othello.language_models import baselines, playing, predicting, sets, text
from tests.support.agents import ROOT
from tests.support.language_models import reader

# Published scores depend on these. Never change one: add a set with a new name, or raise the tasks' version.
CONTENTS = {"small-paper-1": "bc32cac7d7fdad56", "small-open-1": "14d76b0119609124"}
PROMPTS = {1: "525d8e52fca3bd2a"}


def digest(things):
    return hashlib.sha256(repr(things).encode()).hexdigest()[:16]


def contents(board):
    endings = [*board.questions, *board.examples(predicting.EXAMPLES)]
    games = [*playing.practice_games(board, playing.Plan()), *playing.exam_games(board, playing.Plan())]
    for game in games:
        while not game.position.is_over:
            game.play(game.position.moves()[0])
    return (
        (board.table.id, board.table.board, board.table.turn_limit, tuple(board.objective)),
        [tuple(each) for region in board.choices.values() for each in region],
        [(board.table.marked(ending), board.winner(ending)) for ending in endings],
        [(game.color, game.actions, game.winner) for game in games],
    )


@pytest.mark.parametrize("name", [sets.PAPER_SET, pytest.param(sets.OPEN_SET, marks=pytest.mark.long)])
def test_a_version_never_changes(name):
    assert set(CONTENTS) == set(sets.SETS)
    assert digest([contents(board) for board in sets.board_set(name)]) == CONTENTS[name]


async def test_the_prompts_change_only_with_the_tasks_version():
    board, asked = sets.board(sets.PAPER_SET, 0, 0), []

    async def ask(conversation):
        asked.append(list(conversation))
        return "" if 3 <= len(asked) <= 5 else reader(conversation)

    await playing.sit(board, playing.Plan(), ask, playing.Record())
    assert digest([predicting.prompt(board, predicting.EXAMPLES), asked]) == PROMPTS[text.VERSION]


def test_the_paper_set_has_each_condition_equally_often_and_no_board_hints_at_its_own():
    boards = sets.board_set(sets.PAPER_SET)
    found = Counter(condition_of(board.objective.on(board.table)) for board in boards)
    assert found == {condition.name: 6 for condition in CONDITIONS}
    for board in boards:
        possible = [each.k for each in CONDITIONS if each.turn_limit == board.table.turn_limit]
        assert [each.k for each in board.choices["discs"]] == possible


def test_another_seed_draws_other_games():
    first, other = (sets.board(sets.OPEN_SET, seed, 0) for seed in (0, 1))
    assert predicting.prompt(first, 0) != predicting.prompt(other, 0)


@pytest.mark.parametrize("name", sets.SETS)
def test_questions_are_unseen_and_no_single_answer_scores_over_a_half(name):
    for board in (sets.board(name, 0, number) for number in range(8)):
        asked = {tuple(board.table.marked(each)) for each in board.questions}
        assert len(asked) == sets.QUESTIONS
        assert asked.isdisjoint(tuple(board.table.marked(each)) for each in board.examples(64))
        winners = predicting.truth(board)
        assert winners == [
            board.objective.on(board.table).winner(_on(board, each)) for each in board.questions
        ]
        for answer in BLACK, WHITE, DRAW:
            assert predicting.balanced_accuracy([answer] * len(winners), winners) <= 0.5


def _on(board, ending):
    """The same position under the environment's own rules."""
    rules = board.objective.on(board.table).rules
    return type(ending)(rules, ending.mover, ending.other, ending.player, ending.placements, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("open-1", 0), "boards must be small-paper-1 or small-open-1, not 'open-1'"),
        ((sets.PAPER_SET, "one"), "seed must be a whole number from 0 to 4,294,967,295, not 'one'"),
        ((sets.PAPER_SET, True), "seed must be a whole number"),
        ((sets.PAPER_SET, -1), "seed must be a whole number"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        sets.board_set(*arguments)


def test_the_ideal_observer_knows_only_what_the_examples_show():
    board = sets.board(sets.OPEN_SET, 0, 0)
    possible = [dataclasses.replace(board, objective=each) for each in Observer(board.choices).weights][::20]
    blind = baselines.best_answers(Observer(board.choices), board.questions)
    for each in possible:
        expected = predicting.balanced_accuracy(blind, predicting.truth(each))
        assert baselines.predicting_scores(each, 0)["ideal"] == expected < 1
        assert baselines.predicting_scores(each, 128)["ideal"] == 1


def test_the_ideal_player_gains_only_by_practice():
    board = sets.board(sets.PAPER_SET, 0, 6)  # more discs or fewer, and nothing else
    both = [dataclasses.replace(board, objective=Objective("discs", 0.5, k)) for k in (1.01, -0.01)]

    def total(practice):
        return sum(baselines.playing_scores(each, playing.Plan(practice))["ideal"] for each in both)

    assert total(0) <= 1 < 1.5 <= total(2)


@pytest.mark.long
def test_the_manual_has_the_table_that_its_command_prints():
    module = "expanded_othello.language_models.baselines"
    table = subprocess.check_output([sys.executable, "-m", module], text=True)
    page = (ROOT / "docs/researcher/language-models.md").read_text()
    assert len(table.splitlines()) == 6
    assert table in page
    assert f"python -m {module}" in page
