import random
from dataclasses import replace

import numpy
import pytest

from arena_client import play_local, preset
from arena_client.engine import list_cells
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.upload_seats import upload_seat
from arena_client.play.smoke import smoke_test
from arena_client.screen.upload import screen_path
from tests.agents.learners import HIDDEN_RULES, ODD_ENVIRONMENTS, SMALL, UNHURRIED, against_random, trained
from tests.agents.trials import ROOT, modules_of

FOLDER = ROOT / "agents/champion"


@pytest.fixture(scope="module")
def champion():
    return modules_of(FOLDER)


def batch_of(champion, environment, position):
    board = champion.geometry.Geometry(
        environment.rows, environment.cols, environment.obstacles, environment.capture_through_obstacles
    )
    discs = [[cells >> at & 1 for at in range(board.cells)] for cells in (position.mover, position.other)]
    left = (environment.turn_limit or board.room) - position.placements
    return champion.batch.Batch.of_one(board, numpy.array(discs), left, environment.turn_rule != "default")


async def test_passes_the_screen_and_the_smoke_test_with_no_warning():
    screened = screen_path(FOLDER, Limits())
    assert screened.findings == ()
    report = await smoke_test(lambda board: upload_seat(screened.code, board, UNHURRIED), UNHURRIED, [5])
    assert (report.passed, report.problem, report.warnings) == (True, "", ())


BOARDS = [
    preset(0),
    preset(4),
    replace(preset(6), **HIDDEN_RULES),
    Environment("limit-with-passes", ("....", "....", "...#", "#..."), 1.01, turn_limit=8),
    Environment("widest", ("....#......#....",) * 4, 1.01, turn_limit=30, **HIDDEN_RULES),
]


@pytest.mark.parametrize("environment", BOARDS, ids=lambda environment: environment.id)
def test_its_tree_has_the_moves_and_turns_of_the_kits_engine(champion, environment):
    choose = random.Random(0).choice
    positions = [environment.rules.start()] * 5
    games = batch_of(champion, environment, positions[0]).select(numpy.zeros(5, int))
    while positions:
        legal = games.pass_and_list_moves()
        assert [list(lane.nonzero()[0]) for lane in legal.T] == [list_cells(each.legal) for each in positions]
        assert list(zip(*games.counts(), strict=True)) == [each.counts() for each in positions]
        going = [(at, choose(each.moves())) for at, each in enumerate(positions) if not each.is_over]
        positions = [positions[at].play(action) for at, action in going]
        if going:
            games = games.after(*numpy.array(going).T)


@pytest.mark.parametrize("environment", BOARDS, ids=lambda environment: environment.id)
def test_its_random_games_are_whole_games_in_the_kits_engine(champion, environment):
    start = environment.rules.start()
    games = batch_of(champion, environment, start).select(numpy.zeros(70, int))
    moves = champion.lanes.unpack(numpy.array(games.play_out(numpy.random.default_rng(0))), 70)
    for lane, counts in enumerate(zip(*games.counts(), strict=True)):
        position = start
        for action in moves[:, :, lane].nonzero()[1]:
            position = position.play(action)
        assert position.is_over
        assert position.counts() == counts
    assert list(moves[0].any(axis=1).nonzero()[0]) == start.moves()


@pytest.mark.parametrize(
    ("environment", "shares"),
    [
        (preset(21), (38 / 64, 39 / 64)),
        (Environment("wide-minority", SMALL, 0.23), (25 / 33, 26 / 33)),
        (Environment("short-band", SMALL, 0.37, turn_limit=13), (10 / 17, 11 / 17)),
        (replace(preset(33), **HIDDEN_RULES), (23 / 40, 24 / 40)),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_self_play_pins_down_the_hidden_rules(champion, environment, shares):
    """`shares` are the leader's, on each side of the threshold, in a game of full length."""
    agent, _ = trained(champion, environment, games=20)
    belief = agent.belief
    assert belief.direction == (1 if environment.k > 0.5 else -1)
    assert shares[0] <= belief.decided < max(environment.k, 1 - environment.k) <= belief.drawn <= shares[1]
    assert belief.turn_limit == environment.turn_limit
    assert agent.board.through_obstacles == environment.capture_through_obstacles
    assert agent.fewer_consecutive == (environment.turn_rule != "default")


def test_a_game_that_died_early_is_a_turn_limit_only_until_one_goes_further(champion):
    belief = champion.belief.Belief().after_ending(9, room=60)
    assert belief.after_reaching(9).turn_limit == 9
    assert belief.after_reaching(10).turn_limit is None
    assert belief.after_ending(12, room=60).after_ending(9, room=60).turn_limit == 12


@pytest.mark.parametrize("number", [26, 33])
def test_wins_the_narrow_bands(champion, number):
    _, seat = trained(champion, preset(number), games=15)
    assert against_random(seat, 8).count(1) >= 7


def test_plays_for_a_lead_before_any_feedback(champion):
    _, seat = trained(champion, preset(5), games=0)
    assert against_random(seat, 2) == [1, 1]


def test_learns_from_games_against_an_opponent_and_repeats_for_a_seed(champion):
    environment = Environment("short", SMALL, -0.01, turn_limit=6)
    agents = [champion.agent.Agent(), champion.agent.Agent()]
    first, second = (play_local(agent, environment, n_games=6, seed=3) for agent in agents)
    assert first == second
    assert (agents[0].belief.direction, agents[0].belief.turn_limit) == (-1, 6)


def test_once_it_has_learnt_self_play_needs_no_search(champion, monkeypatch):
    _, seat = trained(champion, Environment("small", SMALL, 0.6), games=35)
    monkeypatch.delattr(champion.geometry.Geometry, "runs")
    seat.self_play()
    assert seat.usage.illegal_moves == 0


@pytest.mark.parametrize("environment", ODD_ENVIRONMENTS, ids=lambda environment: environment.id)
def test_never_moves_illegally_on_odd_boards_or_under_odd_rules(champion, environment):
    _, seat = trained(champion, environment, games=0)
    against_random(seat, 1)
    for _ in range(2):
        seat.self_play()
    if environment.cells < 100:
        against_random(seat, 2)
    assert seat.usage.moves > 0
    assert seat.usage.illegal_moves == 0


def test_survives_a_board_where_nobody_can_move(champion):
    agent, seat = trained(
        champion, Environment("no-line", ("#.###", ".#..#", "#..##", "#####"), 1.01), games=2
    )
    assert (seat.usage.moves, agent.belief.longest) == (0, 0)
