"""Games under both referees, against the real host."""

from dataclasses import replace
from itertools import pairwise

import pytest

from arena_client.boards.presets import preset
from arena_client.engine import BLACK, DRAW, WHITE
from arena_client.environment import Environment
from arena_client.play.games import ILLEGAL_CAUSES, ILLEGAL_MOVES, LOST_TURN, PLAYED_OUT
from tests.support.play.hosts import agent_with
from tests.support.play.referees import SMALL, NativeSeat, PythonSeat, Table
from tests.support.play.slow_rules import SlowGame, winner
from tests.support.reference import GAMES, board, environment_of

PLAIN = agent_with()
ONE_MOVE = replace(SMALL, turn_limit=1)

REFERENCE_CASES = {
    "a pass": lambda game: (
        game["turn_rule"] == "default" and any(one[0] == other[0] for one, other in pairwise(game["plies"]))
    ),
    "a share of exactly K": lambda game: "toolkit_winner" in game,
}

ERRATIC = """
import zlib
class Agent:
    seen = 0
    def prepare(self, info):
        note(dict(info))
    def act(self, obs, mask):
        self.seen = zlib.crc32(repr((obs, mask)).encode(), self.seen)
        if random.random() < {slip_rate}:
            return random.choice([lambda: -7, lambda: 10**30, lambda: None, lambda: 1 / 0])()
        return random.choice(legal(mask))
    def observe_outcome(self, outcome):
        note(dict(outcome), self.seen)
    def freeze(self):
        note(self.seen)
"""


@pytest.fixture(params=[NativeSeat, PythonSeat], ids=["c", "python"])
def table(request, tmp_path):
    """The relay knows no rules. test_wire.py and test_referee_faults.py play through it."""
    with Table(request.param, tmp_path) as opened:
        yield opened


def slipping(*calls, **others):
    """Moves illegally at these calls of `act`, counted from 1."""
    act = f"self.calls += 1; return -5 if self.calls in {calls} else legal(mask)[0]"
    return agent_with(act=act, **others)


def everything_that_happens(table, environment, slip_rate):
    first, second = (table.seat(ERRATIC.format(slip_rate=rate), environment) for rate in (slip_rate, 0.02))
    first.self_play(2)
    games = [table.play(*sides) for seed in (b"a", b"b") for sides in ((first, seed), (seed, first))]
    first.freeze()
    games += [table.play(*sides, 100) for sides in ((first, second), (second, first)) * 2]
    return games, first.notes(), [replace(seat.usage, seconds=0) for seat in (first, second)]


@pytest.mark.parametrize(
    ("environment", "slip_rate"),
    [
        (preset(0), 0),
        (preset(33), 0.1),
        (preset(53), 0.3),
        (Environment("through", board(7, 9, {2, 13, 21, 32, 33, 47}), 0.8, None, True), 0.05),
        (Environment("again", board(9, 5, {7, 40}), -0.01, turn_rule="fewer_consecutive"), 0.1),
        (Environment("all", board(16, 16, {0, 121, 134, 255}), 0.35, 20, True, "fewer_consecutive"), 0.1),
    ],
    ids=lambda value: getattr(value, "id", value),
)
def test_the_referees_play_the_same_games(tmp_path, environment, slip_rate):
    with Table(NativeSeat, tmp_path) as native, Table(PythonSeat, tmp_path) as pure:
        games, notes, usage = everything_that_happens(native, environment, slip_rate)
        assert (games, notes, usage) == everything_that_happens(pure, environment, slip_rate)
    assert len({game.actions for game in games}) > 4
    assert bool(usage[0].illegal_moves) == bool(slip_rate)


def test_a_games_record_replays_to_its_result(table):
    game = table.play(b"seed", table.seat(slipping(2)))
    replay = SlowGame(SMALL)
    for action in game.actions:
        if action == LOST_TURN:
            assert replay.player == WHITE
            replay.lose_turn()
        else:
            assert action in replay.moves()
            replay.play(action)
    assert (replay.moves(), replay.counts()) == ([], (game.black_discs, game.white_discs))
    assert (game.actions.index(LOST_TURN), game.black_illegal, game.white_illegal) == (3, 0, 1)


def following(game, color):
    """Makes one side's moves of a reference game, and notes those that it was offered."""
    actions = [action for mover, action, _ in game["plies"] if mover == color]
    return agent_with(act=f"note(legal(mask)); self.calls += 1; return {actions}[self.calls - 1]")


@pytest.mark.parametrize("case", REFERENCE_CASES)
def test_a_side_is_asked_only_when_it_has_a_move_and_the_winner_goes_by_k(table, case):
    reference = next(filter(REFERENCE_CASES[case], GAMES))
    seats = {
        color: table.seat(following(reference, color), environment_of(reference)) for color in (BLACK, WHITE)
    }
    game = table.play(seats[BLACK], seats[WHITE])
    for color, seat in seats.items():
        assert seat.notes() == [legal for mover, _, legal in reference["plies"] if mover == color]
    assert (game.ending, game.winner, game.black_illegal, game.white_illegal) == (
        PLAYED_OUT,
        reference["winner"],
        0,
        0,
    )


