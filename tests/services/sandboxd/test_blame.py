"""A record lets a fault stand, so there is none for what the agent did not cause."""

import docker
import grpc
import pytest
import requests

from arena_client.limits import MIB
from arena_proto.v1.sandboxd_pb2 import ExitRecord
from arena_sandboxd import cgroups
from tests.services.sandboxd.harness import (
    fresh_settings,
    leftovers,
    marked_entry,
    processes_of,
    serving,
    until,
)
from tests.support.machine.sandboxes import require_backend

pytestmark = pytest.mark.usefixtures("quick_starts")


@pytest.fixture(scope="module", params=["docker", "bubblewrap"])
async def isolated(request, quick_starts):
    require_backend(request.param)
    with fresh_settings(sandbox=request.param) as settings:
        async with serving(settings) as client:
            yield client


async def test_a_sandbox_that_is_killed_from_outside_has_no_record(isolated):
    marked = marked_entry()
    async with isolated.sandbox(**marked) as box:
        ours = processes_of(marked)
        [keeper] = [each for each in ours if "-I" in each.cmdline()[:2]]
        keeper.kill()
        with pytest.raises(grpc.aio.AioRpcError) as lost:
            await box.record()
    assert lost.value.code() == grpc.StatusCode.UNAVAILABLE
    await until(lambda: not leftovers(isolated.settings))


async def test_an_agent_cannot_make_its_own_end_look_like_that(isolated):
    body = """
        import resource
        tell(error_of(lambda: resource.prlimit(1, resource.RLIMIT_AS, (1, 1))))
        os.kill(1, signal.SIGKILL)
        os._exit(9)
    """
    record = await isolated.record_of(body)
    assert (record.status, record.exit_code, record.stderr.head) == (ExitRecord.EXITED, 9, b'"EPERM"\n')


async def test_memory_that_runs_out_around_an_agent_within_its_limit_is_not_its_fault():
    require_backend("bubblewrap")
    with fresh_settings(sandbox="bubblewrap") as settings:
        async with serving(settings) as client:
            around = cgroups.arena_group(settings.arena_id).folders.get("memory")
            if around is None or not around.exists():
                pytest.skip("needs a cgroup v1 memory group of the test's own, to stand in for the machine")
            for name in ("memory.limit_in_bytes", "memory.memsw.limit_in_bytes"):
                if (around / name).exists():
                    (around / name).write_text(str(100 * MIB))
            with pytest.raises(grpc.aio.AioRpcError) as failure:
                await client.record_of("ballast = np.ones(150 * 2**20, np.uint8)", memory_mib=256)
    assert failure.value.code() == grpc.StatusCode.INTERNAL


async def test_while_docker_is_down_a_job_is_told_to_wait(monkeypatch):
    def down(*arguments, **options):
        raise requests.ConnectionError

    require_backend("docker")
    with fresh_settings(sandbox="docker") as settings:
        async with serving(settings) as client:
            with monkeypatch.context() as patch:
                patch.setattr(docker.APIClient, "send", down)
                with pytest.raises(grpc.aio.AioRpcError) as refused:
                    await (await client.ask_for()).read()
            assert refused.value.code() == grpc.StatusCode.UNAVAILABLE
            assert (await client.record_of("os._exit(3)")).exit_code == 3
