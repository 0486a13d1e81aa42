"""A small world of network namespaces, with no route out of it and a Docker of its own.

internet ── host ── private          Every address here belongs to one of the three, however
             │                       public it looks. This machine's firewall is never touched.
         sandboxes
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing, contextmanager
from pathlib import Path

import docker

from arena_common.net.rpc import open_channel
from arena_sandboxd.backends.container import ENGINE_ERRORS, connect
from tests.services.sandboxd.harness import Client, until
from tests.support.arena import variables
from tests.support.machine.needs import missing
from tests.support.machine.sandboxes import TEST_IMAGE, require_backend

SITE_NAME = "model.test"
SITE, CAMPUS, PUBLIC_RESOLVER, HOST_PUBLIC = "11.0.0.2", "11.0.0.130", "11.0.0.53", "11.0.0.1"
NEIGHBOUR, PRIVATE_RESOLVER, HOST_PRIVATE = "10.77.0.2", "10.77.0.53", "10.77.0.1"
LOOPBACK_RESOLVER = "127.0.0.1"
PROGRAMS = ("dockerd", "ip", "iptables", "nft", "nsenter", "openssl", "setpriv", "unshare")


class Namespace:
    """It has mounts of its own too, and lasts while its processes do."""

    def __init__(self, stack):
        command = ["unshare", "--net", "--mount", "sh", "-c", "ip link set lo up && echo ready && exec cat"]
        holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        if holder.stdout.readline() != b"ready\n":
            missing("this machine refuses to make a network namespace")
        self.pid = holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--net", "--mount"]

    def run(self, script):
        command = [*self.enter, "sh", "-ec", script]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def reaches(self, address, port):
        script = f"import socket; print(socket.socket().connect_ex(('{address}', {port})))"
        return self.run(f'{sys.executable} -S -c "{script}"') == "0\n"


class Lab:
    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.host, self.internet, self.private = Namespace(stack), Namespace(stack), Namespace(stack)
        self.docker_host = f"unix://{folder}/docker.sock"
        self.use_resolver(PRIVATE_RESOLVER)
        self.host.run(f"mount -t tmpfs lab /run; mount --bind {folder}/resolv.conf /etc/resolv.conf")
        self._wire("wan", self.internet, HOST_PUBLIC, SITE, CAMPUS, PUBLIC_RESOLVER)
        self._wire("lan", self.private, HOST_PRIVATE, NEIGHBOUR, PRIVATE_RESOLVER)
        self._issue_certificate()
        self._serve(self.internet, PUBLIC_RESOLVER)
        self._serve(self.private, PRIVATE_RESOLVER)
        self._serve(self.host, LOOPBACK_RESOLVER, HOST_PRIVATE)

    def use_resolver(self, address):
        (self.folder / "resolv.conf").write_text(f"nameserver {address}\n")

    async def start_docker(self):
        folder = self.folder
        (folder / "daemon.json").write_text("{}")
        command = [
            *(*self.host.enter, "setpriv", "--pdeathsig=TERM", "dockerd", f"--host={self.docker_host}"),
            *(f"--config-file={folder}/daemon.json", f"--data-root={folder}/data", "--mtu=1400"),
        ]
        with closing(connect()) as machines, (folder / "dockerd.log").open("w") as log:
            command.append(f"--storage-driver={machines.info()['Driver']}")
            daemon = self.stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))  # noqa: ASYNC220
            self.stack.callback(daemon.terminate)
            self.api = self.stack.enter_context(closing(docker.APIClient(self.docker_host, version="1.41")))
            await until(lambda: daemon.poll() is not None or self._docker_answers())
            assert daemon.poll() is None, (folder / "dockerd.log").read_text()
            list(self.api.load_image(machines.get_image(TEST_IMAGE)))

    @asynccontextmanager
    async def sandboxd(self, settings, *, within=None, prefix=()):
        """A client of a real sandboxd. `process` is its process."""
        command = [*(within or self.host).enter, *prefix, sys.executable, "-m", "arena_ops.serve", "sandboxd"]
        given = settings.as_variables(settings.model_fields_set)
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables(DOCKER_HOST=self.docker_host, **given),
        )
        async with AsyncExitStack() as stack:
            stack.push_async_callback(process.wait)
            stack.callback(process.stdin.close)
            assert await process.stdout.readline() == b"ready\n"
            channel = await stack.enter_async_context(open_channel(settings, role="worker", to="sandboxd"))
            client = Client(settings, channel)
            client.process = process
            yield client

    def _docker_answers(self):
        try:
            return self.api.ping()
        except ENGINE_ERRORS:
            return False

    def _wire(self, link, other, near, *far):
        self.host.run(
            f"ip link add {link} type veth peer name eth0 netns {other.pid}; "
            f"ip address add {near}/24 dev {link}; ip link set {link} up"
        )
        other.run("".join(f"ip address add {each}/24 dev eth0; " for each in far) + "ip link set eth0 up")

    def _issue_certificate(self):
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        self.host.run(
            f"cd {self.folder}; exec 2>openssl.log; {new} -subj /CN=lab -keyout ca.key -out ca.pem; "
            f"{new} -subj /CN={SITE_NAME} -addext subjectAltName=DNS:{SITE_NAME} -CA ca.pem -CAkey ca.key "
            "-keyout site.key -out site.crt; cat site.key site.crt > site.pem"
        )

    def _serve(self, namespace, *resolvers):
        script = Path(__file__).with_name("stand_in.py")
        command = [*namespace.enter, sys.executable, script, self.folder, SITE_NAME, SITE, *resolvers]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.stack.enter_context(server).stdout.readline() == b"ready\n"


@contextmanager
def open_lab():
    if os.geteuid():
        missing("the network tests need root, to make namespaces")
    if absent := [program for program in PROGRAMS if not shutil.which(program)]:
        missing(f"the network tests need {', '.join(absent)}")
    require_backend("docker")
    with tempfile.TemporaryDirectory(prefix="arena-", dir="/tmp") as folder, ExitStack() as stack:
        yield Lab(stack, Path(folder))
