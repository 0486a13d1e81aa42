"""Runs an agent in a child process, with the server's host and wire but with no sandbox."""

from __future__ import annotations

import importlib.util
import io
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import cast

from arena_client.engine import BLACK, Position
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.clock import CallClock, Load
from arena_client.offline.counters import open_counters, run_ahead_of_other_programs
from arena_client.play import agent_host, referee, wire
from arena_client.play.faults import EXIT_GRACE_SECONDS, Breakdown, Fault, judge
from arena_client.play.games import Game, Usage
from arena_client.play.pipes import open_pipes
from arena_client.play.random_mover import RandomGame, RandomMover
from arena_client.play.referee import Outcome, RefereedAgent, Reply

HOST_START_SECONDS = 60


def numpy_folder() -> str | None:
    """Where this Python has numpy, found without the cost of importing it."""
    found = importlib.util.find_spec("numpy")
    return str(Path(found.origin).parents[1]) if found and found.origin else None


def host_command(entry: Path, root: Path | None = None) -> list[str]:
    """With `root`, the folder of the unpacked upload, files behave as they do on the grader."""
    wrapper = [str(Path(__file__).with_name("grader_files.py")), str(root)] if root else []
    return [sys.executable, "-S", *wrapper, agent_host.__file__, str(entry), numpy_folder() or "-"]


def host_environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return {**inherited, **agent_host.ENVIRONMENT}


class HostLink:
    """The agent's output goes to our stderr. Timeouts are in charged time. `load` gets each call's waits."""

    def __init__(self, entry: Path, root: Path | None = None, load: Load | None = None) -> None:
        run_ahead_of_other_programs()
        self._process = subprocess.Popen(
            host_command(entry, root),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=host_environment(),
            bufsize=0,
            # In a group of its own the host misses our Ctrl-C, and its children can be found.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._sequence = 0
        self._pipes = open_pipes(cast(io.FileIO, self._process.stdin), cast(io.FileIO, self._process.stdout))
        self._stopped = False
        try:
            self._clock = CallClock(open_counters(self._process.pid), load or Load())
            self._clock.start()
            self._receive(HOST_START_SECONDS)
        except Breakdown:
            self.stop()
            raise OSError(f"{sys.executable} could not start the agent host; its message is above.") from None
        except KeyboardInterrupt:
            self.stop()
            raise

    def prepare(self, environment: Environment, budget: int, timeout: float) -> Reply:
        return self._call(agent_host.PREPARE, wire.env_info(environment, budget), timeout)

    def act(self, position: Position, timeout: float) -> Reply:
        return self._call(agent_host.ACT, wire.planes(position), timeout)

    def observe_outcome(self, outcome: Outcome, timeout: float) -> Reply:
        return self._call(agent_host.OBSERVE_OUTCOME, wire.outcome(outcome), timeout)

    def freeze(self, timeout: float) -> Reply:
        return self._call(agent_host.FREEZE, b"", timeout)

    def stop(self, grace_seconds: float = 0) -> int | None:
        """The exit code, or None if the process had to be killed."""
        try:
            code = self._process.wait(grace_seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            self._kill()
        return 128 - code if code < 0 else code

    def _kill(self) -> None:
        if self._stopped:
            return
        self._stopped = True
        if sys.platform != "win32":  # a child left behind would hold our stderr open
            with suppress(OSError):
                os.killpg(self._process.pid, 9)
        self._process.kill()
        self._process.wait()
        self._pipes.close()

    def _call(self, call: int, body: bytes, timeout: float) -> Reply:
        self._sequence += 1
        frame = wire.request(self._sequence, call, body)
        if self._stopped:
            raise Breakdown("closed")
        self._clock.start()
        self._pipes.send(frame)
        return self._receive(timeout)

    def _receive(self, timeout: float) -> Reply:
        self._clock.sent(self._pipes.has_reply)
        received, left = b"", timeout
        while True:
            chunk = self._pipes.receive(left)
            if chunk == b"":
                raise Breakdown("closed")
            received += chunk or b""
            if wire.is_whole_reply(received):
                break
            left = timeout - self._clock.read()
            if left <= 0:
                raise Breakdown("timeout")
        seconds = self._clock.stop()
        if seconds > timeout:
            raise Breakdown("timeout")
        return Reply(*wire.decode_reply(received, self._sequence), seconds)


class LocalSeat:
    """A `trial.Seat` whose calls block, since nothing else runs beside it."""

    def __init__(self, link: HostLink, environment: Environment, limits: Limits) -> None:
        self._link = link
        self.agent = RefereedAgent(link, environment, limits)

    @property
    def usage(self) -> Usage:
        return self.agent.usage

    async def prepare(self) -> None:
        with self.judged():
            self.agent.prepare()

    async def self_play(self, games: int, game_seconds: float | None = None) -> None:
        with self.judged():
            for _ in range(games):
                self.agent.self_play(game_seconds)

    async def play_random(self, games: Sequence[RandomGame], game_seconds: float | None = None) -> list[Game]:
        with self.judged():
            return [self._play_random(game, game_seconds) for game in games]

    async def freeze(self) -> None:
        with self.judged():
            self.agent.freeze()

    async def practise(self, game: RandomGame, rival: LocalSeat | None) -> Game:
        try:
            return self.agent.practise(game, rival.agent if rival else None)
        except Breakdown as breakdown:
            if rival and rival.agent.broke_down:
                raise rival._fault(breakdown).of_the_opponent() from None
            raise self._fault(breakdown) from None

    def _play_random(self, game: RandomGame, game_seconds: float | None) -> Game:
        players: list[referee.Player] = [self.agent, RandomMover(game.seed)]
        black, white = players if game.agent_color == BLACK else reversed(players)
        return referee.play(self.agent.environment, black, white, game_seconds)

    @contextmanager
    def judged(self) -> Iterator[None]:
        try:
            yield
        except Breakdown as breakdown:
            raise self._fault(breakdown) from None

    def _fault(self, breakdown: Breakdown) -> Fault:
        exit_code = self._link.stop(EXIT_GRACE_SECONDS if breakdown.kind == "closed" else 0)
        return judge(breakdown, exit_code, self.agent.limits)


@asynccontextmanager
async def local_seat(
    entry: Path, environment: Environment, limits: Limits, root: Path | None = None, load: Load | None = None
) -> AsyncIterator[LocalSeat]:
    link = HostLink(entry, root, load)
    try:
        yield LocalSeat(link, environment, limits)
    finally:
        link.stop()
