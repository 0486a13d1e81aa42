"""The arena's own failures. Neither kind is ever an agent's fault."""

import grpc

from arena_client.play.faults import one_line
from arena_common.errors import ArenaError


class Interrupted(Exception):
    """A service went away. The job runs again, for as long as the outage lasts."""


class Outdated(Exception):
    """The attempt is no longer the current one, so it must change nothing."""


class RegistryAway(Interrupted):
    """The registry or its database is down."""


class NoRoom(Interrupted):
    """sandboxd's run folder has no room for an agent's files."""


def describe(error: Exception) -> str:
    """The error in one line, for staff."""
    if isinstance(error, grpc.aio.AioRpcError):
        return one_line(f"{error.code().name}: {error.details()}")
    return one_line(str(error) if isinstance(error, (Interrupted, ArenaError)) else repr(error))
