"""What the tests of the champion and the explorer share."""

import numpy

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.in_process import DirectLink
from arena_client.play.random_mover import RandomMover
from arena_client.play.referee import RefereedAgent, play

UNHURRIED = Limits(trial_seconds=30_000, act_soft_seconds=30, call_hard_seconds=30, pairing_seconds=60)
HIDDEN_RULES = {"capture_through_obstacles": True, "turn_rule": "fewer_consecutive"}
SMALL = ("......", ".#....", "......", "....#.", "......", "#.....")
ODD_ENVIRONMENTS = [
    Environment("smallest", ("....",) * 4, 0.4, **HIDDEN_RULES),
    Environment("largest", ("." * 16,) * 16, 0.6),
    Environment("tall", (".#..", "....") * 8, 0.8, turn_limit=15, **HIDDEN_RULES),
    Environment("blocked-start", (".....", ".#...", ".....", "....."), 0.75),
    Environment("walled-in", ("####", "...#", "#..#", "####"), 1.01),
    Environment("one-turn", ("....",) * 4, 1.01, turn_limit=1),
    Environment("always-drawn", ("....",) * 4, 0.5),
]


def trained(modules, environment, games):
    numpy.random.seed(0)
    agent = modules.agent.Agent()
    seat = RefereedAgent(DirectLink(agent, numpy), environment, UNHURRIED)
    seat.prepare()
    for _ in range(games):
        seat.self_play()
    return agent, seat


def against_random(seat, games):
    """1 for each win, 0 for a draw and -1 for a loss, with colours alternating."""
    results = []
    for number in range(games):
        color, mover = (-1) ** number, RandomMover(bytes([number]))
        results.append(color * play(seat.environment, *(seat, mover)[::color]).winner)
    return results
