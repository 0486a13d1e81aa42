"""`python -m bench.sizing` plays a whole league round of templates, and extrapolates the sizing table.

The other cells come from the arena's own cost estimate, so the round also shows how good that is.
"""

import math
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from google.protobuf.empty_pb2 import Empty

from arena_cli.output import print_table, say
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.logs import configure_logging
from arena_common.net.messages import from_message
from arena_ops.runner import quiet_grpc, run
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_sandboxd.usable_cores import usable_cores
from arena_scheduler.rounds.estimates import Capacity, ResourceUse, cost
from bench.parts.league import STATUS, until
from tests.support.agents import ROOT
from tests.support.arena import arena_up
from tests.support.data import crowd

STUDENTS = 10
CLASSES = (STUDENTS, 30, 100, 300, 1000)
WORKERS = ((1, 2), (1, 8), (2, 16), (4, 16), (16, 16))  # how many, and the cores of each
USE = "SELECT sum(clock_seconds) / sum(moves), avg(moves) FROM scheduler.trials"


async def play() -> tuple[float, float, float, list[Environment]]:
    """The round's seconds, the template's for a move, the moves of a trial, and the environments."""
    template = (ROOT / "kit/my_agent.py").read_text()
    with tempfile.TemporaryDirectory() as home:
        async with arena_up(Path(home), Limits().budget, head_start=False) as arena:
            handles, staff = [f"e{number:03}" for number in range(STUDENTS)], arena.staff
            await crowd.add_accounts(arena, handles)
            await crowd.add_uploads(arena, handles, source_of=lambda _: template)
            ladder = [
                from_message(Environment, each)
                for each in (await staff.tiers.ListPublicTiers(Empty())).ladder
            ]
            started = time.perf_counter()
            await staff.rounds.StartLeague(StartLeagueRequest(actor=staff.actor, tier="ladder"))
            await until(arena, STATUS, "finished", seconds=1)
            seconds, [(move_seconds, moves)] = time.perf_counter() - started, await arena.sql(USE)
    return seconds, move_seconds, float(moves), ladder


def hours(students: int, move_seconds: float, tier: Sequence[Environment], workers: int, cores: int) -> float:
    agents = students * [ResourceUse(move_seconds, None)]
    fleet = workers * [Capacity.of(cores, math.inf, agents, len(tier))]
    return cost(agents, tier, Limits(), fleet).expected_seconds / 3600


def main() -> None:
    seconds, template, moves, tier = run(play())
    estimate = 3600 * hours(STUDENTS, template, tier, 1, len(usable_cores(None)))
    say(f"The round took {seconds:.0f} s, and the estimate is {estimate:.0f} s.")
    agents = {"like the template": template, "using half their clock": Limits().trial_seconds / 2 / moves}
    say(", ".join(f"{name}: {1e6 * each:.0f} us a move" for name, each in agents.items()))
    rows = [
        [name, str(students), *(f"{hours(students, each, tier, *fleet):.3g}" for fleet in WORKERS)]
        for name, each in agents.items()
        for students in CLASSES
    ]
    print_table(["Hours", ">Students", *(f">{count} x {cores} cores" for count, cores in WORKERS)], rows)


if __name__ == "__main__":
    quiet_grpc()
    configure_logging("bench", "error")
    main()
