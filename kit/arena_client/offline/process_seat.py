"""Runs an agent in a child process, with the server's host and wire but with no sandbox."""

from __future__ import annotations

import importlib.util
import io
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import cast

from arena_client.console import holding_ctrl_c
from arena_client.engine import BLACK, Position
from arena_client.environment import Environment
from arena_client.limits import MIB, Limits
from arena_client.offline import grader_files
from arena_client.offline.clock import CallClock, Load
from arena_client.offline.counters import open_counters, peak_memory, run_ahead_of_other_programs
from arena_client.play import agent_host, referee, wire
from arena_client.play.faults import EXIT_GRACE_SECONDS, Breakdown, Fault, judge, out_of_memory
from arena_client.play.games import Game, Usage
from arena_client.play.pipes import open_pipes
from arena_client.play.random_mover import RandomGame, RandomMover
from arena_client.play.referee import Outcome, RefereedAgent, Reply

HOST_START_SECONDS = 60
# Where programs look for a folder to write in, on any system.
FOLDER_VARIABLES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")


def numpy_folder() -> str | None:
    """Where this Python has numpy, found without the cost of importing it."""
    found = importlib.util.find_spec("numpy")
    return str(Path(found.origin).parents[1]) if found and found.origin else None


def host_command(entry: Path, root: Path | None = None) -> list[str]:
    """With `root`, the folder of the unpacked upload, files behave as they do on the grader."""
    wrapper = [grader_files.__file__, str(root)] if root else []
    return [sys.executable, "-S", *wrapper, agent_host.__file__, str(entry), numpy_folder() or "-"]


def host_environment(scratch: Path | None = None) -> dict[str, str]:
    """As on the grader, the agent's home is its temporary folder: one that this makes in `scratch`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "XDG_"))}
    variables = {**inherited, **agent_host.ENVIRONMENT}
    if scratch:
        (scratch / "tmp").mkdir()
        variables |= dict.fromkeys(FOLDER_VARIABLES, str(scratch / "tmp"))
        variables |= {grader_files.SCRATCH: str(scratch), grader_files.REAL_HOME: os.path.expanduser("~")}
    return variables


class HostLink:
    """The agent's output goes to our stderr. Timeouts are in charged time. `load` gets each call's waits."""

    def __init__(self, entry: Path, root: Path | None = None, load: Load | None = None) -> None:
        run_ahead_of_other_programs()
        self.peak_memory = 0
        self.crash_report = b""
        self._load = load or Load()
        self._stopped = True  # until there is a process
        try:
            with holding_ctrl_c():
                self._start(entry, root)
            self._clock = CallClock(open_counters(self._process.pid), self._load)
            self._clock.start()
            self._receive(HOST_START_SECONDS)
        except Breakdown:
            self.stop()
            raise OSError(f"{sys.executable} could not start the agent host; its message is above.") from None
        except KeyboardInterrupt:
            self._kill()
            raise

    def _start(self, entry: Path, root: Path | None) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="arena-trial-")
        self._process = subprocess.Popen(
            host_command(entry, root),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=host_environment(Path(self._scratch.name)),
            bufsize=0,
            # In a group of its own the host misses our Ctrl-C, and its children can be found.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._sequence = 0
        self._pipes = open_pipes(cast(io.FileIO, self._process.stdin), cast(io.FileIO, self._process.stdout))
        self._stopped = False

    def prepare(self, environment: Environment, budget: int, timeout: float) -> Reply:
        return self._call(agent_host.PREPARE, wire.env_info(environment, budget), timeout)

    def act(self, position: Position, timeout: float) -> Reply:
        return self._call(agent_host.ACT, wire.planes(position), timeout)

    def observe_outcome(self, outcome: Outcome, timeout: float) -> Reply:
        return self._call(agent_host.OBSERVE_OUTCOME, wire.outcome(outcome), timeout)

    def freeze(self, timeout: float) -> Reply:
        return self._call(agent_host.FREEZE, b"", timeout)

    def measure_memory(self) -> int:
        """Its peak so far, in bytes."""
        if not self._stopped:
            self.peak_memory = max(self.peak_memory, peak_memory(self._process.pid))
            self._load.peak_memory = max(self._load.peak_memory, self.peak_memory)
        return self.peak_memory

    def stop(self, grace_seconds: float = 0) -> int | None:
        """The exit code, or None if the process had to be killed."""
        self.measure_memory()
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
        with suppress(OSError):
            self.crash_report = Path(self._scratch.name, grader_files.CRASH_REPORT).read_bytes()
            print(self.crash_report.decode("utf-8", "replace"), end="", file=sys.stderr)
        with suppress(OSError):  # on Windows, a child of the agent may still have a file open
            self._scratch.cleanup()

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
                self._check_memory()

    async def play_random(self, games: Sequence[RandomGame], game_seconds: float | None = None) -> list[Game]:
        with self.judged():
            return [self._play_random(game, game_seconds) for game in games]

    async def freeze(self) -> None:
        with self.judged():
            self.agent.freeze()

    async def practise(self, game: RandomGame, rival: LocalSeat | None) -> Game:
        try:
            played = self.agent.practise(game, rival.agent if rival else None)
        except Breakdown as breakdown:
            if rival and rival.agent.broke_down:
                raise rival._fault(breakdown).of_the_opponent() from None
            raise self._fault(breakdown) from None
        self._check_memory()
        return played

    def fault_after_game(self, breakdown: Breakdown | None) -> Fault | None:
        """For a game that both seats' agents played. `breakdown` is what ended it, on either side."""
        if breakdown and self.agent.broke_down:
            return self._fault(breakdown)
        try:
            self._check_memory()
        except Fault as fault:
            return fault
        return None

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
        self._check_memory()

    def _check_memory(self) -> None:
        """Only an agent with a process of its own can be measured."""

    def _fault(self, breakdown: Breakdown) -> Fault:
        exit_code = self._link.stop(EXIT_GRACE_SECONDS if breakdown.kind == "closed" else 0)
        return self._judge(breakdown, exit_code)

    def _judge(self, breakdown: Breakdown, exit_code: int | None) -> Fault:
        return judge(breakdown, exit_code, self.agent.limits)


class ProcessSeat(LocalSeat):
    """Adds what the agent's process shows: its memory, and where it crashed."""

    def _check_memory(self) -> None:
        """Between games is soon enough, since the system remembers the peak."""
        if self._is_over_memory():
            self._link.stop()
            raise out_of_memory(self.agent.limits)

    def _judge(self, breakdown: Breakdown, exit_code: int | None) -> Fault:
        if self._is_over_memory():  # the grader would have stopped it before this
            return out_of_memory(self.agent.limits)
        return judge(breakdown, exit_code, self.agent.limits, self._link.crash_report)

    def _is_over_memory(self) -> bool:
        return self._link.measure_memory() > self.agent.limits.memory_mib * MIB


@asynccontextmanager
async def local_seat(
    entry: Path, environment: Environment, limits: Limits, root: Path | None = None, load: Load | None = None
) -> AsyncIterator[LocalSeat]:
    link = HostLink(entry, root, load)
    try:
        yield ProcessSeat(link, environment, limits)
    finally:
        link.stop()
