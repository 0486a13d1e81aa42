"""The numpy random agent, and the least that one of its moves can cost in another process."""

import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena_client import preset
from arena_client.environment import Environment
from arena_client.play import agent_host, wire
from arena_client.play.random_mover import RandomMover
from arena_client.screen.bundle import AgentCode, pack

HERE = Path(__file__).parent
AGENT = HERE.parents[1] / "agents" / "examples" / "random_agent.py"
CODE = AgentCode(pack({"agent.py": AGENT.read_bytes()}), "agent.py")

Floor = Callable[[int], float]  # plays so many moves, and gives the seconds that each took


def load_agent() -> Any:
    return runpy.run_path(str(AGENT))["Agent"]()


@contextmanager
def bare_pipes(core: int, preset_number: int = 0) -> Iterator[Floor]:
    board = preset(preset_number)
    with tempfile.TemporaryDirectory() as folder:
        program, positions = Path(folder, "floor"), Path(folder, "positions")
        subprocess.run([os.environ.get("CC", "cc"), "-O2", "-o", program, HERE / "floor.c"], check=True)
        positions.write_bytes(b"".join(_positions(board)))
        loop = ["taskset", "-c", core, program, positions, 4 * board.cells]
        with subprocess.Popen(
            list(map(str, [*loop, sys.executable, HERE / "floor_child.py", AGENT, board.rows, board.cols])),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | agent_host.ENVIRONMENT,
            text=True,
        ) as process:

            def seconds_a_move(moves: int) -> float:
                assert process.stdout
                print(moves, file=process.stdin, flush=True)
                return float(process.stdout.readline()) / moves

            seconds_a_move(2000)  # the child starts and warms up
            yield seconds_a_move


def _positions(board: Environment) -> Iterator[bytes]:
    for game in range(30):
        position, mover = board.rules.start(), RandomMover(bytes([game]))
        while not position.is_over:
            yield wire.planes(position)
            position = position.play(mover(position))
