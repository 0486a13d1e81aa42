"""Joins the C referee to a sandbox's wire."""

import arena_engine
from arena_client.environment import Environment
from arena_client.limits import Limits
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
