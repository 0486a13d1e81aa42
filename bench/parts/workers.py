"""Two workers beside one. Each is a machine of one core: a worker, an envd and a sandboxd, all held to it."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from arena_ops.children import Service, running
from arena_ops.home import run_folder
from bench.figures import Figure
from bench.parts.run import on_each_core, scored_run, two_cores
from bench.peers.floor import AGENT, bare_pipes
from tests.support.arena import arena_without_worker
from tests.support.machine.sandboxes import best_backend

TURNS = 3


class OnOneCore(Service):
    core: int

    async def spawn(self, command: Sequence[str], variables: dict[str, str]) -> asyncio.subprocess.Process:
        return await super().spawn(["taskset", "-c", str(self.core), *command], variables)


@asynccontextmanager
async def machine(arena: Any, core: int) -> AsyncIterator[None]:
    with run_folder() as folder:
        own = {"run_dir": folder, "arena_id": folder.name, "sandbox": best_backend()}
        settings = arena.settings.model_copy(
            update=own | {"addresses": {"registry": arena.settings.address("registry")}}
        )
        services = [OnOneCore(name, settings, folder) for name in ("envd", "sandboxd", "worker")]
        for service in services:
            service.core = core
        async with running(*services, restart=False):
            yield


async def bare_pipes_on_two_cores(cores: list[int]) -> Figure:
    """The most that this machine's second core can give."""
    with bare_pipes(cores[0]) as first, bare_pipes(cores[1]) as second:
        turns = [(await on_each_core([first, second]) / 2, await on_each_core([first])) for _ in range(7)]
    both, alone = ([1e6 * seconds for seconds in column] for column in zip(*turns, strict=True))
    return Figure.speed("A move on bare pipes on two cores; on one", "us", both, alone)


async def measure() -> list[Figure]:
    cores, one, two = two_cores(), [], []
    with tempfile.TemporaryDirectory() as home:
        async with (
            arena_without_worker(Path(home), runs_per_week=2 * TURNS) as arena,
            machine(arena, cores[0]),
        ):
            student = await arena.student()
            submission = await student.submit(AGENT.read_bytes())
            for _ in range(TURNS):
                one.append((await scored_run(student, submission))[0])
                async with machine(arena, cores[1]):
                    two.append((await scored_run(student, submission))[0])
    return [
        Figure.speed("A scored run on two workers; on one", "s", two, one, at_least=1.8),
        await bare_pipes_on_two_cores(cores),
    ]
