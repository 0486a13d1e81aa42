"""Agents and loads for the tests of fair clocks, and for bench/fairness.py."""

import asyncio
import itertools
import json
import re
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

from arena_client import preset
from arena_client.engine import BLACK
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode, pack
from arena_common.service import in_background
from arena_grading.play.heat import Heat
from arena_grading.play.ledger import Entrant
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import AFTER_SMOKE_TEST, agent
from tests.support.arena import arena_up, eventually
from tests.support.data import stored

# The real pace, with a trial that is short.
SHORT = Limits(budget=4, trial_seconds=Limits().pace(1) * 104)

BURN = """
def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass
"""
HALF_PACE = agent(f"burn({SHORT.pace(1) / 2} / mask.size)", top=BURN)
# Passes the smoke test, and then keeps a core busy for about a minute a trial.
ENDLESS = agent(
    "burn(self.cost)", top=BURN, prepare="self.cost = 0", observe=f"{AFTER_SMOKE_TEST}self.cost = 0.05"
)

# Each line that these write is a time span and the core that it was spent on.
_NOTE = """
import threading
def note(since):
    os.write(2, f"[{since}, {time.monotonic()}, {min(os.sched_getaffinity(0))}]\\n".encode())
def spin():
    until = time.monotonic() + 120
    while time.monotonic() < until:
        burn(0.001)
        note(time.monotonic())
"""
THINKER = agent(
    "if self.frozen:\n    since = time.monotonic()\n    burn(0.001)\n    note(since)", top=BURN + _NOTE
)
# As the last game of its trial begins.
_START_SPINNING = """
if self.frozen and obs[:2].sum() < 6:
    self.games += 1
    if self.games == 20:
        for _ in range({children}):
            if not os.fork():
                spin()
                os._exit(0)
        threading.Thread(target=spin, daemon=True).start()
"""
SPINNER, THREAD_SPINNER = (
    agent(_START_SPINNING.format(children=children), top=BURN + _NOTE, prepare="self.games = 0")
    for children in (2, 0)
)
SMALL_BOARD = preset(5)
TINY_BOARD = Environment("tiny", ("....",) * 4, 1.01)


def code(source):
    return AgentCode(pack({"agent.py": source.encode()}), "agent.py")


def in_league(act):
    """An agent that runs `act` once the 20 games of its last exam are over."""
    count = "self.games += self.frozen and obs[:2].sum() < 6"
    return agent(f"{count}\nif self.games > 20:\n    {act}", top=BURN, prepare="self.games = 0")


def game_between(black, white, environment):
    """The actions, where each side is a function of its legal moves."""
    position, actions = environment.rules.start(), []
    while not position.is_over:
        actions.append((black if position.player == BLACK else white)(position.moves()))
        position = position.play(actions[-1])
    return tuple(actions)


class HeatInMemory:
    """Stands in for an Attempt, so that a heat needs no database."""

    uses_league_cores, network = True, False
    environment, mover_key, position = SMALL_BOARD, bytes(16), 0
    limits = Limits(budget=1, stderr_kib=1024, pairing_seconds=60, act_soft_seconds=30, call_hard_seconds=30)

    def __init__(self, **sources):
        self.sources = sources
        self.trials, self.pairings, self.records, self.faults = {}, {}, {}, {}
        self.timings = []

    async def play(self, grader):
        await Heat(self, grader, self.download).play()
        return self

    async def download(self, number):
        return code(list(self.sources.values())[number])

    async def entrants(self):
        return [Entrant(handle, number, False, False) for number, handle in enumerate(self.sources)]

    async def unplayed_pairs(self, entrants):
        return list(itertools.combinations(self.sources, 2))

    async def save_trial(self, handle, trial, record):
        self.trials[handle] = trial
        if record:
            await self.save_exit(handle, trial.fault, record)

    async def save_pairings(self, pairings):
        self.pairings |= pairings

    async def save_exit(self, handle, fault, record):
        self.faults[handle], self.records[handle] = fault, record

    async def save_timing(self, handle, opponent, timing, *, replayed):
        self.timings.append((handle, opponent, timing, replayed))

    def spans(self, handle):
        return [json.loads(line) for line in self.records[handle].stderr.head.split(b"\n")[:-1]]


