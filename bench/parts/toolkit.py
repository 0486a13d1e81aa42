"""The research API's loops, beside OpenSpiel's. Every step gives a new observation and mask, in numpy."""

from collections.abc import Callable, Iterator
from functools import partial

import gymnasium
import numpy as np

from bench.figures import Figure, in_turns
from bench.peers import spiel
from bench.peers.floor import load_agent
from expanded_othello import BatchEnv, load_preset

TURNS, GAMES = 25, 50
BATCH, BATCH_STEPS = 1024, 200

Act = Callable[[object, object], int]


def their_loop(act: Act) -> float:
    steps, observation = 0, spiel.OBSERVATION
    planes = observation.dict["observation"]
    for _ in range(GAMES):
        state = spiel.GAME.new_initial_state()
        while not state.is_terminal():
            observation.set_from(state, state.current_player())
            state.apply_action(act(planes.copy(), np.array(state.legal_actions_mask(), np.int8)))
            steps += 1
    return steps


def pettingzoo_loop(act: Act) -> Callable[[], float]:
    env = load_preset(0)

    def play() -> float:
        steps = 0
        for _ in range(GAMES):
            env.reset()
            for _agent in env.agent_iter():
                observation, _, over, _, info = env.last()
                env.step(None if over else act(observation, info["action_mask"]))
                steps += not over
        return steps

    return play


def batched_loop(env: BatchEnv) -> Callable[[], float]:
    def play() -> float:
        for _ in range(BATCH_STEPS):
            env.step(env.random_actions())
        return BATCH * BATCH_STEPS

    return play


def vector_loop() -> Callable[[], float]:
    """Each game takes its first legal move, since the environment has no quick way to choose at random."""
    envs = gymnasium.make_vec("ExpandedOthello-v0", BATCH)

    def play() -> float:
        _, info = envs.reset(seed=0)
        for _ in range(BATCH_STEPS):
            *_, info = envs.step(info["action_mask"].view(bool).argmax(axis=1))
        return BATCH * BATCH_STEPS

    return play


def measure() -> Iterator[Figure]:
    act = load_agent().act
    batches = BatchEnv.from_preset(BATCH, 0, seed=0), BatchEnv.from_open_suite(BATCH, seed=0)
    loops: list[Callable[[], float]] = [
        pettingzoo_loop(act),
        partial(their_loop, act),
        *map(batched_loop, batches),
        vector_loop(),
    ]
    single, theirs, batched, many_tasks, vector = in_turns(TURNS, *loops, per=1e-9)
    yield Figure.speed("PettingZoo loop, a step; OpenSpiel's loop", "ns", single, theirs, at_least=2)
    yield Figure.speed("Batched environment, a step; OpenSpiel's loop", "ns", batched, theirs, at_least=75)
    yield Figure.cost("The same with a task for each game; with one task", "ns", many_tasks, batched, 1.3)
    yield Figure.cost("Gymnasium's vector step, with its reply; the batch's step", "ns", vector, batched)
