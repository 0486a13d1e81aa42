"""The worker with a real envd and sandboxd: who is blamed for what."""

import asyncio

import grpc
import pytest

from arena_client import preset
from arena_client.boards import draw
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.process_seat import local_seat
from arena_client.play.trial import run_trial
from arena_client.screen.bundle import AgentCode, pack
from arena_common.settings import Settings
from arena_grading.play.smoke.run import run_smoke_test
from arena_grading.record.sealed import seal
from arena_proto.v1.envd_pb2 import SealedEnvironment
from tests.support.agents import FIRST, TEMPLATE, agent
from tests.support.machine.sandboxes import TEST_IMAGE, best_backend, require_backend
from tests.support.play.fairness import TINY_BOARD
from tests.support.play.graders import forked_grader

KEY = bytes(16)
LIMITS = Limits(budget=4)
NARROW_BAND = Environment("narrow", ("#....", ".....", ".....", "....."), 0.6)

EVERY_DESCRIPTOR = "for fd in range(3, 20):\n    try: {}\n    except OSError: pass\ntime.sleep(60)"
# The referee judges these alone, so the back end makes no difference.
WIRE_FAULTS = [
    ("load_error", agent(top="import torch"), {}),
    ("crash", agent(observe="1 / 0"), {}),
    ("clock_exhausted", agent("time.sleep(0.05)"), {"trial_seconds": 0.3}),
    ("protocol_error", agent(EVERY_DESCRIPTOR.format("os.write(fd, b'nonsense' * 9)")), {}),
]
SANDBOX_FAULTS = [
    ("crash", agent("os._exit(0)"), {}),
    ("call_timeout", agent("time.sleep(60)"), {"call_hard_seconds": 0.2}),
    ("call_timeout", agent(top="time.sleep(60)"), {"start_seconds": 0.2}),
    ("out_of_memory", agent("self.hoard = b'x' * 200_000_000; time.sleep(60)"), {"memory_mib": 64}),
    ("protocol_error", agent(EVERY_DESCRIPTOR.format("os.close(fd)")), {}),
]
FAULTS = WIRE_FAULTS + SANDBOX_FAULTS

on_one_backend = pytest.mark.parametrize("grader", ["process"], indirect=True)


def code(source):
    return AgentCode(pack({"agent.py": source.encode()}), "agent.py")


async def trial_of(grader, source, where=None, limits=LIMITS):
    async with grader.cores(1) as core, grader.seat(code(source), where or TINY_BOARD, limits, core) as seat:
        return await run_trial(seat, limits.budget, KEY, 0)


def moves_of(trial):
    return [[game.actions for game in games] for games in trial.evaluations]


@pytest.fixture(
    scope="module", params=["process", "bubblewrap", pytest.param("docker", marks=pytest.mark.long)]
)
async def grader(request):
    require_backend(request.param)
    async with forked_grader(Settings(sandbox=request.param, grader_image=TEST_IMAGE)) as grader:
        yield grader


@on_one_backend
@pytest.mark.parametrize(("kind", "source", "changes"), WIRE_FAULTS, ids=[each[0] for each in WIRE_FAULTS])
async def test_each_fault_on_the_wire_gets_its_kind(grader, kind, source, changes):
    trial = await trial_of(grader, source, limits=LIMITS.changed(changes))
    assert (trial.fault.kind, trial.sae) == (kind, 0)


@pytest.mark.parametrize(
    ("kind", "source", "changes"), SANDBOX_FAULTS, ids=[each[0] for each in SANDBOX_FAULTS]
)
async def test_each_fault_that_involves_the_sandbox_gets_its_kind(grader, kind, source, changes):
    trial = await trial_of(grader, source, limits=LIMITS.changed(changes))
    assert (trial.fault.kind, trial.sae) == (kind, 0)


async def test_a_sandboxed_trial_has_the_same_games_as_the_kits(grader):
    limits = Limits(budget=20)
    async with local_seat(TEMPLATE, NARROW_BAND, limits) as seat:
        at_home = await run_trial(seat, limits.budget, KEY, 0)
    sandboxed = await trial_of(grader, TEMPLATE.read_text(), NARROW_BAND, limits)
    assert (sandboxed.fault, sandboxed.curve, moves_of(sandboxed)) == (None, at_home.curve, moves_of(at_home))


@on_one_backend
async def test_a_smoke_test_gets_a_core_while_trials_hold_them_all(grader):
    slow, cores = code(agent("time.sleep(0.002)")), (await grader.runtime()).cores
    playing = asyncio.Barrier(cores + 1)

    async def endless_trial():
        async with grader.cores(1) as core, grader.seat(slow, preset(5), Limits(), core) as seat:
            await seat.prepare()
            await playing.wait()
            await seat.self_play(100_000)

    trials = [asyncio.create_task(endless_trial()) for _ in range(cores)]
    await playing.wait()
    report = await run_smoke_test(grader, code(FIRST), LIMITS)
    assert report.passed
    assert not any(trial.done() for trial in trials)
    for trial in trials:
        trial.cancel()
    await asyncio.wait(trials)


async def test_a_sealed_environment_is_played_by_its_hash_and_an_envd_without_it_refuses(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(draw, "is_playable", lambda *_: True)  # judging boards takes seconds
    tier = seal(tmp_path, [], variants=False)
    async with forked_grader(Settings(sandbox=best_backend(), secret_dir=tmp_path)) as grader:
        sealed = await trial_of(grader, FIRST, SealedEnvironment(digest=tier.digest, index=3))
        assert moves_of(sealed) == moves_of(await trial_of(grader, FIRST, tier.environments[3]))
        with pytest.raises(grpc.aio.AioRpcError, match="does not have that final"):
            await trial_of(grader, FIRST, SealedEnvironment(digest="another", index=3))
