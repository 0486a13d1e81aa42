"""The production back end: one container for each sandbox."""

import asyncio
import os
import socket
import struct
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import docker
import requests
from docker.errors import APIError, DockerException, NotFound
from docker.types import LogConfig, Mount

from arena_client.limits import MIB
from arena_common.net.rpc import Code, Refusal
from arena_common.settings import Settings
from arena_proto.v1.sandboxd_pb2 import ExitRecord, SandboxCommand
from arena_sandboxd import keeper
from arena_sandboxd.backends import syscalls
from arena_sandboxd.folders import SandboxFolder
from arena_sandboxd.network.bridge import LadderNetwork, sweep_network
from arena_sandboxd.sandbox import (
    HOSTNAME,
    KEEPER_SECONDS,
    NOBODY,
    NUMPY_FOLDER,
    SHM_BYTES,
    VIEW,
    Backend,
    Limit,
    Sandbox,
    SandboxError,
)
from arena_sandboxd.usable_cores import usable_cores

Result = TypeVar("Result")

ARENA_LABEL = "othello-arena.id"
ENGINE_ERRORS = (DockerException, OSError)  # requests' errors are OSErrors
CALL_THREADS, REMOVAL_THREADS = 16, 2
ATTEMPTS = 3
SHIM_BYTES = 8 * MIB  # the engine keeps a process outside each container
# A kernel without IPv6 has no such switch, and Docker would refuse it.
NO_IPV6 = {"net.ipv6.conf.all.disable_ipv6": "1"} if Path("/proc/sys/net/ipv6").exists() else {}
FRAME_HEADER, STDOUT = struct.Struct(">BxxxI"), 1  # of the attach stream: which output, and how long


def connect() -> docker.APIClient:
    try:
        return docker.from_env(max_pool_size=CALL_THREADS + REMOVAL_THREADS).api
    except ENGINE_ERRORS as error:
        if "Permission denied" in str(error):
            raise SandboxError("this user may not use Docker; add it to the docker group") from error
        raise SandboxError("Docker can't be reached; install it and start its daemon") from error


def remove_containers(arena_id: str) -> None:
    with suppress(SandboxError, *ENGINE_ERRORS), closing(connect()) as api:
        for container in api.containers(all=True, filters={"label": f"{ARENA_LABEL}={arena_id}"}):
            with suppress(APIError):  # its removal had begun already
                api.remove_container(container["Id"], force=True, v=True)


async def remove_network(arena_id: str) -> None:
    with suppress(SandboxError, *ENGINE_ERRORS), closing(await asyncio.to_thread(connect)) as api:
        await sweep_network(api, arena_id)


@dataclass
class DockerBackend:
    name = "docker"
    isolated = True
    limits_remedy = (
        "Docker drops a limit that it can't set (see the warnings of `docker info`), so use a daemon that "
        "runs as root, or give a rootless one `Delegate=cpu cpuset memory pids` in user@.service"
    )

    api: docker.APIClient
    image: str
    arena_id: str
    agent_filter: bytes
    cores: list[int]
    calls: ThreadPoolExecutor
    removals: ThreadPoolExecutor  # a separate pool, so that a pause never queues behind a removal
    network: LadderNetwork | None = None

    @property
    def unenforced(self) -> list[Limit]:
        return []

    def sandbox(self, plan: SandboxCommand.Start, folder: SandboxFolder) -> Sandbox:
        return DockerSandbox(plan, folder, self)


@asynccontextmanager
async def open_backend(settings: Settings, work: Path) -> AsyncIterator[Backend]:
    with (
        closing(await asyncio.to_thread(connect)) as api,
        ThreadPoolExecutor(CALL_THREADS) as calls,
        ThreadPoolExecutor(REMOVAL_THREADS) as removals,
    ):
        if api.base_url != "http+docker://localhost":
            raise SandboxError("Docker must run on this machine; point DOCKER_HOST at its Unix socket")
        try:
            await asyncio.to_thread(api.inspect_image, settings.grader_image)
        except APIError as error:
            raise SandboxError(
                f"there is no image {settings.grader_image}; run `arena image build`"
            ) from error
        agent_filter, cores = syscalls.docker_filter(), usable_cores(settings.cores)
        yield DockerBackend(
            api, settings.grader_image, settings.arena_id, agent_filter, cores, calls, removals
        )


def _docker_is_down() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "Docker does not answer; jobs wait until its daemon is started.")


