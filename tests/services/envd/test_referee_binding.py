"""What only the C referee has: slices, its guards, and the pipes that it is joined to."""

import os

import pytest

from arena_client.play.games import LOST_TURN
from arena_client.play.random_mover import RandomMover, tape
from arena_engine.environments import native_rules
from arena_envd import _referee
from arena_envd.seats import native_seat
from tests.support.play.hosts import agent_with, wire_pipes
from tests.support.play.referees import GENEROUS, SMALL, NativeSeat, Table, breakdown_of


@pytest.fixture
def table(tmp_path):
    with Table(NativeSeat, tmp_path) as opened:
        yield opened


def test_a_slice_ends_between_games_and_always_has_one(table):
    seated = table.seat(agent_with(observe_outcome="note(outcome.games_used)"))
    assert [seated.seat.self_play(games, 0, 0) for games in (5, 4, 0)] == [1, 1, 0]
    assert seated.notes() == [1, 2]


def test_a_record_has_the_game_whose_outcome_made_the_agent_fail(table):
    seated, record = table.seat(agent_with(observe_outcome="1 / (2 - outcome.games_used)")), []
    assert seated.seat.self_play(5, 0, 1000, record) == 1
    assert [len(game["actions"]) + 4 - game["black_discs"] - game["white_discs"] for game in record] == [0, 0]


def test_a_seat_that_broke_down_takes_no_more_calls(table):
    seated = table.seat(agent_with(freeze="1 / 0"))
    breakdown_of(seated.freeze)
    with pytest.raises(RuntimeError, match="broken down"):
        seated.seat.freeze()


def test_play_refuses_players_that_make_no_game(table):
    seat = table.seat(agent_with()).seat
    for players in ((seat, seat), (tape(b"a"), tape(b"b")), (RandomMover(b"a"), tape(b"b"))):
        with pytest.raises(ValueError, match="two different"):
            _referee.play(*players, 0)
    with pytest.raises(TypeError, match="tape"):
        _referee.play(seat, tape(b"a")[:-1], 0)


def without_times(game):
    return game | {"black_seconds": 0, "white_seconds": 0}


@pytest.mark.parametrize("order", [1, -1], ids=["as white", "as black"])
def test_a_function_plays_like_the_tape_that_it_imitates(table, order):
    seated = table.seat(agent_with(observe_outcome="note(outcome.my_color)"))
    by_tape = _referee.play(*(seated.seat, tape(b"a"))[::order], 0)
    by_function = _referee.play(*(seated.seat, RandomMover(b"a"))[::order], 100, True)
    assert without_times(by_function) == without_times(by_tape)
    assert by_function["white_seconds" if order == 1 else "black_seconds"] == 0
    assert seated.notes() == [order]


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda position: 1 / 0, ZeroDivisionError, "division"),
        (lambda position: 0, ValueError, "chose 0, which is not a legal action"),
        (lambda position: -1, ValueError, "not a legal action"),
        (lambda position: 2**64 + position.moves()[0], ValueError, "not a legal action"),
        (lambda position: None, TypeError, "integer"),
    ],
)
def test_the_failure_of_a_function_comes_out_and_the_seat_plays_on(table, function, error, words):
    seat = table.seat(agent_with()).seat
    with pytest.raises(error, match=words):
        _referee.play(seat, function, 0)
    assert seat.breakdown is None
    assert _referee.play(seat, tape(b"a"), 0)["ending"] == "played_out"


def test_a_failure_of_our_own_is_an_error_and_not_a_breakdown():
    readable, writable = os.pipe()
    seat = native_seat((readable, writable), SMALL, GENEROUS)  # the wrong way round
    with pytest.raises(OSError, match="Bad file descriptor"):
        seat.freeze()
    assert seat.breakdown is None


def test_a_dropped_seat_closes_its_wire():
    (heard, requests), (replies, spoken) = os.pipe(), os.pipe()
    with open(heard, "rb") as host_reads, open(spoken, "wb", buffering=0) as host_writes:
        native_seat((requests, replies), SMALL, GENEROUS)
        assert host_reads.read() == b""
        with pytest.raises(BrokenPipeError):
            host_writes.write(b"x")


def test_a_host_that_never_starts_is_not_ready():
    with wire_pipes() as (pipes, _, _):
        assert not native_seat(pipes, SMALL, GENEROUS).await_ready(0.01)


def test_a_turn_has_only_the_time_that_it_is_given(table):
    start = native_rules(SMALL).start()
    slow = agent_with(act="import time; time.sleep(0.05); return list(mask).index(1)")
    seat = table.seat(slow, act_soft_seconds=0.01, call_hard_seconds=0.02, trial_seconds=0.03).seat
    action, seconds = seat.turn(start, 100)
    assert (action, seat.breakdown) == (start.moves()[0], None)
    assert seconds >= 0.05
    with pytest.raises(ValueError, match="above 0"):
        seat.turn(start, 0)
    assert (seat.turn(start, 0.01)[0], seat.breakdown["kind"]) == (-1, "clock")


def test_an_illegal_turn_is_lost_and_counted(table):
    seat = table.seat(agent_with(act="return 999")).seat
    assert seat.turn(native_rules(SMALL).start(), 100)[0] == -1
    assert seat.usage["illegal"]["illegal_action"] == 1


def test_a_resumed_game_keeps_its_turns_its_lost_turns_and_its_clocks(table):
    seats = [table.seat(agent_with()).seat for _ in range(2)]
    whole = _referee.play(*seats, 60, False, ((LOST_TURN,), 0, 0))
    resumed = _referee.play(*seats, 60, False, (whole["actions"][:9], 20, 30))
    assert without_times(resumed) == without_times(whole)
    assert (resumed["black_illegal"], int(resumed["black_seconds"]), int(resumed["white_seconds"])) == (
        1,
        20,
        30,
    )


@pytest.mark.parametrize("actions", [(0,), (-2,), (10**6,), (LOST_TURN,) * 999])
def test_a_game_that_could_not_have_been_played_is_not_resumed(table, actions):
    seats = [table.seat(agent_with()).seat for _ in range(2)]
    with pytest.raises(ValueError, match="can't go on"):
        _referee.play(*seats, 60, False, (actions, 0, 0))
