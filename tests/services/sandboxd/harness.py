"""A sandboxd to test, and the worker's and envd's side of its sandboxes."""

import asyncio
import json
import os
import secrets
import tempfile
import textwrap
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

import grpc
import psutil
import pytest

from arena_client.play import agent_host
from arena_client.screen import bundle
from arena_common import wire_files
from arena_common.net.certificates import issue_certificates
from arena_common.net.rpc import open_channel, pieces
from arena_common.settings import Settings
from arena_proto.v1 import wire_pb2
from arena_proto.v1.sandboxd_pb2 import SandboxCommand
from arena_proto.v1.sandboxd_pb2_grpc import SandboxdStub
from arena_sandboxd import cgroups
from arena_sandboxd.backends import container as docker_backend
from arena_sandboxd.sandbox import SandboxError
from arena_sandboxd.service import serve
from arena_sandboxd.usable_cores import usable_cores
from tests.support.machine.sandboxes import TEST_IMAGE

CORES = usable_cores(None)
BACKENDS = ["docker", "bubblewrap", "process"]
# A container costs three times as much to start, so `make test` leaves out most of Docker's variants.
WITH_DOCKER_AS_LONG = [pytest.param("docker", marks=pytest.mark.long), "bubblewrap", "process"]
PATIENCE_SECONDS = 30
LIMITS = {"memory_mib": 256, "processes": 32, "tmp_mib": 8, "stderr_kib": 16}

# Each test writes the body of `act`. What it passes to `tell` comes back in the exit record.
AGENT = """
import errno, json, os, signal, sys, threading, time
{imports}

def tell(value):
    print(json.dumps(value))

def error_of(attempt):
    try:
        attempt()
    except OSError as error:
        return errno.errorcode[error.errno]

def spin(seconds=30):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        pass

def fork(work):
    if not os.fork():
        work()
        os._exit(0)

class Agent:
    def act(self, obs, mask):
{body}
        return 7
"""


@contextmanager
def fresh_settings(**changes):
    with tempfile.TemporaryDirectory(prefix="arena-", dir="/tmp") as name:
        run_dir = Path(name)
        run_dir.chmod(0o711)
        issue_certificates(run_dir / "tls")
        wiring = {"run_dir": run_dir, "tls_dir": run_dir / "tls", "arena_id": f"test-{secrets.token_hex(4)}"}
        yield Settings(**{"grader_image": TEST_IMAGE, **wiring, **changes})


@asynccontextmanager
async def serving(settings):
    async with serve(settings), open_channel(settings, role="worker", to="sandboxd") as channel:
        yield Client(settings, channel)


async def until(condition):
    """It polls, since the kernel and Docker send no events. Some conditions list every process."""
    pause = 0.01
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(pause)
            pause = min(1.5 * pause, 0.05)


class Client:
    def __init__(self, settings, channel):
        self.settings = settings
        self.stub = SandboxdStub(channel)

    async def ask_for(self, body="pass", files=None, **plan):
        imports = "import numpy as np" if "np." in body else ""
        source = AGENT.format(imports=imports, body=textwrap.indent(textwrap.dedent(body), " " * 8))
        call = self.stub.Run(timeout=2 * PATIENCE_SECONDS)
        for piece in pieces(bundle.pack({"agent.py": source.encode(), **(files or {})})):
            await call.write(SandboxCommand(code=piece))
        plan = {"entry": "agent.py", "core": CORES[0], **LIMITS, **plan}
        await call.write(SandboxCommand(start=SandboxCommand.Start(**plan)))
        return call

    @asynccontextmanager
    async def sandbox(self, body="pass", files=None, **plan):
        """One whose agent is loaded and prepared."""
        call = await self.ask_for(body, files, **plan)
        try:
            wire = Path((await call.read()).started.wire)
            with closing(Box(call, wire, await asyncio.to_thread(wire_files.fetch, wire))) as box:
                await box.prepare()
                yield box
        finally:
            call.cancel()

    async def record_of(self, body, files=None, **plan):
        """The exit record after one `act`."""
        async with self.sandbox(body, files, **plan) as box:
            answered = await box.act() is not None
            return await (box.stop() if answered else box.record())

    async def told_by(self, body, files=None, **plan):
        said = (await self.record_of(body, files, **plan)).stderr.head
        assert b"Traceback" not in said, said.decode()
        return json.loads(said)


class Box:
    def __init__(self, call, wire, files):
        self.call = call
        self.wire = wire
        self._requests, self._replies, *_ = self._files = files

    def close(self):
        for file in self._files:
            os.close(file)

    async def prepare(self):
        assert (await self.reply()).sequence == 0
        self._request(prepare=wire_pb2.EnvInfo(rows=4, cols=4, interaction_budget=1, obstacles=b""))
        reply = await self.reply()
        assert reply.status == wire_pb2.Reply.OK, reply.detail

    def begin_act(self):
        self._request(act=bytes(4 * 16))

    async def act(self):
        self.begin_act()
        return await self.reply()

    async def reply(self):
        """None once the wire has closed."""
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._replies, readable.set)
        try:
            await asyncio.wait_for(readable.wait(), PATIENCE_SECONDS)
        finally:
            loop.remove_reader(self._replies)
        frame = os.read(self._replies, agent_host.MAX_FRAME)
        return wire_pb2.Reply.FromString(frame[agent_host.LENGTH.size :]) if frame else None

    async def command(self, **command):
        """Like the worker, it listens first: after a write to a stream that is over, no read may begin."""

        async def write():
            with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
                await self.call.write(SandboxCommand(**command))

        return (await asyncio.gather(self.call.read(), write()))[0]

    async def pause(self):
        assert (await self.command(pause={})).HasField("done")

    async def resume(self, core=CORES[0]):
        assert (await self.command(resume={"core": core})).HasField("done")

    async def stop(self, grace_seconds=0):
        event = await self.command(stop={"grace_seconds": grace_seconds})
        assert event.HasField("exit")
        return event.exit

    async def record(self):
        event = await self.call.read()
        assert event.HasField("exit")
        return event.exit

    def _request(self, **call):
        message = wire_pb2.Request(sequence=1, **call).SerializeToString()
        os.write(self._requests, agent_host.LENGTH.pack(len(message)) + message)


_older_than = {}  # reading every command line on the machine would cost more than a sandbox


def marked_entry():
    """Arguments for `sandbox` that put a name of its own on the command line of all its processes."""
    name = f"marked_{secrets.token_hex(6)}.py"
    _older_than[name] = set(psutil.pids())
    return {"entry": name, "files": {name: b"from agent import Agent"}}


def processes_of(marked):
    found = []
    for pid in set(psutil.pids()) - _older_than[marked["entry"]]:
        with suppress(psutil.Error):
            if marked["entry"] in " ".join((process := psutil.Process(pid)).cmdline()):
                found.append(process)
    return found


def leftovers(settings):
    """The folders, cgroups and containers of an arena's sandboxes."""
    parents = [settings.run_dir / "sandboxes", *cgroups.arena_group(settings.arena_id).folders.values()]
    found = [path for parent in parents for path in parent.glob("*/") if path.name != "runtime"]
    if settings.sandbox in ("docker", "auto"):
        with suppress(SandboxError), closing(docker_backend.connect()) as api:
            found += api.containers(
                all=True, filters={"label": f"{docker_backend.ARENA_LABEL}={settings.arena_id}"}
            )
    return found
