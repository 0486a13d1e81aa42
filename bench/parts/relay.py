"""A move with envd on another host, and how much of it is on the agent's clock."""

import statistics
import subprocess

from bench.figures import Figure
from bench.parts.move import seated, take_turn
from tests.support.machine.two_hosts import two_hosts


def slow_the_cable(namespace: str) -> None:
    """By a token bucket, since kernels often lack netem. At this rate a move waits about a millisecond."""
    bucket = ["root", "tbf", "rate", "3mbit", "burst", "1600", "latency", "1s"]
    subprocess.run(["tc", "-n", namespace, "qdisc", "add", "dev", "cable", *bucket], check=True)


async def measure() -> list[Figure]:
    async with two_hosts() as hosts, seated(hosts.grader) as (seat, floor):
        wall, clock, bare = zip(*[await take_turn(seat, floor, 30) for _ in range(15)], strict=True)
        slow_the_cable(hosts.envds_namespace)
        slow_wall, slow_clock, _ = zip(*[await take_turn(seat, floor, 5) for _ in range(15)], strict=True)
    leaks = [
        100 * (slow_charged - charged) / (slow - fast)
        for fast, charged, slow, slow_charged in zip(wall, clock, slow_wall, slow_clock, strict=True)
    ]
    return [
        Figure.cost("A move with envd on another host; bare pipes", "us", wall, bare),
        Figure.cost("The agent's clock for that move; bare pipes", "us", clock, bare),
        Figure.cost("The same move over a slow cable; the fast one", "us", slow_wall, wall),
        Figure.cost("The agent's clock over the slow cable; the fast one", "us", slow_clock, clock),
        # Not quite none: a core that has idled for a millisecond is slower to wake.
        Figure("The clock's rise, as a share of the cable's delay", "%", statistics.median(leaks), at_most=5),
    ]