@pytest.mark.parametrize(
    ("act", "cause", "said"),
    [
        ("return 0", "illegal_action", ""),
        ("return 14", "illegal_action", ""),
        ("return -1", "illegal_action", ""),
        ("return 256 + legal(mask)[0]", "illegal_action", ""),
        ("return 2**31 - 1", "illegal_action", ""),
        ("return 2**32 + legal(mask)[0]", "illegal_action", ""),
        ("return float(legal(mask)[0])", "not_an_integer", "act returned a float"),
        ("self.calls += 1; raise KeyError(self.calls)", "exception", "KeyError: 1"),
        ("time.sleep(0.03); return legal(mask)[0]", "too_slow", ""),
    ],
)
def test_each_cause_loses_the_turn_and_counts_toward_a_forfeit(table, act, cause, said):
    seat = table.seat(agent_with(act=act), ONE_MOVE, act_soft_seconds=0.003 if cause == "too_slow" else 100)
    game = table.play(seat, b"seed")
    assert (game.actions[0], game.black_illegal, game.white_discs) == (LOST_TURN, 1, 4)
    seat.self_play(1)  # black's third illegal move is the game's fifth
    assert seat.usage.illegal == {**dict.fromkeys(ILLEGAL_CAUSES, 0), cause: 6}
    assert (seat.usage.moves, seat.usage.first_illegal.split(": ", 1)[-1]) == (6, said)


def test_the_third_illegal_move_loses_even_for_the_side_that_would_have_won(table):
    game = table.play(b"seed", table.seat(slipping(4, 5, 6), replace(SMALL, k=-0.01)))
    assert winner(game.black_discs, game.white_discs, -0.01) == WHITE
    assert (game.winner, game.ending, game.white_illegal) == (BLACK, ILLEGAL_MOVES, 3)


def test_illegal_moves_are_counted_for_each_side_and_each_game(table):
    seat = table.seat(slipping(1, 2, 3, 4, 6, 7, 8, 9, observe_outcome="note(self.calls)"), ONE_MOVE)
    seat.self_play(2)
    assert (seat.notes(), seat.usage.illegal_moves) == ([5, 10], 8)


@pytest.mark.parametrize("limit", [1, 100])
def test_the_number_of_illegal_moves_is_a_setting(table, limit):
    black, white = (table.seat(agent_with(act="return 0"), illegal_moves=limit) for _ in range(2))
    game = table.play(black, white)
    assert (game.actions, game.ending) == ((LOST_TURN,) * (2 * limit - 1), ILLEGAL_MOVES)


@pytest.mark.parametrize("league", [False, True], ids=["evaluation", "league"])
@pytest.mark.parametrize(("k", "by_the_rules", "scored"), [(-0.01, BLACK, DRAW), (1.01, WHITE, WHITE)])
def test_an_illegal_move_turns_a_win_into_a_draw_and_leaves_a_loss(table, league, k, by_the_rules, scored):
    environment = replace(ONE_MOVE, k=k)
    game = table.play(table.seat(slipping(1), environment), table.seat(PLAIN, environment) if league else b"")
    assert (game.ending, winner(game.black_discs, game.white_discs, k)) == (PLAYED_OUT, by_the_rules)
    assert game.winner == scored


def test_whites_win_after_an_illegal_move_is_a_draw_too(table):
    game = table.play(b"seed", table.seat(slipping(1), replace(SMALL, k=-0.01, turn_limit=2)))
    assert (game.black_discs > game.white_discs, game.white_illegal, game.winner) == (True, 1, DRAW)


def test_a_win_by_forfeit_is_a_draw_for_a_side_that_moved_illegally_itself(table):
    game = table.play(table.seat(slipping(1, 2, 3)), table.seat(slipping(1)))
    assert (game.ending, game.black_illegal, game.white_illegal, game.winner) == (ILLEGAL_MOVES, 3, 1, DRAW)


def test_self_play_reports_the_winner_by_the_rules_alone(table):
    seat = table.seat(
        slipping(1, observe_outcome="note(dict(outcome))"), replace(ONE_MOVE, k=-0.01), budget=7
    )
    seat.self_play(1)
    expected = {"winner": BLACK, "black_discs": 1, "white_discs": 4}
    assert seat.notes() == [{**expected, "my_color": BLACK, "games_used": 1, "budget": 7}]


def test_colours_alternate_and_only_self_play_is_counted_or_reported(table):
    seat = table.seat(agent_with(observe_outcome="note(outcome.games_used, outcome.my_color)"))
    table.play(seat, b"seed")
    seat.self_play(3)
    table.play(b"seed", seat)
    table.play(seat, table.seat(PLAIN), 100)
    seat.self_play(1)
    assert seat.notes() == [(1, BLACK), (2, WHITE), (3, BLACK), (4, WHITE)]


def test_a_forfeited_self_play_game_uses_budget_and_gives_no_outcome(table):
    source = slipping(2, 3, 4, 5, 6, observe_outcome="note(outcome.games_used, outcome.my_color)")
    seat = table.seat(source, ONE_MOVE)
    seat.self_play(3)
    assert seat.notes() == [(1, BLACK), (3, BLACK)]


def test_a_board_with_no_first_move_still_gives_an_outcome(table):
    source = agent_with(observe_outcome="note(outcome.winner, outcome.black_discs, outcome.white_discs)")
    seat = table.seat(source, Environment("dead", board(4, 4, {6, 9}), 1.01))
    seat.self_play(1)
    assert (seat.notes(), seat.usage.moves) == ([(BLACK, 2, 0)], 0)
