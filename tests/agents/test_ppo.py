import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from arena_client import play_local, preset
from arena_client.engine import BLACK, WHITE
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.in_process import DirectLink
from arena_client.offline.process_seat import LocalSeat
from arena_client.offline.upload_seats import upload_seat
from arena_client.play.games import ILLEGAL_MOVES
from arena_client.play.random_mover import key_for_seed, random_game
from arena_client.play.referee import RefereedAgent
from arena_client.play.smoke import smoke_test
from arena_client.play.trial import run_trial
from arena_client.screen.upload import screen_path
from tests.agents.trials import ROOT, modules_of

FOLDER = ROOT / "agents/ppo"

SMALL = Environment("small", ("....",) * 4, 1.01)
WHITE_STARTS = Environment("white-starts", ("......", "...#..", "....#.", ".#....", "..#...", "......"), 1.01)


@pytest.fixture(scope="module")
def code():
    return modules_of(FOLDER)


@pytest.fixture
def agent(code):
    random.seed(0)
    return code.agent.Agent()


@pytest.fixture
def updates(code, monkeypatch):
    """The episodes of each update, in place of the update, with one after every game."""
    seen = []
    monkeypatch.setattr(code.agent, "GAMES_PER_UPDATE", 1)
    monkeypatch.setattr(code.ppo.Learner, "update", lambda self, episodes: seen.append(episodes))
    return seen


class FaultyLink(DirectLink):
    """Spoils the answers to the calls of `act` that have these numbers, as a stall would."""

    def __init__(self, agent, lost_turns):
        super().__init__(agent, np)
        self.lost_turns, self.calls = lost_turns, 0

    def act(self, position, timeout):
        reply = super().act(position, timeout)
        self.calls += 1
        return reply._replace(seconds=2.0) if self.calls in self.lost_turns else reply


def seated(agent, environment, lost_turns=()):
    refereed = RefereedAgent(FaultyLink(agent, lost_turns), environment, Limits())
    refereed.prepare()
    return refereed


async def trial_of(agent, environment, budget):
    seat = LocalSeat(DirectLink(agent, np), environment, Limits(budget=budget))
    return await run_trial(seat, budget, key_for_seed(0), heat=0)


def colors_of(game, environment):
    position, colors = environment.rules.start(), []
    for action in game.actions:
        colors.append(position.player)
        position = position.lose_turn() if action < 0 else position.play(action)
    return colors


def true_episodes(game, environment):
    """Each side's actions and reward, from the referee's record."""
    turns = list(zip(game.actions, colors_of(game, environment), strict=True))
    sides = {side: [cell for cell, color in turns if color == side and cell >= 0] for side in (BLACK, WHITE)}
    return [(actions, game.winner * side) for side, actions in sides.items() if actions]


def actions_and_rewards(episodes):
    return [([move.action for move in episode.moves], episode.reward) for episode in episodes]


def weights_of(agent):
    return np.concatenate([parameter.ravel() for parameter in agent.network.parameters])


def test_gradients_match_finite_differences(code, monkeypatch):
    ppo, rng, moves, cells = code.ppo, np.random.default_rng(0), 40, 5
    monkeypatch.setattr(code.actor_critic, "HIDDEN_UNITS", 4)
    network = code.actor_critic.ActorCritic(2 * cells, cells, rng)
    for layer in network.layers:  # in float64, and far from the uniform policy
        layer.weights, layer.biases = rng.normal(size=layer.weights.shape), rng.normal(size=len(layer.biases))
    boards, actions = rng.integers(2, size=(moves, 2 * cells)).astype(float), rng.integers(cells, size=moves)
    legal = rng.random((moves, cells)) < 0.5
    legal[range(moves), actions] = True
    advantages, returns = rng.normal(size=(2, moves))

    def policy():
        odds = np.exp(network.forward(boards).logits) * legal
        return odds / odds.sum(axis=1, keepdims=True)

    old_probs = policy()[range(moves), actions] / np.resize([0.6, 0.9, 1.1, 1.5], moves)

    def loss():
        probs = policy()
        ratios = probs[range(moves), actions] / old_probs
        objective = np.minimum(ratios * advantages, ratios.clip(1 - ppo.CLIP, 1 + ppo.CLIP) * advantages)
        entropy = -(probs * np.log(np.where(legal, probs, 1))).sum(axis=1)
        error = (network.forward(boards).values - returns) ** 2
        return np.mean(-objective + ppo.VALUE_WEIGHT * error - ppo.ENTROPY_WEIGHT * entropy)

    batch = ppo.Batch(boards, legal, actions, np.log(old_probs), advantages, returns)
    for parameter, gradient in zip(network.parameters, ppo.loss_gradients(network, batch), strict=True):
        for index in np.ndindex(parameter.shape):
            parameter[index] += 1e-6
            above = loss()
            parameter[index] -= 2e-6
            below = loss()
            parameter[index] += 1e-6
            assert gradient[index] == pytest.approx((above - below) / 2e-6, abs=1e-7)


def test_advantages_are_the_decayed_sums_of_the_surprises_to_come(code):
    decay = code.ppo.GAE_LAMBDA
    advantages = code.ppo.gae(np.float32([0.1, 0.5, -0.2]), reward=1)
    assert advantages == pytest.approx([0.4 - 0.7 * decay + 1.2 * decay**2, -0.7 + 1.2 * decay, 1.2])


