"""Reaching into a cluster through kubectl, with the operator's own context and rights."""

import asyncio
import os
import re
import signal
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from arena_common.errors import ArenaError

LOOPBACK = "127.0.0.1"
# As in the chart's _parts.tpl.
PORTS = {"gateway": 8000, "registry": 7000, "scheduler": 7000, "postgres": 5432}
TIMEOUT_SECONDS = 60
PIECE_BYTES = 256 * 1024

_NO_KUBECTL = "kubectl is not installed; put it on the PATH."


def run_in_pod(namespace: str, pod: str, command: list[str], given: bytes) -> None:
    words = ["kubectl", f"--namespace={namespace}", "exec", "--stdin", pod, "--", *command]
    try:
        done = subprocess.run(words, input=given, capture_output=True, check=False)
    except FileNotFoundError:
        raise ArenaError(_NO_KUBECTL) from None
    if done.returncode:
        raise _failure(namespace, pod, done.stderr)


@asynccontextmanager
async def tunnel(
    namespace: str, service: str, port: int = 0, report: Callable[[str], None] = lambda _: None
) -> AsyncIterator[str]:
    """Yields HOST:PORT on loopback. Each connection has its own `kubectl port-forward`.

    A shared one would end when its pod is replaced, or when any connection is reset, as PostgreSQL's are.
    """

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with _port_forward(namespace, service) as local:
                far_reader, far_writer = await asyncio.open_connection(LOOPBACK, local)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        except (ArenaError, OSError) as error:
            report(str(error))
        finally:
            writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        carriers.add(carrier := asyncio.create_task(carry(reader, writer)))
        carrier.add_done_callback(carriers.remove)

    carriers: set[asyncio.Task[None]] = set()
    async with _port_forward(namespace, service):
        pass  # try it once, to report a wrong context or a missing pod; a client would only be disconnected
    try:
        server = await asyncio.start_server(accept, LOOPBACK, port)
    except OSError as error:
        raise ArenaError(
            f"Port {port} can't be used for the {service} ({os.strerror(error.errno or 0)}); "
            "stop the program that has it, or set another port or admin_address in arena.toml."
        ) from error
    try:
        yield f"{LOOPBACK}:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for carrier in carriers:
            carrier.cancel()
        await asyncio.gather(*carriers, return_exceptions=True)


@asynccontextmanager
async def _port_forward(namespace: str, service: str) -> AsyncIterator[int]:
    try:
        process = await asyncio.create_subprocess_exec(
            *("kubectl", f"--namespace={namespace}", "port-forward", f"--address={LOOPBACK}"),
            *(f"service/{service}", f":{PORTS[service]}"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except FileNotFoundError:
        raise ArenaError(_NO_KUBECTL) from None
    assert process.stdout
    try:
        said = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(TIMEOUT_SECONDS):
                while (line := await process.stdout.readline()) and not line.startswith(b"Forwarding"):
                    said = line
                said = line or said
        if not (listening := re.match(rb"Forwarding from [\d.]+:(\d+)", said)):
            raise _failure(namespace, service, said)
        yield int(listening[1])
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)  # process.kill() may reap it, and asyncio then warns
        await process.wait()


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    try:
        with suppress(OSError):
            while piece := await source.read(PIECE_BYTES):
                target.write(piece)
                await target.drain()
    finally:
        target.close()


def _failure(namespace: str, name: str, said: bytes) -> ArenaError:
    cause = (said.decode(errors="replace").strip().splitlines() or ["no answer"])[-1].rstrip(".")
    return ArenaError(
        f"kubectl can't reach {name} in the namespace {namespace} ({cause}); "
        f"check its context, and `kubectl --namespace {namespace} get pods`."
    )
