"""How soon the command answers, and an arena serves."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Figure, in_turns
from tests.support.arena import variables
from tests.support.machine.sandboxes import isolating_backends

ARENA = str(Path(sys.executable).with_name("arena"))


def seconds_to_serve(home: str, backend: str) -> float:
    """Until every service is up, and the leaderboard has been served."""
    command = [ARENA, "up", "--home", home, "--port", "0", "--sandbox", backend, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=variables()) as up:
        try:
            assert up.stdout
            url = json.loads(up.stdout.readline())["url"]
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/leaderboard").close()
            return time.perf_counter() - started
        finally:
            up.terminate()


def measure() -> Iterator[Figure]:
    [taken] = in_turns(15, lambda: bool(subprocess.check_output([ARENA, "--help"])))
    yield Figure("arena --help", "s", statistics.median(taken), at_most=0.3)
    with tempfile.TemporaryDirectory() as home:
        for backend in isolating_backends():
            _, *taken = (seconds_to_serve(home, backend) for _ in range(6))  # the first makes the home
            yield Figure(f"arena up on an existing home, {backend}", "s", statistics.median(taken), at_most=5)
