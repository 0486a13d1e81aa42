"""The smoke test. Most agents here only claim to take time, so that the machine's speed decides nothing."""

from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

import pytest

from arena_client.limits import Limits
from arena_client.offline.process_seat import LocalSeat, local_seat
from arena_client.play import agent_host
from arena_client.play.faults import Breakdown
from arena_client.play.referee import Reply
from arena_client.play.smoke import smoke_test
from tests.support.play.hosts import agent_with, notes_of, write_agent
from tests.support.play.referees import GENEROUS


class Pretender:
    """A link that answers in an agent's place. `frozen` has the settings that change at `freeze`."""

    def __init__(self, seconds=0.0001, outcome_seconds=0, other_seconds=0, slip=None, frozen=None):
        self.seconds, self.outcome_seconds, self.other_seconds = seconds, outcome_seconds, other_seconds
        self.slip, self.frozen, self.calls = slip, frozen or {}, []

    def prepare(self, environment, budget, timeout):
        return self._reply("prepare", self.other_seconds)

    def act(self, position, timeout):
        slip, self.slip = self.slip, None
        if isinstance(slip, Breakdown):
            raise slip
        return slip or self._reply("act", self.seconds)._replace(action=position.moves()[0])

    def observe_outcome(self, outcome, timeout):
        return self._reply("observe_outcome", self.outcome_seconds)

    def freeze(self, timeout):
        vars(self).update(self.frozen)
        return self._reply("freeze", self.other_seconds)

    def stop(self, grace_seconds):
        return None

    def _reply(self, call, seconds):
        if call not in self.calls[-1:]:
            self.calls.append(call)
        return Reply(seconds=seconds)


async def smoke(*tries, **options):
    """`tries` has a Pretender's settings for each seat opened; the last is for all that follow."""
    seats = []

    @asynccontextmanager
    async def open_seat(environment):
        link = Pretender(**tries[min(len(seats), len(tries) - 1)])
        seats.append((environment.id, link.calls))
        yield LocalSeat(link, environment, Limits())

    return await smoke_test(open_seat, Limits(), **options), seats


async def test_a_sound_agent_gets_all_four_calls_on_five_boards_and_two_games_after_freeze():
    report, seats = await smoke({})
    calls = ["prepare", "act", "observe_outcome", "freeze"]
    assert seats == [
        ("preset-0", calls),
        ("preset-4", [*calls, "act"]),
        ("smoke-6x7", calls),
        ("smoke-9x12", calls),
        ("smoke-9x9", [*calls, "act"]),
    ]
    assert (report.passed, report.problem, report.warnings) == (True, "", ())
    assert [board.mean_reached for board in report.boards] == pytest.approx([0.0001] * 5)
    assert [round(1000 * board.mean_allowed, 1) for board in report.boards] == [2.2, 1.2, 3.4, 1.3, 1.8]


async def test_the_pace_is_judged_by_board_and_reported_with_both_means():
    report, seats = await smoke({"seconds": 0.002})
    assert [board.passed for board in report.boards] == [True, False, True, False, False]
    assert [name.partition("-")[2] for name, _ in seats] == [
        "0",
        "4",
        "4",
        "6x7",
        "9x12",
        "9x12",
        "9x9",
        "9x9",
    ]
    assert not report.passed
    assert report.problem.startswith("On preset 4: Too slow: 2.00 ms a move, where 1.19 ms is allowed.")


async def test_a_board_is_stopped_once_its_allowance_is_spent():
    report, _ = await smoke({"seconds": 0.05}, presets=[0])
    [board] = report.boards
    assert (board.passed, board.moves, board.mean_reached) == (False, 3, pytest.approx(0.05))


@pytest.mark.parametrize(
    ("settings", "passed"), [({"outcome_seconds": 0.5}, False), ({"other_seconds": 4}, True)]
)
async def test_observe_outcome_counts_toward_the_pace_and_prepare_and_freeze_do_not(settings, passed):
    report, _ = await smoke(settings, presets=[0])
    assert report.passed == passed


