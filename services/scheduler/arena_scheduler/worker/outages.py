"""Tells an outage, which a job waits out, from an error."""

import grpc

from arena_common.database import OUTAGES
from arena_grading.play.errors import Interrupted, RegistryAway

# No agent can make a call miss its deadline: the referee's clocks end it long before.
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.DEADLINE_EXCEEDED)


class Stopping(Interrupted):
    """The worker, its envd or its sandboxd was told to stop. It never counts toward the restart limit."""

    def __init__(self, who: str) -> None:
        super().__init__(f"{who} is stopping")


def is_interruption(error: Exception) -> bool:
    """Interruptions are retried. Any other exception counts toward a job's error limit."""
    if isinstance(error, grpc.aio.AioRpcError):
        return error.code() in _AWAY
    return isinstance(error, (Interrupted, *OUTAGES))


def is_storage_outage(error: Exception) -> bool:
    """These never count against a job: no job causes them, and a full disk may fail only some writes."""
    return isinstance(error, (RegistryAway, *OUTAGES)) and not isinstance(error, TimeoutError)
