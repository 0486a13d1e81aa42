"""The batched environments beside Pgx's and EnvPool's. Each step gives every game's observation and mask.

Both peers have threads of their own, so this counts the CPU time of a process that is kept to one core.
"""

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from arena_common.errors import ArenaError
from bench.figures import Figure, in_turns
from bench.toolkit import BATCH, batched_loop, vector_loop
from expanded_othello import BatchEnv

TURNS = 15
GAME_STEPS = 64  # about one game, so that a turn has openings and endings


def pgx_loop() -> Callable[[], float]:
    """The whole loop is compiled, which is Pgx at its fastest. Its moves are the first legal ones."""
    import jax
    import pgx

    env = pgx.make("othello")
    start = jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), BATCH))

    @jax.jit
    def steps(state: Any) -> Any:
        def step(state: Any, _: None) -> tuple[Any, Any]:
            state = jax.vmap(env.step)(state, state.legal_action_mask.argmax(axis=1))
            return state, (state.observation, state.legal_action_mask)

        return jax.lax.scan(step, state, length=GAME_STEPS)[1]

    def play() -> float:
        jax.block_until_ready(steps(start))
        return BATCH * GAME_STEPS

    return play


def envpool_loop() -> Callable[[], float]:
    import envpool

    envs = envpool.make("Othello-v1", "gymnasium", num_envs=BATCH, num_threads=1)

    def play() -> float:
        _, info = envs.reset()
        for _ in range(GAME_STEPS):
            *_, info = envs.step(info["legal_action_mask"].argmax(axis=1))
        return BATCH * GAME_STEPS

    return play


def times_on_one_core() -> list[list[float]]:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    loops = batched_loop(BatchEnv.from_preset(BATCH, 0, seed=0)), vector_loop(), pgx_loop(), envpool_loop()
    return in_turns(TURNS, *loops, per=1e-9, clock=time.process_time)


def measure() -> list[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            batch, vector, pgx, envpool = process.submit(times_on_one_core).result()
        except ModuleNotFoundError as error:
            raise ArenaError(f"it needs {error.name}; run `make bench`.") from None
    return [
        Figure.speed("Batched environment, a step; Pgx's", "ns", batch, pgx, at_least=12),
        Figure.speed(
            "Gymnasium's vector step, with its reply; Pgx's one move", "ns", vector, pgx, at_least=12
        ),
        Figure.speed("Batched environment, a step; EnvPool's", "ns", batch, envpool),
        Figure.speed("Gymnasium's vector step, with its reply; EnvPool's one move", "ns", vector, envpool),
    ]