class TinyHeat(HeatInMemory):
    """A trial has a hundred games whatever its budget, so the board decides what it costs."""

    environment = TINY_BOARD


def short_arena(path):
    return arena_up(
        path,
        SHORT.budget,
        ARENA_LIMITS__TRIAL_SECONDS=str(SHORT.trial_seconds),
        ARENA_UPLOADS_PER_HOUR="100000",
    )


async def entrant(arena, source, handle=None):
    student = await arena.student(handle)
    submission = await student.submit(source)
    assert submission["status"] == "passed", submission
    return student, submission


@asynccontextmanager
async def league_round(arena):
    """Its id, once it is playing."""
    league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor=arena.staff.actor, tier="ladder"))
    await stored.until_a_heat_is(arena, league.id, "running")
    yield league.id
    await arena.staff.rounds.CancelRound(arena.staff.round_request(league.id))


@asynccontextmanager
async def busy_site(arena):
    """Two students upload large files with no pause, and two visitors load pages with none."""
    large = "TABLE = [" + "1, " * 100_000 + "]\neval('1')\n"  # refused, so it costs no smoke test

    async def upload(student):
        while True:
            assert (await student.upload(large)).status < 500

    async def browse():
        for page in itertools.cycle(["/", "/leaderboard", "/envs"]):
            assert (await arena.visitor.get(page)).status == 200

    students = [await arena.student() for _ in range(2)]
    async with in_background(*map(upload, students), browse(), browse()):
        yield


@dataclass(frozen=True)
class Verdict:
    """`load` is the trials' time a move over the pace allowed."""

    smoke_test: str
    faults: list
    load: float


async def half_pace_verdict(arena, trials=2):
    """Of an upload's smoke test, and of the first trials of its scored run."""
    student = await arena.student()
    submission = await student.submit(HALF_PACE)
    if submission["status"] != "passed":
        return Verdict(submission["status"], [], float("nan"))
    run = await student.start_run(submission)
    query = """
        SELECT fault, clock_seconds, moves, definition
        FROM scheduler.trials JOIN scheduler.heats ON heats.id = heat_id
        JOIN scheduler.environments ON environments.id = environment_id
        WHERE round_id = $1 AND heats.position < $2
    """

    async def played():
        rows = await arena.sql(query, run, trials)
        return len(rows) == trials and rows

    rows = await eventually(played)
    await arena.staff.rounds.CancelRound(arena.staff.round_request(run))
    allowed = sum(moves * SHORT.pace(Environment(**json.loads(where)).cells) for _, _, moves, where in rows)
    return Verdict(submission["status"], [row[0] for row in rows], sum(row[1] for row in rows) / allowed)


@asynccontextmanager
async def cores_filled(grader, source, games=100_000):
    """A trial on every core, each in the midst of its self-play. Gives their seats and tasks."""
    count, seats = (await grader.runtime()).cores, []
    playing = asyncio.Barrier(count + 1)

    async def train():
        async with (
            grader.cores(1, league=True) as core,
            grader.seat(code(source), SMALL_BOARD, Limits(), core) as seat,
        ):
            seats.append(seat)
            await seat.prepare()
            await playing.wait()
            await seat.self_play(games)

    tasks = [asyncio.create_task(train()) for _ in range(count)]
    try:
        await playing.wait()
        yield seats, tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def smoke_test_wait(arena):
    """Seconds from sending an upload until its first line runs. The agent tells by failing to load."""
    student, sent = await arena.student(), time.time()
    submission = await student.submit(agent(top="raise RuntimeError(f'at {time.time()} s')"))
    return float(re.search(r"at ([\d.]+) s", json.dumps(submission))[1]) - sent
