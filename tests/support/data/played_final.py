"""A final whose games are really played, by the kit's referee, in an arena that has no worker.

Each kind of mishap happens in it, in the heat that is named here.
"""

import dataclasses
import json
import random

from google.protobuf.empty_pb2 import Empty

from arena_client.engine import WHITE
from arena_client.environment import Environment
from arena_client.play import referee
from arena_client.play.faults import Fault
from arena_client.play.trial import run_trial
from arena_grading.record import sealed
from arena_proto.v1.final_pb2 import DrawFinalRequest, FinalRequest, StartFinalRequest
from arena_proto.v1.registry_pb2 import SubmissionRequest
from arena_proto.v1.sandboxd_pb2 import ExitRecord
from arena_scheduler.kinds.rerun import RERUN
from tests.support.data import stored
from tests.support.data.looks import look_at_matches
from tests.support.data.results import AGENTS_WORDS, attempts

HANDLES = ("Cy", "ada", "bo")
LOST_TURNS, FORFEITS, TIME_LOSSES, TRIAL_FAULT, LEAGUE_FAULT = range(5)
BOARD = ("......", ".#....", "......", "......", "....#.", "......")
# Fixed, and few and small, so that the games are quick and the same each time. No agent loads in the last.
ENVIRONMENTS = (
    Environment("final-00", BOARD, 1.01),
    Environment("final-01", BOARD, 0.8, capture_through_obstacles=True),
    Environment("final-02", BOARD, 0.2, turn_rule="fewer_consecutive"),
    Environment("final-03", BOARD, -0.01, turn_limit=10),
    Environment("final-04", BOARD, 0.61),
    Environment("final-05", BOARD, 0.39),
)
STAFFS_WORDS = "why-staff-ran-it-again"

_trials = {}


class _Player:
    """A link and a seat in one. bo has the mishaps."""

    def __init__(self, handle, heat, environment, limits):
        self.chance, self.heat = random.Random(f"{handle} {heat}"), heat
        self.mishap = heat if handle == "bo" else None
        self.agent = referee.RefereedAgent(self, environment, limits)
        self.usage, self.in_league = self.agent.usage, False

    def act(self, position, timeout):
        slips = position.placements in {LOST_TURNS: (6, 7), FORFEITS: range(12, 36)}.get(self.mishap, ())
        seconds = 0.001
        if self.mishap == TIME_LOSSES and self.in_league:
            # As white it runs out by degrees. As black one answer is both too slow and the last.
            seconds = 0.9 if position.player == WHITE else 4 * (position.placements > 5)
        return referee.Reply(-1 if slips else self.chance.choice(position.moves()), seconds=seconds)

    async def prepare(self):
        if self.heat > LEAGUE_FAULT:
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
            games.append(referee.play(self.agent.environment, *sides))
        return games


def small_final():
    """A sealed file."""
    environments = [dataclasses.asdict(each) for each in ENVIRONMENTS]
    content = {
        "format": sealed.FORMAT,
        "salt": "5a" * 32,
        "mover_key": "4b" * 16,
        "environments": environments,
    }
    return json.dumps(content, indent=1).encode()


async def draw_small_final(arena):
    arena.home.secret.mkdir(exist_ok=True)
    (arena.home.secret / sealed.FILE_NAME).write_bytes(small_final())
    await arena.staff.final.DrawFinal(DrawFinalRequest(actor=arena.staff.actor))


async def play_heats(arena, round_id, faults=None):
    """Of the final or of a re-run. `faults` are the (handle, position) that fail when trained again."""
    async for attempt in attempts(arena, round_id):
        await _play_heat(attempt, ENVIRONMENTS[attempt.position], faults or ())


async def publish_played_final(arena, **start):
    staff, actor = arena.staff, arena.staff.actor
    for handle in HANDLES:
        _, submission = await arena.entrant(handle)
        await staff.submissions.MarkRead(SubmissionRequest(actor=actor, id=submission["id"]))
    await draw_small_final(arena)
    final = await staff.final.StartFinal(StartFinalRequest(actor=actor, **start))
    await arena.sql("UPDATE scheduler.aliases SET alias = handle")  # so that tests can name the entrants
    await play_heats(arena, final.id)
    await arena.sql(
        "INSERT INTO scheduler.reruns"
        " (rerun_id, round_id, handle, heat_id, old_fault, actor, reason, replaced)"
        " VALUES ($1, $1, 'ada', $2, 'crash', 'operator', $3, true)",
        *(final.id, await stored.first_heat_id(arena, final.id), STAFFS_WORDS),
    )
    await look_at_matches(arena)
    return await staff.final.PublishFinal(FinalRequest(actor=actor))


async def fetch_bundle(arena):
    return b"".join([piece.data async for piece in arena.staff.record.GetBundle(Empty())])


async def _trial_of(player, attempt):
    """A player's chance decides its hundred games, so re-runs and later finals need not play them again."""
    key = player.chance.getstate(), player.heat, player.mishap, attempt.limits, attempt.mover_key
    if key not in _trials:
        trial = await run_trial(player, attempt.limits.budget, attempt.mover_key, attempt.position)
        _trials[key] = trial, player.chance.getstate()
    trial, chance_afterwards = _trials[key]
    player.chance.setstate(chance_afterwards)
    return trial


async def _play_heat(attempt, environment, faults):
    limits, sound = attempt.limits, {}
    for entrant in await attempt.entrants():
        handle = entrant.handle
        player = _Player(handle, attempt.position, environment, limits)
        if attempt.kind is RERUN and not entrant.has_trial:  # other code plays other games
            player.chance.seed(entrant.submission_id)
        trial = await _trial_of(player, attempt)
        if not entrant.has_trial:
            await attempt.save_trial(handle, trial, ExitRecord())
        elif (handle, attempt.position) in faults:
            await attempt.save_exit(handle, Fault("crash", AGENTS_WORDS), ExitRecord())
        sound[handle], player.in_league = player.agent, True
    for first, second in await attempt.unplayed_pairs(await attempt.entrants()):
        if attempt.position == LEAGUE_FAULT and {first, second} == {"ada", "bo"}:
            await attempt.save_exit("bo", Fault("out_of_memory", AGENTS_WORDS), ExitRecord())
            continue
        games = [
            referee.play(environment, sound[black], sound[white], limits.pairing_seconds)
            for black, white in ((first, second), (second, first))
        ]
        await attempt.save_pairings({(first, second): games})
    await attempt.finish()
