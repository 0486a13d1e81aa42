"""The ladder's network: a Docker bridge that is used only while its firewall rules are intact."""

import asyncio
import hashlib
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from ipaddress import IPv4Network

import docker
from docker.errors import APIError, NotFound

from arena_common.logs import log
from arena_common.service import in_background
from arena_common.settings import Settings
from arena_sandboxd.network import firewall
from arena_sandboxd.sandbox import SandboxError

MTU = "com.docker.network.driver.mtu"


def network_name(arena_id: str) -> str:
    """Also names the bridge (15 characters at most) and the nftables tables."""
    return f"arena{hashlib.sha256(arena_id.encode()).hexdigest()[:10]}"


class LadderNetwork:
    """It is never repaired: whatever removed our firewall rules has probably removed Docker's too."""

    def __init__(self, name: str, installed: str) -> None:
        self.name = name
        self.problem = ""
        self.on_loss: set[Callable[[], None]] = set()
        self._installed = installed

    async def check(self) -> None:
        """Sets `problem` unless the bridge and its rules are as we made them."""
        if self.problem:
            return
        if not _has_bridge(self.name):
            await self._lose("its Docker network was removed; restart sandboxd")
            return
        with suppress(SandboxError):
            if await firewall.listing(self.name) == self._installed:
                return
        await self._lose("its firewall rules were removed or changed; restart Docker and then sandboxd")

    async def watch(self, events: socket.socket) -> None:
        while not self.problem:
            with suppress(OSError):  # the event queue overflowed, which also means that rules changed
                await asyncio.get_running_loop().sock_recv(events, 1)
            with suppress(OSError):
                while events.recv(1):
                    pass
            await self.check()

    async def _lose(self, problem: str) -> None:
        if not self.problem:
            self.problem = problem
            for tell in self.on_loss:
                tell()
            with suppress(SandboxError):  # the bridge may be what has gone
                await firewall.set_bridge(self.name, up=False)


@asynccontextmanager
async def open_network(api: docker.APIClient, settings: Settings) -> AsyncIterator[LadderNetwork]:
    name = network_name(settings.arena_id)
    with firewall.change_events() as events:
        try:
            subnet = await asyncio.to_thread(_create, api, name)
            if not _has_bridge(name):  # rules made here would filter nothing
                raise SandboxError(
                    "sandboxd is not in Docker's network namespace; run it on the host or with the host's "
                    "network, and not with rootless Docker"
                )
            await firewall.set_bridge(name, up=True)  # proves that we could also take it down
            blocked, resolvers = settings.ladder_blocked_ranges, firewall.host_resolvers()
            await firewall.install(name, firewall.rules(name, subnet, blocked, resolvers))
            network = LadderNetwork(name, await firewall.listing(name))
            async with in_background(network.watch(events)):
                yield network
        finally:
            await _remove(api, name)


async def sweep_network(api: docker.APIClient, arena_id: str) -> None:
    """Doesn't touch the firewall unless the arena left a network behind."""
    name = network_name(arena_id)
    if await asyncio.to_thread(api.networks, names=[name]):
        await _remove(api, name)


async def _remove(api: docker.APIClient, name: str) -> None:
    try:
        with suppress(NotFound):  # Docker refuses while a sandbox is on it, and then the rules must stay too
            await asyncio.to_thread(api.remove_network, name)
        await firewall.remove(name)
    except (SandboxError, OSError) as error:
        log.warning("network_not_removed", network=name, error=str(error))


def _create(api: docker.APIClient, name: str) -> IPv4Network:
    options = {"com.docker.network.bridge.name": name, "com.docker.network.bridge.enable_icc": "false"}
    with suppress(NotFound, KeyError):  # Docker gives the MTU in its settings only to its own bridge
        options[MTU] = api.inspect_network("bridge")["Options"][MTU]
    try:
        api.create_network(name, driver="bridge", options=options, check_duplicate=True)
    except APIError as error:
        raise SandboxError(f"Docker refused to make a network ({error.explanation})") from error
    subnets = (pool["Subnet"] for pool in api.inspect_network(name)["IPAM"]["Config"])
    return next(IPv4Network(subnet) for subnet in subnets if ":" not in subnet)


def _has_bridge(name: str) -> bool:
    return name in dict(socket.if_nameindex()).values()
