"""A whole arena on this machine: its database and its services, started in order and stopped in reverse."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import arena_registry
import arena_scheduler
from arena_common import database
from arena_common.net.certificates import issue_certificates
from arena_common.net.ports import reserved
from arena_common.net.rpc import open_channel
from arena_common.settings import Settings
from arena_ops.backup.rules import remember_rules
from arena_ops.children import Service, running, starting
from arena_ops.home import Home
from arena_ops.own_database import refuse_another_database, remember_database
from arena_ops.postgres import Postgres
from arena_proto.v1 import sandboxd_pb2, sandboxd_pb2_grpc

MIGRATIONS = {"registry": arena_registry.MIGRATIONS, "scheduler": arena_scheduler.MIGRATIONS}


@dataclass(frozen=True)
class StartedArena:
    settings: Settings
    runtime: sandboxd_pb2.Runtime


async def migrate_database(url: str) -> None:
    await database.migrate(url, MIGRATIONS)


def describe_runtime(runtime: sandboxd_pb2.Runtime) -> str:
    sandboxes = (
        f"in {runtime.backend} sandboxes" if runtime.isolated else "as plain processes, with NO ISOLATION,"
    )
    versions = f"Python {runtime.python} and numpy {runtime.numpy}"
    said = f"Agents run {sandboxes} with {versions}, on {runtime.cores} core{'s' * (runtime.cores != 1)}."
    if runtime.isolated and runtime.limits_problem:
        said = f"LIMITS ARE MISSING, as {runtime.limits_problem}. {said}"
    if runtime.network:
        return f"{said} The ladder reaches the public internet."
    if runtime.network_problem:
        lacks = "NO NETWORK" if runtime.isolated else "NO NETWORK FILTER"
        return f"{said} The ladder has {lacks}, though ladder_network is on: {runtime.network_problem}."
    return said


@asynccontextmanager
async def running_arena(
    home: Home, settings: Settings, *, restart: bool, trusted: Sequence[str] | None = None
) -> AsyncIterator[StartedArena]:
    """With `trusted` handles, the arena runs even if no sandbox works, and then only they may upload."""
    async with AsyncExitStack() as stack:
        run_dir = stack.enter_context(home.occupied())
        refuse_another_database(home, settings.database_url)
        # Reserve it early, so that a port in use is the first error reported.
        port = stack.enter_context(reserved(settings.host, settings.port))
        settings = settings.model_copy(
            update={"run_dir": run_dir, "port": port, "process_fallback": bool(trusted)}
        )
        issue_certificates(settings.tls_dir)

        def services(*names: str) -> list[Service]:
            return [Service(name, settings, home.logs) for name in names]

        postgres = Postgres(home.database, run_dir, home.logs, settings.postgres_bin)
        url = settings.database_url or postgres.url
        private = [] if settings.database_url else [postgres]
        grader = await stack.enter_async_context(starting(*services("envd", "sandboxd"), restart=restart))
        await stack.enter_async_context(running(*private, restart=restart))
        await migrate_database(url)
        remember_database(home, settings.database_url)
        remember_rules(home.settings_file)
        settings = settings.model_copy(update={"database_url": url})

        async def runtime() -> sandboxd_pb2.Runtime:
            await grader
            async with open_channel(settings, role="admin", to="sandboxd") as channel:
                return await sandboxd_pb2_grpc.SandboxdStub(channel).Describe(sandboxd_pb2.DescribeRequest())

        if trusted and not (await runtime()).isolated:
            settings = settings.model_copy(update={"uploads_only_from": list(trusted)})
        await stack.enter_async_context(
            running(*services("registry", "scheduler", "worker", "gateway"), restart=restart)
        )
        yield StartedArena(settings, await runtime())
