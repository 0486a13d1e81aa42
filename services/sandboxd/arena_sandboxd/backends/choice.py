"""Chooses the back end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from arena_common.errors import ArenaError
from arena_common.logs import log
from arena_common.net.rpc import Refusal
from arena_common.settings import Settings
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_sandboxd import cgroups
from arena_sandboxd.backends import bubblewrap, container, process
from arena_sandboxd.backends.probe import probe, probe_network
from arena_sandboxd.network.bridge import open_network
from arena_sandboxd.sandbox import Backend, SandboxError

_OPENERS = {
    "docker": container.open_backend,
    "bubblewrap": bubblewrap.open_backend,
    "process": process.open_backend,
}


async def sweep_orphans(arena_id: str) -> None:
    """Remove what a killed sandboxd left, whichever back end it used."""
    await asyncio.to_thread(container.remove_containers, arena_id)
    await container.remove_network(arena_id)
    try:
        await asyncio.to_thread(cgroups.arena_group(arena_id).remove)
    except OSError as error:
        log.warning("orphans_not_removed", error=str(error))


@asynccontextmanager
async def choose_backend(
    settings: Settings, work: Path, cores: list[int]
) -> AsyncIterator[tuple[Backend, Runtime]]:
    """The first allowed back end that runs the probe agent and enforces the limits that it claims."""
    names: list[str] = [settings.sandbox]
    if settings.sandbox == "auto":
        names = ["docker", "bubblewrap", "process"] if settings.process_fallback else ["docker", "bubblewrap"]
    failures: dict[str, str] = {}
    for name in names:
        async with AsyncExitStack() as stack:
            try:
                backend = await stack.enter_async_context(_OPENERS[name](settings, work))
                runtime = await probe(backend, work, cores)
            except (SandboxError, OSError) as error:
                failures[name] = _clause(error)
                continue
            (log.info if runtime.limits_enforced else log.warning)(
                "backend_chosen",
                backend=name,
                isolated=backend.isolated,
                python=runtime.python,
                numpy=runtime.numpy,
                limits_problem=runtime.limits_problem,
                cores=cores,
                passed_over=failures,
            )
            if settings.ladder_network:
                try:
                    await stack.enter_async_context(_with_network(backend, runtime, settings, work, cores))
                except (SandboxError, Refusal, OSError) as error:
                    _note_no_network(runtime, _clause(error))
            yield backend, runtime
            return
    raise ArenaError(_explain(settings.sandbox, failures))


@asynccontextmanager
async def _with_network(
    backend: Backend, runtime: Runtime, settings: Settings, work: Path, cores: list[int]
) -> AsyncIterator[None]:
    """Gives `backend` the ladder's network, and updates `runtime` if the network is lost."""
    if not isinstance(backend, container.DockerBackend):
        raise SandboxError("only Docker sandboxes can have one; run `arena image build` and use Docker")
    async with open_network(backend.api, settings) as network:
        backend.network = network
        try:
            await probe_network(backend, work, cores)
            if network.problem:
                raise SandboxError(network.problem)
            runtime.network = True
            network.on_loss.add(lambda: _note_no_network(runtime, network.problem))
            log.info("ladder_network_on", network=network.name)
            yield
        finally:
            backend.network = None


def _note_no_network(runtime: Runtime, problem: str) -> None:
    runtime.network, runtime.network_problem = False, problem
    log.error("ladder_network_off", problem=problem)


def _clause(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".") or "it did not answer"


def _explain(setting: str, failures: dict[str, str]) -> str:
    if setting != "auto":
        return f"The {setting} sandbox can't be used: {failures[setting]}. Or choose another with --sandbox."
    reasons = " ".join(f"{name}: {reason}." for name, reason in failures.items())
    way_out = (
        "" if "process" in failures else " Or use `--sandbox process`, which runs agents with no isolation."
    )
    return f"No sandbox works here. {reasons}{way_out}"
