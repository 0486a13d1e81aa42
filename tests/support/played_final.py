"""A final whose games are really played, by the kit's referee, in an arena that has no worker.

Each kind of mishap happens in it, in the heat that is named here.
"""

import itertools
import random

from google.protobuf.empty_pb2 import Empty

from arena_client import referee
from arena_client.faults import Fault
from arena_client.trial import run_trial
from arena_common.database import open_pool
from arena_envd.sealed import read_sealed
from arena_proto.v1.final_pb2 import DrawFinalRequest, FinalRequest, StartFinalRequest
from arena_proto.v1.registry_pb2 import SubmissionRequest
from arena_proto.v1.sandboxd_pb2 import ExitRecord
from arena_scheduler.worker.attempt import Attempt
from tests.support.results import AGENTS_WORDS

HANDLES = ("Cy", "ada", "bo")
LOST_TURNS, FORFEITS, TIME_LOSSES, TRIAL_FAULT, LEAGUE_FAULT = range(5)
# So that it is quick, no agent loads in the later heats.
PLAYED_HEATS = 5


class _Player:
    """A link and a seat in one. bo has the mishaps."""

    def __init__(self, handle, heat, environment, limits):
        self.chance, self.heat = random.Random(f"{handle} {heat}"), heat
        self.mishap = heat if handle == "bo" else None
        self.agent = referee.RefereedAgent(self, environment, limits)
        self.usage = self.agent.usage

    def act(self, position, timeout):
        slips = self.mishap == FORFEITS or (self.mishap == LOST_TURNS and position.placements in (2, 3))
        seconds = 0.9 if self.mishap == TIME_LOSSES else 0.001
        return referee.Reply(-1 if slips else self.chance.choice(position.moves()), seconds=seconds)

    async def prepare(self):
        if self.heat >= PLAYED_HEATS:
            raise Fault("load_error", AGENTS_WORDS)

    async def self_play(self, games):
        self.usage.illegal["exception"] += self.mishap == LOST_TURNS

    async def freeze(self):
        if self.mishap == TRIAL_FAULT:
            raise Fault("crash", AGENTS_WORDS)

    async def play_random(self, draws):
        games = []
        for draw in draws:
            sides = [self.agent, referee.RandomMover(draw.seed)][:: draw.agent_color]
            self.usage.seconds = 0
            games.append(referee.play(self.agent.environment, *sides))
        return games


async def publish_played_final(arena):
    staff, actor = arena.staff, arena.staff.actor
    for handle in HANDLES:
        _, submission = await arena.entrant(handle)
        await staff.submissions.MarkRead(SubmissionRequest(actor=actor, id=submission["id"]))
    await staff.final.DrawFinal(DrawFinalRequest(actor=actor, variants=True), timeout=120)
    final = await staff.final.StartFinal(StartFinalRequest(actor=actor))
    [sealed_file] = arena.home.path.rglob("final.json")
    environments = read_sealed(sealed_file.parent).environments
    heats = await arena.sql("SELECT id FROM scheduler.heats WHERE round_id = $1 ORDER BY position", final.id)
    async with open_pool(arena.settings, "scheduler") as pool:
        for (heat,), environment in zip(heats, environments, strict=True):
            await _play_heat(await Attempt.begin(pool, heat), environment)
    return await staff.final.PublishFinal(FinalRequest(actor=actor))


async def fetch_bundle(arena):
    return b"".join([piece.data async for piece in arena.staff.record.GetBundle(Empty())])


async def _play_heat(attempt, environment):
    limits, sound = attempt.limits, {}
    for handle in HANDLES:
        player = _Player(handle, attempt.position, environment, limits)
        trial = await run_trial(player, limits.budget, attempt.mover_key, attempt.position)
        await attempt.save_trial(handle, trial, ExitRecord())
        if not trial.fault:
            sound[handle] = player.agent
    for first, second in itertools.combinations(sound, 2):
        if attempt.position == LEAGUE_FAULT and (first, second) == ("ada", "bo"):
            await attempt.save_exit("bo", Fault("out_of_memory", AGENTS_WORDS), ExitRecord())
            continue
        games = [
            referee.play(environment, sound[black], sound[white], limits.pairing_seconds)
            for black, white in ((first, second), (second, first))
        ]
        await attempt.save_pairing(first, second, games)
    await attempt.finish()
