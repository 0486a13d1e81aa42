"""The nftables rules that keep the ladder's sandboxes to the public internet.

They are tables of our own. A packet must pass every table, so no rule of Docker's or the operator's
can let through what these refuse.
"""

import asyncio
import os
import re
import shutil
import socket
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Network, collapse_addresses
from pathlib import Path

from arena_sandboxd.sandbox import SandboxError

SPECIAL_RANGES = {
    "this network, and loopback": "0.0.0.0/8 127.0.0.0/8",
    "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16",
    "carrier-grade NAT": "100.64.0.0/10",
    "link-local, where clouds keep their metadata": "169.254.0.0/16",
    "Azure's platform address, which looks public": "168.63.129.16/32",
    "protocol assignments, and 6to4 relays": "192.0.0.0/24 192.88.99.0/24",
    "documentation and benchmarks": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 198.18.0.0/15",
    "multicast, reserved and broadcast": "224.0.0.0/4 240.0.0.0/4",
}
CONNECTIONS_A_SECOND = 100  # each takes a place in the host's table of connections
# If the first file names only systemd's stub resolver, Docker uses the resolvers in the second.
RESOLVER_FILES = (Path("/etc/resolv.conf"), Path("/run/systemd/resolve/resolv.conf"))

FAMILIES = ("inet", "bridge")
PACKAGES = {"nft": "nftables", "ip": "iproute2"}
COMMAND_SECONDS = 30
NETLINK_NETFILTER, NFTABLES_EVENTS = 12, 1 << 6

_RULES = """
table inet {name} {{
    set openers {{ type ipv4_addr; flags dynamic, timeout; timeout 1m; }}
    chain refuse {{
        meta l4proto tcp reject with tcp reset
        reject with icmpx type admin-prohibited
    }}
    chain screen {{
        meta nfproto != ipv4 drop
        ip saddr != {subnet} drop
        ct state new update @openers {{ ip saddr limit rate over {rate}/second burst {rate} packets }} drop
        {allow_resolvers}
    }}
    chain outward {{
        # A port that the host forwards. A reset would carry the translated address, and be ignored.
        ct status dnat reject with icmpx type admin-prohibited
        ip daddr {{ {blocked} }} goto refuse
    }}
    chain input {{
        type filter hook input priority -10;
        iifname "{name}" jump screen
        iifname "{name}" goto refuse
    }}
    chain forward {{
        type filter hook forward priority -10;
        iifname "{name}" jump screen
        iifname "{name}" jump outward
        oifname "{name}" ct state != {{ established, related }} drop
    }}
}}
table bridge {name} {{
    chain forward {{
        type filter hook forward priority -200;
        ip saddr {subnet} drop
        arp saddr ip {subnet} drop
    }}
}}
"""


def host_resolvers(files: Iterable[Path] = RESOLVER_FILES) -> list[IPv4Address]:
    """The resolvers that sandboxes query directly. Docker queries loopback resolvers from the host."""
    found = set()
    for file in files:
        with suppress(OSError):
            for word in re.findall(r"^\s*nameserver\s+([^\s#;]+)", file.read_text("latin-1"), re.MULTILINE):
                with suppress(ValueError):
                    found.add(IPv4Address(word))
    return sorted(address for address in found if not address.is_loopback)


def rules(
    name: str, subnet: IPv4Network, blocked: Iterable[IPv4Network | IPv6Network], resolvers: list[IPv4Address]
) -> str:
    """`name` is the bridge's and the tables'. No IPv6 passes, so its ranges need no rule."""
    special = map(IPv4Network, " ".join(SPECIAL_RANGES.values()).split())
    ranges = [subnet, *special, *(each for each in blocked if isinstance(each, IPv4Network))]
    allow = (f"ip daddr {address} meta l4proto {{ tcp, udp }} th dport 53 accept" for address in resolvers)
    return _RULES.format(
        name=name,
        subnet=subnet,
        rate=CONNECTIONS_A_SECOND,
        allow_resolvers="; ".join(allow),
        blocked=", ".join(map(str, collapse_addresses(ranges))),
    )


async def install(name: str, script: str) -> None:
    """Atomically replaces any tables of that name."""
    await _run("nft", "--file", "-", script=_removal(name) + script)


async def remove(name: str) -> None:
    await _run("nft", "--file", "-", script=_removal(name))


async def listing(name: str) -> str:
    """A stable listing of the rules, for detecting changes."""
    return "".join([await _run("nft", "--terse", "list", "table", family, name) for family in FAMILIES])


async def set_bridge(name: str, *, up: bool) -> None:
    await _run("ip", "link", "set", "dev", name, "up" if up else "down")


def change_events() -> socket.socket:
    """Readable whenever anyone has changed any nftables rule."""
    events = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK, NETLINK_NETFILTER)
    try:
        events.bind((0, NFTABLES_EVENTS))
    except PermissionError as error:
        events.close()
        raise SandboxError(
            "sandboxd may not change the firewall; run it as root, or with CAP_NET_ADMIN"
        ) from error
    return events


def _removal(name: str) -> str:
    """Adds each table first, so that deleting a missing table is not an error."""
    return "".join(f"add table {family} {name}\ndelete table {family} {name}\n" for family in FAMILIES)


async def _run(program: str, *arguments: str, script: str = "") -> str:
    path = shutil.which(program, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"]))
    if not path:
        raise SandboxError(f"{program} is missing; run `sudo apt-get install {PACKAGES[program]}`")
    command = [path, *arguments]
    try:
        result = await asyncio.to_thread(
            subprocess.run, command, input=script, capture_output=True, text=True, timeout=COMMAND_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(f"{program} did not run ({error})") from error
    if result.returncode:
        said = result.stderr.strip().partition("\n")[0]
        raise SandboxError(f"{program} failed ({said})")
    return result.stdout
