"""Joins the C referee to a sandbox's wire."""

from contextlib import AbstractContextManager
from pathlib import Path

import arena_engine
from arena_client import wire
from arena_client.agent_host import REPLIES_FIFO, REQUESTS_FIFO
from arena_client.engine import K_SCALE, list_cells
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.fifos import joining
from arena_envd.relay import Relay


def native_rules(environment: Environment) -> arena_engine.Rules:
    return arena_engine.Rules(
        rows=environment.rows,
        cols=environment.cols,
        obstacles=wire.obstacle_bytes(environment),
        k_millionths=round(environment.k * K_SCALE),
        turn_limit=min(environment.turn_limit or 0, environment.cells),
        capture_through_obstacles=environment.capture_through_obstacles,
        fewer_consecutive=environment.turn_rule == "fewer_consecutive",
        unjudged=bytes(list_cells(environment.rules.free & ~environment.rules.judged)),
    )


def native_seat(way: tuple[int, int] | Relay, environment: Environment, limits: Limits) -> arena_engine.Seat:
    """`way` is a relay, or the descriptors for requests and replies, which close when the seat is dropped."""
    return arena_engine.Seat(
        rules=native_rules(environment),
        wire=way,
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