@pytest.mark.parametrize("seconds", [0.01, 1.5], ids=["over the pace", "over the soft limit"])
async def test_one_slow_try_is_forgiven(seconds):
    report, seats = await smoke({"seconds": seconds}, {}, presets=[0])
    assert (report.passed, len(seats)) == (True, 2)
    assert report.boards[0].mean_reached == pytest.approx(0.0001)


@pytest.mark.parametrize("seconds", [0.0001, 0.01], ids=["fast", "slow too"])
@pytest.mark.parametrize(
    ("slip", "fault", "words"),
    [
        (Reply(0), None, "action_mask does not allow"),
        (Reply(status=agent_host.NOT_AN_INTEGER), None, "did not return an integer"),
        (Reply(status=agent_host.RAISED, detail="KeyError:\x1b7"), None, "an exception (KeyError: 7)"),
        (Breakdown("timeout"), "call_timeout", "did not return in time"),
        (Breakdown("garbage"), "protocol_error", "wire"),
    ],
    ids=["illegal", "not an integer", "exception", "timeout", "garbage"],
)
async def test_one_illegal_move_or_fault_fails_with_no_second_try(slip, fault, words, seconds):
    report, seats = await smoke({"slip": slip, "seconds": seconds}, {}, presets=[0])
    assert (report.passed, report.boards[0].fault, len(seats)) == (False, fault, 1)
    assert words in report.problem


@pytest.mark.parametrize(
    ("slip", "fault", "words"),
    [
        (Reply(0), None, "action_mask does not allow"),
        (Reply(status=agent_host.NOT_AN_INTEGER), None, "did not return an integer"),
        (Reply(status=agent_host.RAISED), None, "raised an exception"),
        (Breakdown("timeout"), "call_timeout", "did not return in time"),
    ],
)
@pytest.mark.parametrize("seconds", [0.0001, 0.5], ids=["in time", "out of time too"])
async def test_a_wrong_move_or_a_fault_after_freeze_fails(slip, fault, words, seconds):
    report, seats = await smoke({"frozen": {"slip": slip, "seconds": seconds}})
    assert (report.passed, report.first_failed.fault, report.warnings, len(seats)) == (False, fault, (), 5)
    assert [board.name for board in report.boards if not board.passed] == ["preset 4", "smoke-9x9"]
    assert "after freeze" in report.problem
    assert words in report.problem


@pytest.mark.parametrize(
    ("frozen", "words"),
    [({"seconds": 0.5}, "more than its 3 s"), ({"slip": Reply(seconds=1.5)}, "longer than the soft limit")],
)
async def test_slowness_after_freeze_only_warns(frozen, words):
    report, _ = await smoke({"frozen": frozen})
    [warning] = report.warnings
    assert report.passed
    assert "after freeze" in warning
    assert words in warning


async def test_a_real_agent_passes_with_a_new_process_for_each_board(tmp_path):
    entry = write_agent(
        tmp_path, agent_with(prepare="note(info.rows, info.cols, self.calls); Agent.calls = 1")
    )
    limits = replace(GENEROUS, trial_seconds=1_000_000)
    report = await smoke_test(partial(local_seat, entry, limits=limits), limits)
    assert (report.passed, report.warnings) == (True, ())
    assert notes_of(entry) == [(8, 8, 0), (12, 10, 0), (6, 7, 0), (9, 12, 0), (9, 9, 0)]


async def test_a_real_agents_exception_line_is_reported(tmp_path):
    entry = write_agent(tmp_path, agent_with(freeze="1 / 0"))
    limits = replace(GENEROUS, trial_seconds=1_000_000)
    report = await smoke_test(partial(local_seat, entry, limits=limits), limits, presets=[5])
    assert (report.passed, report.boards[0].fault) == (False, "crash")
    assert report.problem.startswith("On preset 5: crash: agent.py, line ")
    assert report.problem.endswith("ZeroDivisionError: division by zero")
