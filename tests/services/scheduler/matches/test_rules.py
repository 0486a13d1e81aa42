"""Ratings, time controls and a match's standings, on examples that can be worked by hand."""

import math

import pytest

from arena_client.engine import BLACK, WHITE
from arena_client.environment import Environment
from arena_client.play.games import LOST_TURN
from arena_grading.scoring.ratings import Rating, finalists, fit
from arena_scheduler.matches.game import TimedGame
from arena_scheduler.matches.standings import PERSON, Result, challenge_order, playoff_order
from arena_scheduler.matches.time_control import TimeControl

# Black leads 4-1, the sides are level at 3-3, and black wins 5-2.
THREE_MOVES = Environment("three", ("......",) * 6, 1.01, turn_limit=3)


def ratings_of(*matches):
    """Each is (one, other, wins, draws, losses)."""
    records = []
    for one, other, *record in matches:
        records += [(one, {other: record}), (other, {one: record[::-1]})]
    return {each.handle: each.rating for each in fit(records)}


def test_odds_of_ten_to_one_are_400_points_and_a_draw_is_half_a_win():
    assert ratings_of(("a", "b", 100_000, 0, 10_000)) == pytest.approx({"a": 1700, "b": 1300}, abs=0.1)
    assert ratings_of(("a", "b", 2, 4, 0)) == ratings_of(("a", "b", 1, 0, 1), ("a", "b", 3, 0, 1))


def test_an_unbeaten_agent_has_a_finite_rating():
    # At odds x against the anchor and x * x against b: 20 / (1 + x * x) = 2 * (x / (1 + x) - 1 / 2).
    x = 10 ** ((ratings_of(("a", "b", 20, 0, 0))["a"] - 1500) / 400)
    assert 20 / (1 + x * x) == pytest.approx((x - 1) / (x + 1), rel=1e-4)
    chain = ratings_of(*((f"p{n}", f"p{n + 1}", 100_000, 0, 0) for n in range(9)))
    assert list(chain) == [f"p{n}" for n in range(10)]
    assert chain["p0"] - 1500 == pytest.approx(1500 - chain["p9"], abs=0.01)


def test_the_same_score_against_a_stronger_opponent_is_worth_more():
    rated = ratings_of(("top", "low", 18, 0, 2), ("a", "top", 5, 0, 5), ("b", "low", 5, 0, 5))
    assert rated["a"] > rated["b"] + 100


def test_games_that_both_forfeited_are_counted_and_move_no_rating():
    assert fit([("a", {"b": (0, 0, 2)}), ("b", {"a": (0, 0, 2)})]) == [
        Rating(each, 1500, 2, 1) for each in "ab"
    ]
    assert fit([]) == []


def test_the_finalists_are_the_best_four_with_enough_games_and_opponents():
    counts = {
        "a": (19, 6),
        "b": (20, 6),
        "c": (99, 5),
        "d": (20, 7),
        "e": (21, 6),
        "f": (20, 6),
        "g": (50, 9),
    }
    ratings = [Rating(handle, 2000 - place, *counts[handle]) for place, handle in enumerate(counts)]
    assert finalists(ratings, 20, 6) == ["b", "d", "e", "f"]
    assert finalists(ratings, 50, 1) == ["c", "g"]


@pytest.mark.parametrize(
    ("text", "control"),
    [
        ("3/3/100/15/8", TimeControl(180, 180, 100, 900, 8 * 3600)),
        ("0:30/2", TimeControl(30, 120, 100, math.inf, math.inf)),
        ("1/0/50/0/0:45", TimeControl(60, 0, 50, math.inf, 2700)),
    ],
)
def test_a_time_control_is_read_as_arimaa_writes_it(text, control):
    assert TimeControl.parse(text) == control


@pytest.mark.parametrize("text", ["", "3", "3m/3m", "0/3", "0:75/1", "3/3/101", "3/20/100/15", "1/1/1/1/1/1"])
def test_a_wrong_time_control_is_explained(text):
    with pytest.raises(ValueError, match=r"time control.*; (write|give)"):
        TimeControl.parse(text)


