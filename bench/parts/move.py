"""What isolation adds to a move: the wall time of self-play on 8x8 through a real envd and sandboxd."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from arena_client import preset
from arena_client.limits import Limits
from arena_grading.play.grader import Grader
from arena_grading.play.seat import RemoteSeat
from arena_ops.home import checked_settings
from arena_ops.temporary_grader import temporary_grader
from bench.figures import Figure
from bench.peers.floor import CODE, Floor, bare_pipes
from tests.support.machine.sandboxes import TEST_IMAGE, isolating_backends

TURNS, GAMES = 41, 500


class Turn(NamedTuple):
    """In microseconds a move."""

    wall: float
    clock: float  # what the agent is charged
    floor: float


@asynccontextmanager
async def seated(grader: Grader) -> AsyncIterator[tuple[RemoteSeat, Floor]]:
    """The agent in a sandbox, and behind bare pipes on the same core."""
    async with grader.cores(1) as core, grader.seat(CODE, preset(0), Limits(), core) as seat:
        await seat.prepare()
        await seat.self_play(30)
        with bare_pipes(core.numbers[0]) as floor:
            yield seat, floor


async def take_turn(seat: RemoteSeat, floor: Floor, games: int) -> Turn:
    before, started = seat.usage, time.perf_counter()
    await seat.self_play(games)
    wall, moves = time.perf_counter() - started, seat.usage.moves - before.moves
    return Turn(1e6 * wall / moves, 1e6 * (seat.usage.seconds - before.seconds) / moves, 1e6 * floor(moves))


async def measure() -> list[Figure]:
    figures = []
    for backend in isolating_backends():
        # The image has the floor's own interpreter, so only the isolation differs.
        settings = checked_settings(sandbox=backend, grader_image=TEST_IMAGE)
        async with temporary_grader(settings) as grader, seated(grader) as (seat, floor):
            wall, _, bare = zip(*[await take_turn(seat, floor, GAMES) for _ in range(TURNS)], strict=True)
        figures.append(Figure.cost(f"A sandboxed move, {backend}; bare pipes", "us", wall, bare, at_most=1.2))
    return figures
