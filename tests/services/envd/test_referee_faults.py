"""The clocks and the breakdowns of both referees, against the real host."""

import time
from dataclasses import replace

import pytest

from arena_client.engine import BLACK, WHITE
from arena_client.play.faults import judge
from arena_client.play.games import OUT_OF_TIME, PLAYED_OUT
from tests.support.play.hosts import agent_with
from tests.support.play.referees import GENEROUS, SMALL, NativeSeat, PythonSeat, breakdown_of

TWO_MOVES = replace(SMALL, turn_limit=2)
HANG = "time.sleep(60)"
AFTER_PREPARE = ["act", "observe_outcome", "freeze"]

# For an error that the host reports in a sound reply. test_wire.py sends such replies through the relay.
unrelayed = pytest.mark.parametrize("table", [NativeSeat, PythonSeat], ids=["c", "python"], indirect=True)


def napping(seconds, **others):
    return agent_with(act=f"time.sleep({seconds}); return legal(mask)[0]", **others)


def ending_of(table, source, **limits):
    """What the referee saw in a short life with all four calls, and the fault that comes of it."""
    seat = table.unprepared(source, TWO_MOVES, **limits)

    def live():
        seat.prepare()
        seat.self_play(1)
        seat.freeze()

    breakdown = breakdown_of(live)
    exit_code = seat.stop(60 if breakdown.kind == "closed" else 0)
    fault = judge(breakdown, exit_code, replace(GENEROUS, **limits))
    return breakdown.kind, fault.kind, fault.detail


@pytest.mark.parametrize("source", [HANG, agent_with(prepare=HANG)], ids=["import", "prepare"])
def test_the_start_limit(table, source):
    seen, fault, detail = ending_of(table, source, start_seconds=0.05)
    assert (seen, fault) == ("timeout", "call_timeout")
    assert "0.05 s" in detail


@pytest.mark.parametrize("method", AFTER_PREPARE)
def test_the_hard_limit(table, method):
    ending = ending_of(table, agent_with(**{method: HANG}), call_hard_seconds=0.1)
    assert ending[:2] == ("timeout", "call_timeout")


@pytest.mark.parametrize("method", AFTER_PREPARE)
def test_the_trial_clock_runs_in_every_call_after_prepare(table, method):
    ending = ending_of(table, agent_with(**{method: HANG}), trial_seconds=0.1)
    assert ending[:2] == ("clock", "clock_exhausted")


def test_the_trial_clock_adds_up_over_games(table):
    seat = table.seat(napping(0.02), TWO_MOVES, trial_seconds=0.1)
    assert breakdown_of(seat.self_play, 50).kind == "clock"
    assert seat.usage.moves < 5


def test_a_clock_is_a_wall_clock_that_stops_while_the_other_side_thinks(table):
    black, white = (table.seat(napping(0.03), replace(SMALL, turn_limit=4)) for _ in range(2))
    started = time.monotonic()
    table.play(black, white, 100)
    elapsed = time.monotonic() - started
    assert min(black.usage.seconds, white.usage.seconds) >= 0.06
    assert black.usage.seconds + white.usage.seconds <= elapsed


def test_the_trial_clock_may_be_spent_on_one_move(table):
    # The pace is 10 / (2,100 x 36), a seventh of a millisecond.
    first_is_slow = "time.sleep(0 if self.calls else 0.05); self.calls += 1; return legal(mask)[0]"
    seat = table.seat(agent_with(act=first_is_slow), TWO_MOVES, trial_seconds=10)
    seat.self_play(2)
    assert (seat.usage.moves, seat.usage.illegal_moves) == (4, 0)


def test_evaluation_games_are_on_the_trial_clock(table):
    seat = table.seat(agent_with(act=HANG), trial_seconds=0.05)
    assert breakdown_of(table.play, b"seed", seat).kind == "clock"


def test_prepare_is_under_no_other_limit_and_is_not_charged(table):
    tiny = {"act_soft_seconds": 0.001, "call_hard_seconds": 0.001, "trial_seconds": 0.001}
    assert table.seat(agent_with(prepare="time.sleep(0.05)"), **tiny).usage.seconds == 0


