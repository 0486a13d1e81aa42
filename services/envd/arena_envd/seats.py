"""Joins the C referee to a sandbox's wire."""

from pathlib import Path

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common import wire_files
from arena_common.net.rpc import Code, Refusal
from arena_engine.environments import native_rules
from arena_envd import _referee
from arena_envd.relay import Relay


def native_seat(wire: tuple[int, int] | Relay, environment: Environment, limits: Limits) -> _referee.Seat:
    """`wire` is a relay, or the descriptors for requests and replies, which close with the seat."""
    return _referee.Seat(
        rules=native_rules(environment),
        wire=wire,
        act_soft_seconds=limits.act_soft_seconds,
        call_hard_seconds=limits.call_hard_seconds,
        start_seconds=limits.start_seconds,
        trial_seconds=limits.trial_seconds,
        illegal_moves=limits.illegal_moves,
        budget=limits.budget,
    )


def local_seat(folder: Path, environment: Environment, limits: Limits) -> _referee.Seat:
    """Blocks. The seat owns the descriptors at once, so they close even if the caller was cancelled."""
    try:
        requests, replies, keeper, *meter = wire_files.fetch(folder)
    except (ConnectionError, TimeoutError) as error:
        raise Refusal(
            Code.UNAVAILABLE,
            f"sandboxd did not hand over a sandbox's pipes ({error}); if this lasts, read sandboxd's log.",
        ) from error
    seat = native_seat((requests, replies), environment, limits)
    seat.attach_keeper(keeper)
    if meter:
        seat.attach_meter(*meter)
    return seat
