"""Starting, stopping and calling the service."""

import os
import sys
from contextlib import AsyncExitStack

import grpc
import pytest

from arena_common.errors import ArenaError
from arena_common.net.rpc import Code, open_channel
from arena_proto.v1.sandboxd_pb2 import CoreRequest, DescribeRequest, SandboxCommand
from arena_proto.v1.sandboxd_pb2_grpc import SandboxdStub
from arena_sandboxd import cgroups
from arena_sandboxd.backends import image
from arena_sandboxd.service import serve
from tests.services.sandboxd.harness import (
    BACKENDS,
    CORES,
    Client,
    leftovers,
    marked_entry,
    processes_of,
    serving,
    until,
)
from tests.support.machine.forks import ForkedService
from tests.support.machine.sandboxes import TEST_IMAGE, has_image, require_backend


def changed(settings, **changes):
    return settings.model_copy(update=changes)


async def status_of(reply):
    with pytest.raises(grpc.aio.AioRpcError) as refusal:
        await reply
    return refusal.value.code()


async def failure_to_start(settings):
    with pytest.raises(ArenaError) as failure:
        async with serve(settings):
            pass
    assert "\n" not in str(failure.value)
    return str(failure.value)


async def chosen(settings):
    async with serving(settings) as client:
        return (await client.stub.Describe(DescribeRequest())).backend


