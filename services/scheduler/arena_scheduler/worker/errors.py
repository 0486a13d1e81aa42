"""The arena's own failures. Neither kind is ever an agent's fault."""

import grpc

from arena_common.database import OUTAGES

# No agent can make a call miss its deadline: the referee's clocks end it long before.
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.DEADLINE_EXCEEDED)


class Interrupted(Exception):
    """A service went away. The job runs again, as often as it takes."""


class Outdated(Exception):
    """The attempt is no longer the current one, so it must change nothing."""


def is_interruption(error: Exception) -> bool:
    """Anything else is an error, of which a job is allowed only a few."""
    if isinstance(error, grpc.aio.AioRpcError):
        return error.code() in _AWAY
    return isinstance(error, (Interrupted, *OUTAGES))
