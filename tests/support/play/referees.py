"""The C referee and the Python one behind the same few calls, each with real processes on its wire."""

import subprocess
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from unittest import mock

import pytest

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline import process_seat
from arena_client.play import referee, wire
from arena_client.play.faults import Breakdown
from arena_client.play.games import Game, Usage
from arena_client.play.random_mover import RandomMover, tape
from arena_envd import _referee
from arena_envd.seats import native_seat
from tests.support.play.forked_hosts import ForkedHost
from tests.support.play.hosts import host_command, notes_of, wire_pipes, write_agent
from tests.support.play.relays import shared_relay
from tests.support.reference import board

# No clock runs out, however busy the machine, unless a test shortens it.
GENEROUS = Limits(
    act_soft_seconds=100, call_hard_seconds=100, start_seconds=100, trial_seconds=1000, pairing_seconds=100
)
SMALL = Environment("small", board(6, 6), 1.01)


class NativeSeat:
    start = ForkedHost

    def __init__(self, command, folder, environment, limits):
        self._env_info = wire.env_info(environment, limits.budget)
        with wire_pipes() as (pipes, host_reads, host_writes):
            self._process = self.start(
                command, stdin=host_reads, stdout=host_writes, env=process_seat.host_environment()
            )
        self.pid = self._process.pid
        with self._reaching(pipes) as reached:
            self.seat = native_seat(reached, environment, limits)
            assert self.seat.await_ready(60)

    _reaching = staticmethod(nullcontext)

    @property
    def usage(self):
        return Usage(**self.seat.usage)

    def prepare(self):
        self.seat.prepare(self._env_info)
        self._check()

    def self_play(self, games, game_seconds=None):
        played = self.seat.self_play(games, game_seconds or 0, 1000)
        self._check()
        assert played == games

    def freeze(self):
        self.seat.freeze()
        self._check()

    def stop(self, grace_seconds=0):
        try:
            code = self._process.wait(grace_seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
            return None
        return 128 - code if code < 0 else code

    def _check(self):
        if self.seat.breakdown:
            raise Breakdown(**self.seat.breakdown)

    @staticmethod
    def play(black, white, game_seconds):
        players = [tape(side) if isinstance(side, bytes) else side.seat for side in (black, white)]
        fields = _referee.play(*players, game_seconds or 0)
        for side in (black, white):
            if not isinstance(side, bytes):
                side._check()
        return Game(**fields)


class RelayedSeat(NativeSeat):
    """The C referee, with both ends of the relay between it and the pipes."""

    @staticmethod
    @contextmanager
    def _reaching(pipes):
        with shared_relay().ticket(pipes) as ticket:
            yield shared_relay().connect(ticket)


class PythonSeat:
    def __init__(self, command, folder, environment, limits):
        # Like the C seats here, it has no counters to excuse waits by. Each clock has its own tests.
        with (
            mock.patch.multiple(process_seat, host_command=lambda *_: command, open_counters=lambda _: None),
            mock.patch.object(subprocess, "Popen", ForkedHost),
        ):
            link = process_seat.HostLink(folder)
        self.agent = referee.RefereedAgent(link, environment, limits)
        self.usage, self.stop = self.agent.usage, link.stop
        self.prepare, self.freeze = self.agent.prepare, self.agent.freeze

    def self_play(self, games, game_seconds=None):
        for _ in range(games):
            self.agent.self_play(game_seconds)

    @staticmethod
    def play(black, white, game_seconds):
        players = [RandomMover(side) if isinstance(side, bytes) else side.agent for side in (black, white)]
        environment = (white if isinstance(black, bytes) else black).agent.environment
        return referee.play(environment, *players, game_seconds)


class Table:
    """Opens seats of one kind, and ends their processes when the block ends."""

    def __init__(self, kind, folder):
        self._kind, self._folder, self._seats = kind, folder, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for seat in self._seats:
            seat.stop()

    def new_folder(self):
        folder = self._folder / f"{self._kind.__name__}-{len(self._seats)}"
        folder.mkdir()
        return folder

    def launch(self, command, folder, environment, **limits):
        self._seats.append(self._kind(command, folder, environment, replace(GENEROUS, **limits)))
        return self._seats[-1]

    def unprepared(self, source, environment=SMALL, **limits):
        entry = write_agent(self.new_folder(), source)
        seat = self.launch(host_command(entry), entry.parent, environment, **limits)
        seat.notes = lambda: notes_of(entry)
        return seat

    def seat(self, source, environment=SMALL, **limits):
        seat = self.unprepared(source, environment, **limits)
        seat.prepare()
        return seat

    def play(self, black, white, game_seconds=None):
        """A side is a seat, or the seed of a random mover. The game comes without its times."""
        return replace(self._kind.play(black, white, game_seconds), black_seconds=0, white_seconds=0)


def breakdown_of(call, *arguments):
    with pytest.raises(Breakdown) as caught:
        call(*arguments)
    return caught.value
