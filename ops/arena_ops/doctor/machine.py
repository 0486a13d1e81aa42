"""The checks that play no game."""

import os
import shutil
from pathlib import Path

from arena_client.limits import GRADER_NUMPY, GRADER_PYTHON
from arena_common.database import connect_as_owner
from arena_common.errors import ArenaError
from arena_common.settings import Settings
from arena_ops.arena import describe_runtime
from arena_ops.doctor.result import Check, Status
from arena_ops.home import Home
from arena_ops.own_database import refuse_another_database
from arena_ops.postgres import find_server
from arena_proto.v1.sandboxd_pb2 import Runtime

GIB = 2**30
MIN_GIB, AMPLE_GIB = 1, 5
_USE_DOCKER = "Run `arena image build` to grade with Docker."


def check_backend(runtime: Runtime) -> Check:
    described = describe_runtime(runtime)
    if not runtime.isolated:
        message = f"{described} They can read this user's files, so the harmful ones were not played."
        return Check("sandbox", Status.failed, f"{message} Choose docker or bubblewrap.")
    if not runtime.limits_enforced:
        return Check("sandbox", Status.failed, described)
    return Check("sandbox", Status.ok, described)


def check_versions(runtime: Runtime) -> Check:
    python = ".".join(map(str, GRADER_PYTHON))
    promised = f"Python {python} and numpy {GRADER_NUMPY}"
    same_python = runtime.python.startswith(f"{python}.")
    if same_python and runtime.numpy == GRADER_NUMPY:
        return Check("versions", Status.ok, f"Agents get {promised}, as students are told.")
    return Check(
        "versions",
        Status.warning if same_python else Status.failed,
        f"Agents get Python {runtime.python} and numpy {runtime.numpy}, but students are told {promised}. "
        + _USE_DOCKER,
    )


def check_network(runtime: Runtime, *, turned_on: bool) -> Check:
    if not turned_on:
        return Check("network", Status.ok, "The ladder's network is turned off.")
    if runtime.network:
        return Check("network", Status.ok, "The ladder's network is turned on, and sandboxd can give it.")
    problem = runtime.network_problem.rstrip(".") or "sandboxd gives no reason"
    return Check("network", Status.failed, f"ladder_network is on, but the ladder would get none: {problem}.")


async def check_postgres(home: Home, settings: Settings) -> Check:
    try:
        refuse_another_database(home, settings.database_url)
        if settings.database_url:
            connection = await connect_as_owner(settings.database_url, "and that its server is running")
            found = f"{connection.get_server_version().major} answers at database_url"
            await connection.close()
        else:
            version, folder = await find_server(home.database, settings.postgres_bin)
            found = f"{version} is in {folder}"
    except ArenaError as error:
        return Check("postgres", Status.failed, str(error))
    return Check("postgres", Status.ok, f"PostgreSQL {found}.")


def free_bytes(path: Path) -> int:
    """Of the file system that holds it, or would."""
    return shutil.disk_usage(next(place for place in (path, *path.parents) if os.path.exists(place))).free


def check_disk(free: dict[Path, int]) -> Check:
    figures = ", and ".join(f"{size / GIB:.1f} GiB free for {path}" for path, size in free.items())
    least = min(free.values()) / GIB
    if least >= AMPLE_GIB:
        return Check("disk", Status.ok, f"{figures}.")
    status = Status.failed if least < MIN_GIB else Status.warning
    return Check("disk", status, f"{figures}. Make room for {AMPLE_GIB} GiB or more.")