@pytest.mark.parametrize(
    ("text", "moves", "reserve"),
    [
        ("3/3/100/15/8", [60], 300),
        ("3/3/100/15/8", [240], 120),
        ("3/3/100/15/8", [0] * 5 + [200], 880),
        ("3/3/50/15/8", [60, 200], 220),
        ("3/3/0", [1], 180),
    ],
)
def test_the_reserve(text, moves, reserve):
    assert TimeControl.parse(text).reserve_after(moves) == reserve


def played(control, *seconds, untimed=0, illegal=()):
    game = TimedGame(THREE_MOVES, TimeControl.parse(control), 2, untimed)
    for number, taken in enumerate(seconds):
        game = game.after(LOST_TURN if number in illegal else game.position.moves()[0], taken)
    return game.ending, game.winner


def test_how_a_timed_game_ends():
    assert played("1/1", 120, 1, 60) == ("played_out", BLACK)
    assert played("1/1", 120, 1, 60.1) == ("out_of_time", WHITE)
    assert played("1/1", 10**6, 1, 10**6, untimed=BLACK) == ("played_out", BLACK)
    assert played("1/1/100/0/0:01", 30, 29) == (None, 0)
    assert played("1/1/100/0/0:01", 30, 30) == ("game_time", 0)
    assert played("1/1/100/0/0:01", 60) == ("game_time", BLACK)
    assert played("1/1", 1, 1, 1, illegal={0, 2}) == ("illegal_moves", WHITE)
    assert played("1/1", 1, 121, illegal={0}) == ("out_of_time", 0)


def games(text):
    """Each is black, white, the winner or =, the moves, and perhaps each side's seconds. P is the person."""
    results = []
    for game in text.split(","):
        (black, white, winner), moves, *seconds = game.split()
        sides = [PERSON if side == "P" else side for side in (black, white)]
        color = {black: BLACK, white: WHITE, "=": 0}[winner]
        results.append(Result(*sides, color, int(moves), *map(float, seconds)))
    return results


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("abb 60, bab 60, ac= 60, cac 60, bcc 60, cb= 60", "cba"),
        # Two points each. b's long loss is not counted, and c's long draw is.
        ("aba 90, bab 20, ac= 50, ca= 50, bcb 30, cbc 20", "bca"),
        # The same points and moves, so the quickest thinker.
        ("ab= 9 5 1, ba= 9 1 5, ac= 9 1 2, ca= 9 2 1, bc= 9 1 1, cb= 9 1 1", "bca"),
        ("ab= 9, ba= 9, ac= 9, ca= 9, bc= 9, cb= 9", "abc"),
        # x has been disqualified.
        ("axa 9, xaa 9, abb 9, bc= 9", "bca"),
    ],
)
def test_a_playoffs_order(text, order):
    assert "".join(tally.side for tally in playoff_order(list("abc"), games(text))) == order


def test_a_game_that_both_forfeit_gives_neither_a_point():
    both = TimedGame(THREE_MOVES, TimeControl(1, 1), 3).forfeited({BLACK, WHITE})
    tallies = playoff_order(["a", "b"], [Result("a", "b", both.winner, 0, ending=both.ending)])
    assert [(tally.points, tally.record.losses) for tally in tallies] == [(0, 1), (0, 1)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Paa 60, aP= 60", "a"),
        ("PaP 60, aP= 10", PERSON),
        ("PaP 40, aPa 39, Pa= 60", "a"),
        ("PaP 39, aPa 40, Pa= 60", PERSON),
        # Thinking time breaks no tie here.
        ("PaP 40 99 1, aPa 40 1 99", PERSON),
    ],
)
def test_the_agent_wins_a_challenge_only_by_being_ahead(text, first):
    assert challenge_order("a", games(text))[0].side == first


def test_a_fault_loses_even_to_a_side_that_moved_illegally():
    game = TimedGame(THREE_MOVES, TimeControl(1, 1), 3).after(LOST_TURN, 0)
    assert game.given_up("fault", 0).winner == BLACK
