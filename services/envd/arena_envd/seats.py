"""Joins the C referee to a sandbox's wire."""

from contextlib import AbstractContextManager
from pathlib import Path

import arena_engine
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.agent_host import REPLIES_FIFO, REQUESTS_FIFO
from arena_common.fifos import joining
from arena_engine.environments import native_rules
from arena_envd.relay import Relay


def native_seat(wire: tuple[int, int] | Relay, environment: Environment, limits: Limits) -> arena_engine.Seat:
    """`wire` is a relay, or the descriptors for requests and replies, which close with the seat."""
    return arena_engine.Seat(
        rules=native_rules(environment),
        wire=wire,
        act_soft_seconds=limits.act_soft_seconds,
        call_hard_seconds=limits.call_hard_seconds,
        start_seconds=limits.start_seconds,
        trial_seconds=limits.trial_seconds,
        illegal_moves=limits.illegal_moves,
        budget=limits.budget,
    )


def connecting(
    folder: Path, environment: Environment, limits: Limits
) -> AbstractContextManager[arena_engine.Seat]:
    """Wait for the host inside this block."""
    return joining(
        folder / REQUESTS_FIFO,
        folder / REPLIES_FIFO,
        lambda requests, replies: native_seat((requests, replies), environment, limits),
    )
