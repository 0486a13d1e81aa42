"""What does isolation add to a move? Run `make bench` on an idle Linux machine.

The numpy random agent plays on 8x8 through a real envd and sandboxd, and a move is the wall time of its
self-play divided by its moves. The floor is the same agent behind bare pipes. The two take turns on one
core, and the ratio is the median over the turns. The last line is the last back end behind the relay, over
loopback; it has no target.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from arena_cli.home import checked_settings
from arena_cli.output import print_table, say
from arena_cli.runner import quiet_grpc, run
from arena_client import agent_host, preset, wire
from arena_client.bundle import Code, pack
from arena_client.limits import Limits
from arena_client.random_mover import RandomMover
from arena_common.errors import ArenaError

TARGET = 1.5
GAMES = 500
IMAGE = "othello-arena-grader:bench"

HERE = Path(__file__).parent
AGENT = HERE.parent / "agents" / "examples" / "random_agent.py"


class Floor:
    def __init__(self, folder: Path) -> None:
        self._program, self._positions = folder / "floor", folder / "positions"
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-o", self._program, HERE / "floor.c"], check=True)
        with self._positions.open("wb") as file:
            for game in range(30):
                position, mover = preset(0).rules.start(), RandomMover(bytes([game]))
                while not position.is_over:
                    file.write(wire.planes(position))
                    position = position.play(mover(position))

    def seconds_a_move(self, moves: int, core: int) -> float:
        loop = ["taskset", "-c", str(core), str(self._program), str(self._positions), str(4 * 64), str(moves)]
        child = [sys.executable, str(HERE / "floor_child.py"), str(AGENT)]
        return float(subprocess.check_output(loop + child, env=os.environ | agent_host.ENVIRONMENT)) / moves


async def measure(backend: str, relay_address: str | None, floor: Floor, turns: int) -> dict[str, float]:
    from arena_cli.local_grader import local_grader

    code = Code(pack({"agent.py": AGENT.read_bytes()}), "agent.py")
    settings = checked_settings(sandbox=backend, grader_image=IMAGE, relay_address=relay_address)
    sandboxed, bare = [], []
    async with (
        local_grader(settings) as grader,
        grader.cores(1) as core,
        grader.seat(code, preset(0), Limits(), core) as seat,
    ):
        await seat.prepare()
        await seat.self_play(30)
        for _ in range(turns):
            before, started = seat.usage.moves, time.perf_counter()
            await seat.self_play(GAMES)
            moves = seat.usage.moves - before
            sandboxed.append((time.perf_counter() - started) / moves)
            bare.append(floor.seconds_a_move(moves, core.numbers[0]))
    return {
        "sandboxed_us": statistics.median(sandboxed) * 1e6,
        "floor_us": statistics.median(bare) * 1e6,
        "ratio": statistics.median(one / other for one, other in zip(sandboxed, bare, strict=True)),
    }


def main(
    sandbox: Annotated[list[str] | None, typer.Option(help="Default: docker and bubblewrap.")] = None,
    turns: int = 15,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Exits with 1 if a back end misses the target or can't be measured."""
    from arena_sandboxd.image import LOCAL_BASE, build_image

    backends, results = sandbox or ["docker", "bubblewrap"], {}
    paths: dict[str, tuple[str, str | None]] = {backend: (backend, None) for backend in backends}
    paths[f"{backends[-1]}, relayed"] = (backends[-1], "127.0.0.1:0")
    with tempfile.TemporaryDirectory() as folder:
        floor = Floor(Path(folder))
        for name, (backend, relay_address) in paths.items():
            say(f"Measuring {name} ...")
            try:
                if (
                    backend == "docker"
                ):  # from the floor's own interpreter, so that only the isolation differs
                    build_image(IMAGE, LOCAL_BASE)
                results[name] = run(measure(backend, relay_address, floor, turns))
            except ArenaError as error:
                say(str(error))
    if as_json:
        print(json.dumps(results))
    else:
        rows = [
            [name, *(f"{value:.2f}" for value in result.values()), TARGET if name in backends else "none"]
            for name, result in results.items()
        ]
        print_table(["Back end", ">Sandboxed move, us", ">Bare pipes, us", ">Ratio", ">Target"], rows)
    met = [name for name, result in results.items() if name not in backends or result["ratio"] <= TARGET]
    raise typer.Exit(0 if met == list(paths) else 1)


if __name__ == "__main__":
    quiet_grpc()
    typer.run(main)
