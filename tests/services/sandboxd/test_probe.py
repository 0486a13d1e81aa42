"""A back end that drops a limit is refused, and one that knows it lacks some says so."""

import docker
import pytest

from arena_common.errors import ArenaError
from arena_proto.v1.sandboxd_pb2 import DescribeRequest
from arena_sandboxd import cgroups
from arena_sandboxd.sandbox import Limit
from tests.services.sandboxd.harness import CORES, fresh_settings, leftovers, serving
from tests.support.machine.sandboxes import require_backend


async def described(backend):
    with fresh_settings(sandbox=backend) as settings:
        try:
            async with serving(settings) as client:
                return await client.stub.Describe(DescribeRequest())
        finally:
            assert leftovers(settings) == []
            assert not (settings.run_dir / "sandboxes").exists()


async def test_docker_enforces_every_limit():
    require_backend("docker")
    runtime = await described("docker")
    assert (runtime.limits_enforced, runtime.limits_problem) == (True, "")


@pytest.mark.parametrize(
    ("limit", "dropped"),
    [
        (Limit.memory, {"mem_limit": None, "memswap_limit": None}),
        (Limit.processes, {"pids_limit": None}),
        (Limit.core, {"cpuset_cpus": None}),
        (Limit.tmp, {"tmpfs": {"/tmp": "size=8m,mode=1777"}}),
        (Limit.pause, {}),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
async def test_a_docker_that_drops_a_limit_is_refused_with_the_reason(monkeypatch, limit, dropped):
    require_backend("docker")
    if limit == Limit.core and len(CORES) == 1:
        pytest.skip("with one core there is no other to stray to")
    real = docker.APIClient.create_host_config
    monkeypatch.setattr(
        docker.APIClient, "create_host_config", lambda api, **asked: real(api, **asked | dropped)
    )
    if limit == Limit.pause:
        for call in ("pause", "unpause"):
            monkeypatch.setattr(docker.APIClient, call, lambda *_: None)
        monkeypatch.setattr(
            "arena_sandboxd.backends.probe.PAUSE_SECONDS", 30
        )  # ends as soon as the agent answers
    with pytest.raises(ArenaError, match=f"does not enforce {limit.value}; .*rootless"):
        await described("docker")


async def test_bubblewrap_without_cgroups_runs_and_says_what_it_lacks(monkeypatch):
    require_backend("bubblewrap")
    monkeypatch.setattr(cgroups, "own_groups", dict)
    runtime = await described("bubblewrap")
    assert not runtime.limits_enforced
    assert runtime.limits_problem.startswith("nothing enforces the memory limit")
    assert runtime.limits_problem.endswith("a pause: no cgroups are mounted here; use Docker")


async def test_plain_processes_have_no_limit_enforced():
    runtime = await described("process")
    assert not runtime.limits_enforced
    assert all(limit.value in runtime.limits_problem for limit in Limit)