class DockerSandbox(Sandbox):
    def __init__(self, plan: SandboxCommand.Start, folder: SandboxFolder, backend: DockerBackend) -> None:
        super().__init__(plan, folder)
        self._backend = backend
        self._api = backend.api
        self._container = f"othello-arena-{folder.name}"  # known even if the reply to `create` is lost
        self._attachment: asyncio.StreamWriter | None = None
        self._splitting: asyncio.Task[None] | None = None
        self._network: LadderNetwork | None = None
        self._memory_at_pause = 0
        self._keeper_stops_it = True
        self._cpuset = [self.core]

    async def _launch(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        await self._choose_network()
        try:
            await self._call(self._create)
            # Attached before it starts, or early output would be lost.
            stream, self._attachment = await asyncio.open_unix_connection(sock=await self._call(self._attach))
            reports = asyncio.StreamReader()
            self._splitting = asyncio.create_task(self._split(stream, reports))
            await self._call(lambda: self._api.start(self._container))
        except APIError as error:
            raise SandboxError(f"Docker refused to start a container ({error.explanation})") from error
        except requests.ConnectionError as error:
            raise _docker_is_down() from error
        finally:
            self._refuse_if_cut_off()
        return reports, self._attachment

    async def _choose_network(self) -> None:
        if self.plan.network and (network := self._backend.network):
            await network.check()
            if not network.problem:
                self._network = network
                network.on_loss.add(self._cut_off)

    def _cut_off(self) -> None:
        self.end_because(ExitRecord.STOPPED)

    def _refuse_if_cut_off(self) -> None:
        """An agent that lost its network is not at fault, so raise instead of giving an exit record."""
        if self._network and self._network.problem:
            raise Refusal(Code.UNAVAILABLE, "The sandbox lost its network; try again.")

    def _create(self) -> None:
        (self.folder.view / keeper.FILTER).write_bytes(self._backend.agent_filter)
        (self.folder.view / keeper.FILTER).chmod(0o444)
        memory = self.plan.memory_mib * MIB
        confinement = self._api.create_host_config(
            read_only=True,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            network_mode=self._network.name if self._network else "none",
            sysctls=NO_IPV6 if self._network else None,
            ipc_mode="private",
            cgroupns="private",
            init=False,  # the keeper is process 1, whatever the daemon's default
            log_config=LogConfig(type="none"),
            mounts=[Mount(str(VIEW), str(self.folder.view), type="bind", read_only=True)],
            tmpfs={"/tmp": f"size={self.plan.tmp_mib}m,mode=1777"},
            shm_size=SHM_BYTES,
            cpuset_cpus=str(self.core),
            mem_limit=memory,
            memswap_limit=memory,
            pids_limit=self.plan.processes + 1,  # plus the keeper
        )
        self._api.create_container(
            self._backend.image,
            name=self._container,
            entrypoint=["python3"],
            command=self.keeper_arguments(VIEW, NUMPY_FOLDER),
            user=f"{NOBODY}:{NOBODY}",
            hostname=HOSTNAME,
            stdin_open=True,  # closes with the attachment, so the keeper ends when sandboxd does
            network_disabled=not self._network,  # also skips setting up a network that has nothing in it
            labels={ARENA_LABEL: self._backend.arena_id},
            host_config=confinement,
            use_config_proxy=False,
        )

    def _attach(self) -> socket.socket:
        streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
        attached: Any = self._api.attach_socket(self._container, params=streams)
        with closing(attached._response):  # the SDK's own handle on the connection
            return socket.socket(fileno=os.dup(attached.fileno()))

    async def _split(self, stream: asyncio.StreamReader, reports: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                source, length = FRAME_HEADER.unpack(await stream.readexactly(FRAME_HEADER.size))
                deliver = reports.feed_data if source == STDOUT else self.output.add
                deliver(await stream.readexactly(length))
        reports.feed_eof()

    async def memory_bytes(self) -> int:
        return self._memory_at_pause + SHIM_BYTES

    async def _freeze(self) -> None:
        """Docker's pause takes tens of milliseconds, so the keeper stops the agent whenever it safely can."""
        self._memory_at_pause = await self._keeper.ask(keeper.MEASURE) or self.plan.memory_mib * MIB
        self._keeper_stops_it = self._keeper_stops_it and await self._keeper.ask(keeper.STOP) is not None
        if not self._keeper_stops_it:
            await self._change(lambda: self._api.pause(self._container))

    async def _thaw(self) -> None:
        if self._keeper_stops_it:
            await self._keeper.ask(keeper.CONTINUE)
        else:
            await self._change(lambda: self._api.unpause(self._container))

    async def _move(self, core: int) -> None:
        if self.paused and self._keeper_stops_it:
            await self._allow_cores(self._backend.cores)
            if await self._keeper.ask(b"%s%d" % (keeper.PIN, core)) is not None:
                return
        await self._allow_cores([core])

    async def _allow_cores(self, cores: list[int]) -> None:
        if cores != self._cpuset:
            cpuset = ",".join(map(str, cores))
            await self._change(lambda: self._api.update_container(self._container, cpuset_cpus=cpuset))
            self._cpuset = cores

    async def _kill(self) -> None:
        await self._change(lambda: self._api.kill(self._container))

    async def _change(self, call: Callable[[], object]) -> None:
        """Retries, since Docker refuses a call if the agent has just exited or forks too fast to freeze."""
        for attempts_left in reversed(range(ATTEMPTS)):
            if self.ended.done():
                return
            try:
                await self._call(call)
                return
            except APIError:
                await asyncio.wait([self.ended], timeout=KEEPER_SECONDS)
                if not attempts_left and not self.ended.done():
                    raise

    async def _settle(self, *, reported: bool) -> None:
        if self._splitting:
            await self._splitting
        self._refuse_if_cut_off()
        if not reported:  # if Docker died, these raise, and there is no exit record
            await self._call(lambda: self._api.wait(self._container, timeout=5 * KEEPER_SECONDS))
            details = await self._call(lambda: self._api.inspect_container(self._container))
            killed = int(details["State"]["OOMKilled"])
            self.usage.include(memory_kills=killed, limit_hits=killed)

    async def remove(self) -> None:
        if self._network:
            self._network.on_loss.discard(self._cut_off)
        if self._attachment:
            self._attachment.close()
        try:
            with suppress(NotFound):
                await asyncio.get_running_loop().run_in_executor(
                    self._backend.removals,
                    lambda: self._api.remove_container(self._container, force=True, v=True),
                )
        except requests.ConnectionError as error:
            raise _docker_is_down() from error

    async def _call(self, call: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._backend.calls, call)
