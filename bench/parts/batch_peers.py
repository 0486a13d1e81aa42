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
from bench.parts.toolkit import BATCH, batched_loop, vector_loop
from expanded_othello import BatchEnv

TURNS = 15
GAME_MOVES = 64  # about one game, so that a turn has openings and endings


def pgx_loop(with_reply: bool) -> Callable[[], float]:
    """The whole loop is compiled, which is Pgx at its fastest. Each side takes its first legal move."""
    import jax
    import pgx

    env = pgx.make("othello")
    start = jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), BATCH))
    moves = 2 if with_reply else 1

    def step(state: Any, _: None) -> tuple[Any, Any]:
        for _move in range(moves):
            state = jax.vmap(env.step)(state, state.legal_action_mask.argmax(axis=1))
        return state, (state.observation, state.legal_action_mask)

    steps = jax.jit(lambda state: jax.lax.scan(step, state, length=GAME_MOVES // moves)[1])

    def play() -> float:
        jax.block_until_ready(steps(start))
        return BATCH * GAME_MOVES // moves

    return play


def envpool_loop() -> Callable[[], float]:
    import envpool

    envs = envpool.make("Othello-v1", "gymnasium", num_envs=BATCH, num_threads=1)

    def play() -> float:
        _, info = envs.reset()
        for _ in range(GAME_MOVES):
            *_, info = envs.step(info["legal_action_mask"].argmax(axis=1))
        return BATCH * GAME_MOVES

    return play


def times_on_one_core() -> list[list[float]]:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    loops = (
        batched_loop(BatchEnv.from_preset(BATCH, 0, seed=0)),
        vector_loop(),
        pgx_loop(False),
        pgx_loop(True),
        envpool_loop(),
    )
    return in_turns(TURNS, *loops, per=1e-9, clock=time.process_time)


def measure() -> list[Figure]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            batch, vector, pgx, pgx_with_reply, envpool = process.submit(times_on_one_core).result()
        except ModuleNotFoundError as error:
            raise ArenaError(f"it needs {error.name}; run `make bench`.") from None
    return [
        Figure.speed("Batched environment, a move; Pgx's", "ns", batch, pgx, at_least=12),
        Figure.speed("Batched environment, a move; EnvPool's", "ns", batch, envpool),
        Figure.speed("Gymnasium's vector step, a move and a reply; Pgx's", "ns", vector, pgx_with_reply, 12),
        Figure.speed("The same step; one move of Pgx's", "ns", vector, pgx),
    ]
