"""The shipped set on the real back ends, through the runner that `arena doctor` uses."""

from contextlib import closing

import pytest

from arena_client.play.faults import FAULT_KINDS
from arena_client.screen import bundle
from arena_common.settings import Settings
from arena_ops.doctor.cases import read_cases
from arena_ops.doctor.misbehaviour import BOARD, play_set
from arena_ops.doctor.rig import open_rig
from arena_sandboxd import cgroups
from arena_sandboxd.backends import container as docker_backend
from tests.support.machine.sandboxes import TEST_IMAGE, require_backend


def containers_and_cgroups(backend, arena_id):
    if backend == "docker":
        with closing(docker_backend.connect()) as api:
            return api.containers(all=True, filters={"label": f"{docker_backend.ARENA_LABEL}={arena_id}"})
    return [group for folder in cgroups.arena_group(arena_id).folders.values() for group in folder.glob("*/")]


@pytest.mark.long
@pytest.mark.parametrize("backend", ["docker", "bubblewrap"])
async def test_each_gets_its_verdict_and_leaves_nothing(backend):
    require_backend(backend)
    cases = read_cases()
    async with open_rig(Settings(sandbox=backend, grader_image=TEST_IMAGE)) as rig:
        outcomes = [outcome async for outcome in play_set(rig)]
        assert {outcome.agent: outcome.problems for outcome in outcomes} == {name: [] for name in cases}
        assert {outcome.verdict for outcome in outcomes} == {*FAULT_KINDS, "passed", "illegal_moves"}
        assert (outcomes[-1].agent, outcomes[-1].verdict) == ("honest", "passed")

        # The runner would have seen what was left: it sees all of it while the sandbox lives.
        case, entry = cases["leaves_children"], rig.entry("control")
        code = bundle.AgentCode(bundle.pack({entry: case.source}), entry)
        async with rig.grader.cores(1) as core, rig.grader.seat(code, BOARD, case.limits, core) as seat:
            before = rig.processes(entry)
            await seat.prepare()
            assert len(rig.processes(entry)) >= len(before) + 2
            assert len(rig.files(entry)) == 1
        assert await rig.remains(entry) == await rig.remains(rig.entry("bystander")) == []
        assert containers_and_cgroups(backend, rig.folder.name) == []