@pytest.fixture
def nothing_installed(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")


async def test_cores_are_held_for_as_long_as_the_stream(settings):
    async with serving(changed(settings, cores=CORES[-1:])) as client:
        holder = client.stub.HoldCores(CoreRequest(count=2))
        assert (await holder.read()).granted.cores == CORES[-1:]
        urgent = client.stub.HoldCores(CoreRequest(count=1, urgent=True))
        assert (await holder.read()).HasField("wanted")
        holder.cancel()
        assert (await urgent.read()).granted.cores == CORES[-1:]
        urgent.cancel()


async def test_only_a_worker_may_run_code_or_hold_cores(settings):
    async with serve(settings):
        async with open_channel(settings, role="gateway", to="sandboxd") as channel:
            stub = SandboxdStub(channel)
            assert (await stub.Describe(DescribeRequest())).backend == "process"
            assert await status_of(stub.Run().read()) == Code.PERMISSION_DENIED
            assert await status_of(stub.HoldCores(CoreRequest(count=1)).read()) == Code.PERMISSION_DENIED
        async with open_channel(settings, role="envd", to="sandboxd") as channel:
            assert (
                await status_of(SandboxdStub(channel).Describe(DescribeRequest())) == Code.PERMISSION_DENIED
            )


async def test_wrong_calls_are_refused_and_leave_nothing(settings):
    async with serving(settings) as client:
        for plan in ({"core": 9999}, {"memory_mib": 0}, {"entry": "absent.py"}, {"entry": "../keeper.py"}):
            assert await status_of((await client.ask_for(**plan)).read()) == Code.INVALID_ARGUMENT
        start = {"entry": "agent.py", "core": CORES[0], "memory_mib": 64, "processes": 8, "tmp_mib": 1}
        for commands in (
            [SandboxCommand(pause={})],
            [SandboxCommand(code=b"no"), SandboxCommand(start=start)],
        ):
            assert await status_of(client.stub.Run(iter(commands)).read()) == Code.INVALID_ARGUMENT
        async with client.sandbox() as box:
            assert await status_of(box.command(resume={"core": 9999})) == Code.INVALID_ARGUMENT
        assert await status_of(client.stub.HoldCores(CoreRequest()).read()) == Code.INVALID_ARGUMENT
        await until(lambda: not leftovers(settings))


async def test_a_caller_with_no_more_to_say_keeps_its_sandbox(settings):
    async with serving(settings) as client, client.sandbox("os._exit(9)") as box:
        await box.call.done_writing()
        await box.act()
        assert (await box.record()).exit_code == 9


@pytest.mark.parametrize("backend", BACKENDS)
async def test_shutdown_gives_no_record_and_leaves_nothing(settings, backend):
    require_backend(backend)
    settings, marked = changed(settings, sandbox=backend), marked_entry()
    async with AsyncExitStack() as stack:
        channel = await stack.enter_async_context(open_channel(settings, role="worker", to="sandboxd"))
        async with serve(settings):
            client = Client(settings, channel)
            boxes = [await stack.enter_async_context(client.sandbox(**marked)) for _ in range(2)]
            await boxes[0].pause()
        assert (processes_of(marked), leftovers(settings)) == ([], [])
        assert not (settings.run_dir / "sandboxes").exists()
        assert not any(folder.exists() for folder in cgroups.arena_group(settings.arena_id).folders.values())
        assert [await status_of(box.call.read()) for box in boxes] == [Code.UNAVAILABLE] * 2


@pytest.mark.parametrize("backend", BACKENDS)
async def test_sandboxes_die_with_sandboxd_and_the_next_one_sweeps_up(settings, backend, tmp_path):
    require_backend(backend)
    running, paused = marked_entry(), marked_entry()
    sandboxd = ForkedService("sandboxd", changed(settings, sandbox=backend), tmp_path)
    await sandboxd.start()
    async with open_channel(settings, role="worker", to="sandboxd") as channel:
        client = Client(settings, channel)
        async with client.sandbox(**running), client.sandbox(**paused) as box:
            await box.pause()
            sandboxd.process.kill()
            await sandboxd.process.wait()
            await until(lambda: not processes_of(running))
            if backend != "docker":  # only Docker can thaw a container
                await until(lambda: not processes_of(paused))
            assert leftovers(settings)
            async with serve(settings):
                assert (processes_of(paused), leftovers(settings)) == ([], [])


async def test_two_cannot_share_a_run_dir(settings):
    async with serving(settings) as client, client.sandbox() as box:
        assert "Another sandboxd" in await failure_to_start(settings)
        assert (await box.act()).action == 7


async def test_auto_prefers_docker_where_the_image_exists(settings):
    require_backend("docker")
    require_backend("bubblewrap")
    assert await chosen(changed(settings, sandbox="auto")) == "docker"
    assert (
        await chosen(changed(settings, sandbox="auto", grader_image="othello-arena-absent")) == "bubblewrap"
    )


async def test_a_missing_image_names_the_command_that_builds_it(settings):
    require_backend("docker")
    assert has_image(TEST_IMAGE)
    assert not has_image("othello-arena-absent")
    message = await failure_to_start(changed(settings, sandbox="docker", grader_image="othello-arena-absent"))
    assert "`arena image build`" in message


@pytest.mark.usefixtures("nothing_installed")
async def test_auto_runs_without_isolation_only_where_allowed(settings):
    message = await failure_to_start(changed(settings, sandbox="auto"))
    assert "docker: Docker can't be reached" in message
    assert ("apt-get install bubblewrap" if sys.platform == "linux" else "needs Linux") in message
    assert "`--sandbox process`, which runs agents with no isolation" in message
    assert await chosen(changed(settings, sandbox="auto", process_fallback=True)) == "process"


async def test_a_bwrap_that_cannot_start_is_quoted(settings, monkeypatch):
    require_backend("bubblewrap")
    stand_in = settings.run_dir / "bwrap"
    stand_in.write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(settings.run_dir), prepend=os.pathsep)
    message = await failure_to_start(changed(settings, sandbox="bubblewrap"))
    assert "No permissions to create new namespace" in message
    assert "user namespaces" in message
    assert leftovers(settings) == []


@pytest.mark.usefixtures("nothing_installed")
def test_without_docker_there_is_no_image_and_none_can_be_built():
    assert not has_image(TEST_IMAGE)
    with pytest.raises(ArenaError, match="can't be built: Docker can't be reached"):
        image.build_image(TEST_IMAGE, base="local")
