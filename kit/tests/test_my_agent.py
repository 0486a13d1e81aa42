"""Checks that any good agent should pass, whatever you do to it. Add your own.

Run them from the kit's folder with `python -m unittest discover -s tests`.
"""

import copy
import unittest

import my_agent
from arena_client import play_local, preset
from my_agent import Agent

MAJORITY, MINORITY, NARROW_MAJORITY = 0, 7, 21  # all on the standard board
ONE_OF_EACH_KIND = (0, 8, 16, 24, 32, 40, 48, 49)  # every winning condition and every board


class Watched:
    """Stands in for an agent, and notes its illegal moves."""

    def __init__(self, agent):
        self.agent = agent
        self.illegal = []

    def act(self, obs, action_mask):
        legal = [cell for cell, allowed in enumerate(action_mask) if allowed]
        action = self.agent.act(obs, action_mask)
        if action not in legal:
            self.illegal.append(action)
        return action

    def __getattr__(self, name):
        return getattr(self.agent, name)


def restart():
    """The server starts afresh in each environment. In one process, that has to be asked for."""
    if hasattr(Agent, "forget_layouts"):
        Agent.forget_layouts()


def practise(agent, number, games):
    play_local(agent, preset(number), n_games=games, opponent=agent)
    return agent


class MyAgentTest(unittest.TestCase):
    def setUp(self):
        restart()

    def test_every_move_is_legal(self):
        for number in ONE_OF_EACH_KIND:
            with self.subTest(preset=number):
                restart()
                agent = practise(Watched(Agent()), number, games=4)
                play_local(agent, preset(number), n_games=4)
                assert not agent.illegal, f"act returned {agent.illegal}, which action_mask did not allow"

    def test_beats_random_whether_more_discs_win_or_fewer(self):
        for number in (MAJORITY, MINORITY):
            with self.subTest(preset=number):
                restart()
                agent = practise(Agent(), number, games=100)
                wins = play_local(agent, preset(number), n_games=100).win_rate
                assert wins > 0.6, f"it won {wins:.0%}, and random moves win nearly 50%"

    @unittest.skipUnless(hasattr(Agent, "k_bracket"), "your agent has no k_bracket")
    def test_brackets_k(self):
        low, high = map(float, practise(Agent(), NARROW_MAJORITY, games=200).k_bracket)
        assert 0.55 < low <= preset(NARROW_MAJORITY).k <= high < 0.65, f"K is 0.6; it says {low} to {high}"

    @unittest.skipUnless(hasattr(my_agent, "PRIOR_LAYOUTS"), "your agent has no PRIOR_LAYOUTS")
    def test_forgetting_goes_back_to_the_priors(self):
        priors = copy.deepcopy(my_agent.PRIOR_LAYOUTS)
        practise(Agent(), MAJORITY, games=4)
        Agent.forget_layouts()
        assert priors == Agent.LAYOUT_MEMORY, "something that the server would lose outlived forget_layouts"
