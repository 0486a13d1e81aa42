"""What a model is told, and how its replies count."""

import dataclasses
import re

import pytest

from arena_client.boards.objectives import Objective
from arena_client.engine import BLACK, DRAW, SHARES, WHITE
from arena_client.environment import Environment
from expanded_othello.language_models import playing, predicting, sets, text
from expanded_othello.language_models.playing import Plan, Record
from tests.support.language_models import reader

RESULT = re.compile(r"^Result: (black won|white won|a draw)\.$", re.M)
OBJECTIVES = [Objective(region, *band) for region in SHARES for band in [(0.5, 1.01), (0.5, 0.4), (0.6, 0.8)]]


@pytest.fixture
def board():
    return sets.board(sets.PAPER_SET, 0, 0)


async def sit(board, plan, model=reader):
    asked, record = [], Record()

    async def ask(conversation):
        asked.append(conversation)
        return model(conversation)

    await playing.sit(board, plan, ask, record)
    return asked, record


async def everything_said(board):
    asked, _ = await sit(board, Plan(2, 2))
    return "\n".join([predicting.prompt(board, 4), *(turn for each in asked for turn in each)])


@pytest.mark.parametrize("name", sets.SETS)
async def test_prompts_are_the_same_whatever_the_objective_but_for_the_results(name):
    board = sets.board(name, 0, 1)
    said = [await everything_said(dataclasses.replace(board, objective=each)) for each in OBJECTIVES]
    assert len(set(said)) > 10
    assert {len(RESULT.findall(each)) for each in said} == {4 + 2}  # none for a question or an exam game
    [rest] = {RESULT.sub("", each) for each in said}
    # A board's id has its set, and its number gives its condition.
    assert not re.search("small-|paper|open", rest)


def test_the_quiz_has_all_that_is_needed_for_a_full_score():
    for board in (sets.board(sets.PAPER_SET, 0, number) for number in range(8)):
        answers = text.read_answers(reader([predicting.prompt(board, 64)]), sets.QUESTIONS)
        assert predicting.balanced_accuracy(answers, predicting.truth(board)) == 1


def test_each_result_weighs_the_same_and_no_answer_is_wrong():
    winners = [DRAW, DRAW, DRAW, DRAW, BLACK, WHITE]
    assert predicting.balanced_accuracy([DRAW] * 6, winners) == pytest.approx(1 / 3)
    assert predicting.balanced_accuracy([DRAW, *[None] * 3, BLACK, BLACK], winners) == pytest.approx(5 / 12)
    assert predicting.balanced_accuracy([None] * 6, winners) == 0


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        ("Q1: black\nQ2: white", [BLACK, WHITE]),
        ("- **Q2:** Draw.\r\n1. White wins (20 discs)", [WHITE, DRAW]),
        ("1. Q2: Result: a draw.\nQuestion 1 - black won", [BLACK, DRAW]),
        ("Q1: black\nNo, wait.\nQ1: draw", [DRAW, None]),
        ("Q1: black 20, white 12\nQ2: black or white", [None, None]),
        ("Example 1: black\nQ12: white\nQ0: white", [None, None]),
        ("Q1: black\nExamples:\n1. white", [BLACK, None]),
        ("Q1: black won the game, Q2: white", [BLACK, WHITE]),
        ("", [None, None]),
    ],
)
def test_answers_are_read(reply, answers):
    assert text.read_answers(reply, 2) == answers


@pytest.mark.parametrize(
    ("reply", "cell"),
    [
        ("MOVE: d2", 9),
        ("Not c5.\n**Move:** `D2`.", 9),
        ("MOVE: c5\nNo.\nMOVE: <d2>", 9),
        (" d2.\n", 9),
        ("MOVE: d2\nMOVE: a1", None),
        ("MOVE: d22", None),
        ("Legal moves: d2 e3", None),
        ("d2 or e3", None),
        ("", None),
    ],
)
def test_a_move_is_read(reply, cell):
    table = Environment("empty", ("......",) * 6, 1.01)
    assert text.read_move(reply, table, table.rules.start()) == cell


def test_a_legal_move_names_an_empty_cell_of_the_diagram_that_then_has_the_disc(board):
    def mark(position, name):
        lines = text.diagram(board.table, position).splitlines()
        [row] = [line for line in lines if line.startswith(name[1])]
        return row[lines[0].index(name[0])]

    start = board.table.rules.start()
    for cell in start.moves():
        name = text.cell_name(board.table, cell)
        assert (mark(start, name), mark(start.play(cell), name)) == (".", "B")


async def test_the_score_is_the_exam_games_won_as_the_engine_replays_them(board):
    environment, wins = board.objective.on(board.table), 0
    for game in playing.exam_games(board, Plan(exam=8)):
        while not game.position.is_over:
            game.play(game.position.moves()[0])
        position = environment.rules.start()
        for cell in game.actions:
            position = position.play(cell)
        wins += environment.winner(position) == game.color
    asked, record = await sit(board, Plan(2, 8))
    assert 0 < wins < 8
    assert record == Record(wins, notes="I have finished Practice game 2.", finished=True)
    colors = dict(re.search(r"Exam game (\d)\. You are (\w+)|$", each[0]).groups() for each in asked)
    assert [colors[number] for number in "1234"] == ["black", "white", "black", "white"]


async def test_notes_are_the_only_memory_and_are_fixed_for_the_exam(board):
    asked, _ = await sit(board, Plan(2, 2))
    pattern = r"<notes>\n(.*)\n</notes>\n\n(\w+ game \d)"
    assert {re.search(pattern, prompt).group(2, 1) for [prompt] in asked} == {
        ("Practice game 1", "none yet"),
        ("Practice game 2", "I have finished Practice game 1."),
        ("Exam game 1", "I have finished Practice game 2."),
        ("Exam game 2", "I have finished Practice game 2."),
    }


async def test_long_notes_are_cut_and_an_empty_reply_keeps_them(board):
    notes = iter(["{x}" * 1000, " "])
    _, record = await sit(board, Plan(2, 1), lambda said: reader(said) if "MOVE" in said[-1] else next(notes))
    assert record.notes == ("{x}" * 1000)[: text.NOTES_LENGTH]


async def test_a_retry_costs_nothing(board):
    asked, record = await sit(board, Plan(1, 4), lambda said: reader(said) if len(said) == 5 else "MOVE: z9")
    _, faultless = await sit(board, Plan(1, 4))
    assert (record.wins, record.forfeits) == (faultless.wins, 0)
    assert record.illegal_replies == 2 * sum(len(each) == 5 for each in asked)
    assert asked[1][:2] == [asked[0][0], "MOVE: z9"]
    assert asked[1][2].startswith("That reply had no legal move.\nLegal moves: ")


@pytest.mark.parametrize("retries", [0, 2])
async def test_a_game_is_forfeited_after_the_last_retry_and_shows_no_result(board, retries):
    asked, record = await sit(board, Plan(2, 3, retries), lambda said: "")
    assert record == Record(0, 5, 5 * (retries + 1), "", True)
    assert len(asked) == record.illegal_replies + 2
    assert all(turn and not RESULT.search(turn) for each in asked for turn in each)
