"""envd and sandboxd in two network namespaces, with nothing but one cable between them."""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, asynccontextmanager, contextmanager
from types import SimpleNamespace

from arena_common.net.certificates import issue_certificates
from arena_common.settings import Settings
from arena_grading.play.grader import open_grader
from arena_ops.children import Service, running
from arena_ops.home import run_folder
from tests.support.machine.needs import missing
from tests.support.machine.sandboxes import best_backend


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@contextmanager
def _namespaces():
    if os.geteuid() or not shutil.which("ip"):
        missing("Network namespaces need root and iproute2.")
    names = [f"arena-{role}-{secrets.token_hex(4)}" for role in ("envd", "sandboxd")]
    with ExitStack() as stack:
        for name in names:
            try:
                ip("netns", "add", name)
            except subprocess.CalledProcessError as error:
                missing(f"No network namespace can be made here: {error.stderr.decode()}")
            stack.callback(ip, "netns", "delete", name)
        ip("-n", names[0], "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", names[1])
        for number, name in enumerate(names, start=1):
            ip("-n", name, "address", "add", f"192.0.2.{number}/30", "dev", "cable")
            for device in ("cable", "lo"):
                ip("-n", name, "link", "set", device, "up")
        yield names


class _ServiceOnHost(Service):
    """It has a network of its own, and an empty file system in place of the other host's run folder."""

    def __init__(self, name, settings, namespace, hidden):
        super().__init__(name, settings, settings.run_dir)
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', hidden]
        self._prefix = ["nsenter", f"--net=/run/netns/{namespace}", *hide]

    async def spawn(self, command, variables):
        return await super().spawn([*self._prefix, *command], variables)


@asynccontextmanager
async def two_hosts():
    with _namespaces() as hosts, run_folder() as envds, run_folder() as sandboxds, run_folder() as tls:
        issue_certificates(tls / "tls")
        common = {"tls_dir": tls / "tls", "sandbox": best_backend(), "arena_id": sandboxds.name}
        envd = _ServiceOnHost("envd", Settings(run_dir=envds, **common), hosts[0], hidden=sandboxds)
        relaying = Settings(run_dir=sandboxds, relay_address="192.0.2.2:7500", **common)
        sandboxd = _ServiceOnHost("sandboxd", relaying, hosts[1], hidden=envds)
        addresses = {"envd": f"unix:{envds}/envd.sock", "sandboxd": f"unix:{sandboxds}/sandboxd.sock"}
        async with (
            running(envd, sandboxd, restart=False),
            open_grader(Settings(addresses=addresses, **common)) as grader,
        ):
            yield SimpleNamespace(
                grader=grader,
                envds_namespace=hosts[0],
                sandboxes_as_envd_sees_them=f"/proc/{envd.process.pid}/root{sandboxds}",
            )
