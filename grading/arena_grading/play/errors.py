"""The arena's own failures. Neither kind is ever an agent's fault."""

import grpc

from arena_client.play.faults import one_line
from arena_common.database import OUTAGES
from arena_common.errors import ArenaError

# No agent can make a call miss its deadline: the referee's clocks end it long before.
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.DEADLINE_EXCEEDED)


class Interrupted(Exception):
    """A service went away. The job runs again, for as long as the outage lasts."""


class Outdated(Exception):
    """The attempt is no longer the current one, so it must change nothing."""


class RegistryAway(Interrupted):
    """The registry or its database is down."""


class NoRoom(Interrupted):
    """sandboxd's run folder has no room for an agent's files."""


def is_interruption(error: Exception) -> bool:
    """Anything else is an error, of which a job is allowed only a few."""
    if isinstance(error, grpc.aio.AioRpcError):
        return error.code() in _AWAY
    return isinstance(error, (Interrupted, *OUTAGES))


def is_storage_outage(error: Exception) -> bool:
    """No job can bring one of these about, and a full disk may refuse one write and take another."""
    return isinstance(error, (RegistryAway, *OUTAGES)) and not isinstance(error, TimeoutError)


def describe(error: Exception) -> str:
    """In one line, for staff."""
    if isinstance(error, grpc.aio.AioRpcError):
        return one_line(f"{error.code().name}: {error.details()}")
    return one_line(str(error) if isinstance(error, (Interrupted, ArenaError)) else repr(error))