def test_a_game_clock_takes_the_place_of_the_trial_clock(table):
    source = napping(0.02, observe_outcome="note(outcome.games_used)")
    seat = table.seat(source, TWO_MOVES, trial_seconds=0.001)
    seat.self_play(1, 100)
    assert (seat.notes(), table.play(seat, b"seed", 100).ending) == ([1], PLAYED_OUT)


def test_the_hard_limit_holds_under_a_game_clock(table):
    seat = table.seat(agent_with(act=HANG), call_hard_seconds=0.05)
    assert breakdown_of(table.play, seat, b"seed", 100).kind == "timeout"


def test_the_game_clock_adds_up_over_moves(table):
    seat = table.seat(napping(0.02))
    game = table.play(seat, b"seed", 0.05)
    assert (game.ending, game.winner, seat.usage.illegal_moves) == (OUT_OF_TIME, WHITE, 0)
    assert seat.usage.moves <= 3


def test_running_out_of_a_game_clock_loses_that_game_alone(table):
    slow_once = agent_with(act="time.sleep(0 if self.calls else 1.5); self.calls += 1; return legal(mask)[0]")
    black, white = table.seat(agent_with(), TWO_MOVES), table.seat(slow_once, TWO_MOVES)
    lost, following = table.play(black, white, 1), table.play(black, white, 1)
    assert (lost.ending, lost.winner, len(lost.actions)) == (OUT_OF_TIME, BLACK, 1)
    assert following.ending == PLAYED_OUT


def test_in_self_play_one_game_clock_runs_for_both_colours(table):
    seat = table.seat(napping(0.04, observe_outcome="note(outcome.games_used)"))
    seat.self_play(1, 0.1)
    assert seat.usage.moves <= 3
    assert seat.notes() == []


@unrelayed
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(0)", "SystemExit"),
        ("class Agent(Plain):\n    def __init__(self, needed): pass", "needed"),
    ],
    ids=["exception", "exit", "constructor"],
)
def test_an_agent_that_does_not_load(table, source, words):
    seen, fault, detail = ending_of(table, source)
    assert (seen, fault) == ("load_failed", "load_error")
    assert words in detail


@unrelayed
@pytest.mark.parametrize("method", ["prepare", "observe_outcome", "freeze"])
def test_an_exception_outside_act_is_a_crash_told_in_one_safe_line(table, method):
    seen, fault, detail = ending_of(table, agent_with(**{method: r"raise ValueError('a\nb\x1bc\0d')"}))
    assert (seen, fault) == ("raised", "crash")
    assert detail.endswith("ValueError: a b c d")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("os._exit(9)", 9),
        (agent_with(act="sys.exit()"), 0),
        (agent_with(observe_outcome="exit(3)"), 3),
        (agent_with(freeze="os.kill(os.getpid(), 15)"), 143),
    ],
    ids=["import", "act", "observe_outcome", "signal"],
)
def test_an_exit_is_a_crash(table, source, status):
    seen, fault, detail = ending_of(table, source)
    assert (seen, fault) == ("closed", "crash")
    assert f"status {status};" in detail


def test_closing_the_wire_and_living_on_is_a_protocol_error(table):
    seat = table.seat(agent_with(act=f"os.closerange(3, 10); {HANG}"))
    breakdown = breakdown_of(seat.self_play, 1)
    assert (breakdown.kind, judge(breakdown, seat.stop(), GENEROUS).kind) == ("closed", "protocol_error")


def test_writing_on_the_wire_is_a_protocol_error(table):
    source = agent_with(act=f"sys._getframe(1).f_locals['self'].replies.write(b'scribble'); {HANG}")
    assert ending_of(table, source)[:2] == ("garbage", "protocol_error")


def test_one_sides_breakdown_leaves_the_other_fit_to_play(table):
    sound, leaving = table.seat(agent_with()), table.seat(agent_with(act="sys.exit()"))
    assert breakdown_of(table.play, sound, leaving, 100).kind == "closed"
    assert table.play(sound, b"seed").ending == PLAYED_OUT
