"""Tries a back end with a real agent, over a real wire."""

import asyncio
import os
from pathlib import Path

from arena_client import agent_host, bundle
from arena_client.limits import Limits
from arena_proto.v1 import wire_pb2
from arena_proto.v1.sandboxd_pb2 import Runtime, SandboxCommand
from arena_sandboxd.run import running_sandbox
from arena_sandboxd.sandbox import Backend, SandboxError

_AGENT = b"""
import os, sys, numpy
print(sys.version.split()[0], numpy.__version__)
os._exit(0)
"""
_NETWORK_AGENT = b"""
import os, ssl
print(len(ssl.create_default_context().get_ca_certs()))
os._exit(0)
"""


async def probe(backend: Backend, work: Path, cores: list[int]) -> Runtime:
    python, numpy = (await _last_words(_AGENT, backend, work, cores[0], network=False)).split()
    return Runtime(
        backend=backend.name, isolated=backend.isolated, python=python, numpy=numpy, cores=len(cores)
    )


async def probe_network(backend: Backend, work: Path, cores: list[int]) -> None:
    """Shows that a sandbox starts on the network and could verify a server. It sends nothing."""
    if await _last_words(_NETWORK_AGENT, backend, work, cores[0], network=True) == "0":
        raise SandboxError("the grader image has no CA certificates; run `arena image build` again")


async def _last_words(agent: bytes, backend: Backend, work: Path, core: int, *, network: bool) -> str:
    limits = Limits()
    plan = SandboxCommand.Start(
        entry="agent.py",
        core=core,
        memory_mib=limits.memory_mib,
        processes=limits.processes,
        tmp_mib=limits.tmp_mib,
        stderr_kib=limits.stderr_kib,
        network=network,
    )
    board = wire_pb2.EnvInfo(rows=8, cols=8, interaction_budget=1, obstacles=b"")
    prepare = wire_pb2.Request(sequence=1, prepare=board).SerializeToString()
    async with running_sandbox(backend, work, bundle.pack({plan.entry: agent}), plan) as sandbox:
        wire = sandbox.folder.wire
        with (
            os.fdopen(
                os.open(wire / agent_host.REPLIES_FIFO, os.O_RDONLY | os.O_NONBLOCK), "rb", 0
            ) as replies,
            os.fdopen(os.open(wire / agent_host.REQUESTS_FIFO, os.O_RDWR), "wb", 0) as requests,
        ):
            requests.write(agent_host.LENGTH.pack(len(prepare)) + prepare)
            await asyncio.wait([sandbox.ended], timeout=limits.start_seconds)
            record = await sandbox.stop()
            greeted = replies.read(agent_host.MAX_FRAME) == agent_host.encode_reply(0)
    said = sandbox.output.last_line()
    if record.exit_code or not greeted:
        raise SandboxError(f"a test agent ended with code {record.exit_code} ({said})")
    return said