def test_adam_moves_by_the_learning_rate_under_a_steady_gradient_of_any_size(code):
    parameter = np.zeros(3)
    adam = code.ppo.Adam([parameter])
    for _ in range(5):
        adam.step([np.array([100, -0.1, 0])])
    assert parameter / code.ppo.LEARNING_RATE == pytest.approx([-5, 5, 0], rel=1e-3)


def test_a_batch_holds_the_probabilities_that_the_moves_were_drawn_with(code, agent, updates):
    one_move = seated(agent, replace(SMALL, turn_limit=1))
    agent.network.policy.biases += np.linspace(0, 3, 16, dtype=np.float32)
    for _ in range(1000):
        one_move.self_play()
    batch = code.ppo.make_batch(agent.network, [episode for [episode] in updates])
    _, first, counts = np.unique(batch.actions, return_index=True, return_counts=True)
    assert counts / 1000 == pytest.approx(np.exp(batch.old_log_probs[first]), abs=0.04)
    assert batch.returns == pytest.approx(1)
    assert {gradient.dtype.name for gradient in code.ppo.loss_gradients(agent.network, batch)} == {"float32"}


@pytest.mark.parametrize(
    "environment",
    [SMALL, replace(SMALL, id="consecutive", k=-0.01, turn_rule="fewer_consecutive"), WHITE_STARTS],
    ids=lambda environment: environment.id,
)
def test_each_side_gets_its_own_moves_and_reward(agent, updates, environment):
    player = seated(agent, environment)
    games = [player.self_play() for _ in range(30)]
    assert list(map(actions_and_rewards, updates)) == [true_episodes(game, environment) for game in games]
    assert {game.winner for game in games} >= {BLACK, WHITE}
    assert any(one == other for game in games for one, other in pairwise(colors_of(game, environment)))
    assert environment.rules.start().player == (WHITE if environment is WHITE_STARTS else BLACK)


@pytest.mark.parametrize("turn_limit", [1, 2, None])
async def test_evaluation_games_are_not_trained_on(agent, updates, monkeypatch, turn_limit):
    environment, games = replace(SMALL, turn_limit=turn_limit), []
    observe = RefereedAgent.observe

    def note(self, game, *rest):
        games.append(game)
        observe(self, game, *rest)

    monkeypatch.setattr(RefereedAgent, "observe", note)
    await trial_of(agent, environment, budget=20)
    assert len(games) == 20
    assert list(map(actions_and_rewards, updates)) == [true_episodes(game, environment) for game in games]


@pytest.mark.parametrize(("lost_turns", "forfeited"), [({3, 4, 5, 6, 7}, True), ({3}, False)])
def test_a_forfeit_or_a_game_with_a_lost_turn_is_not_trained_on(agent, updates, lost_turns, forfeited):
    player = seated(agent, SMALL, lost_turns)
    spoiled, sound = player.self_play(), player.self_play()
    assert (spoiled.ending == ILLEGAL_MOVES) == forfeited
    assert list(map(actions_and_rewards, updates)) == [true_episodes(sound, SMALL)]


def test_once_frozen_it_plays_its_likeliest_move_and_learns_nothing(agent, updates):
    player = seated(agent, SMALL)
    agent.network.policy.biases += 0.2 * np.arange(16, dtype=np.float32)  # the later the cell, the likelier
    player.freeze()
    position = SMALL.rules.start()
    for action in player.self_play().actions:
        assert action == max(position.moves())
        position = position.play(action)
    assert updates == []


def test_a_seed_repeats_a_run(code):
    def trained(seed):
        agent = code.agent.Agent()
        play_local(agent, SMALL, n_games=40, seed=seed, opponent=agent)
        return weights_of(agent)

    assert np.array_equal(trained(0), trained(0))
    assert not np.array_equal(trained(0), trained(1))


@pytest.mark.parametrize(
    "environment",
    [
        Environment("largest", ("." * 16,) * 16, 0.6, turn_limit=12),
        Environment("narrow", (".#..", "....") * 8, 0.4, 20, True, "fewer_consecutive"),
        Environment("always-drawn", ("....",) * 4, 0.5, turn_limit=1),
        Environment("no-moves", ("####", "#..#", "#..#", "####"), 1.01),
    ],
    ids=lambda environment: environment.id,
)
async def test_a_trial_on_an_odd_board_has_no_illegal_move(agent, environment):
    trial = await trial_of(agent, environment, budget=20)
    assert (trial.fault, trial.usage.illegal_moves) == (None, 0)
    assert np.isfinite(weights_of(agent)).all()


def test_self_play_teaches_it_to_beat_the_random_mover(agent):
    environment = preset(49)  # fewer discs win, which only the results can tell it
    player = seated(agent, environment)
    for _ in range(1000):
        player.self_play()
    player.freeze()
    draws = [random_game(key_for_seed(0), 0, 0, game) for game in range(400)]
    results = [player.practise(draw, None).winner * draw.agent_color for draw in draws]
    assert results.count(1) > 1.5 * results.count(-1)  # chance gives 1, give or take 0.11


async def test_passes_the_screen_and_the_smoke_test():
    unhurried = Limits(trial_seconds=30_000, act_soft_seconds=30, call_hard_seconds=30, pairing_seconds=60)
    screened = screen_path(FOLDER, unhurried)
    assert not screened.findings
    report = await smoke_test(lambda board: upload_seat(screened.code, board, unhurried), unhurried, [4])
    assert (report.passed, report.problem, report.warnings) == (True, "", ())
