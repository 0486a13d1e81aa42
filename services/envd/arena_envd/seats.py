"""Joins the C referee to a sandbox's wire."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import arena_engine
from arena_client import wire
from arena_client.agent_host import REPLIES_FIFO, REQUESTS_FIFO
from arena_client.engine import K_SCALE
from arena_client.environment import Environment
from arena_client.limits import Limits


def native_rules(environment: Environment) -> arena_engine.Rules:
    return arena_engine.Rules(
        rows=environment.rows,
        cols=environment.cols,
        obstacles=wire.obstacle_bytes(environment),
        k_millionths=round(environment.k * K_SCALE),
        turn_limit=min(environment.turn_limit or 0, environment.cells),
        capture_through_obstacles=environment.capture_through_obstacles,
        fewer_consecutive=environment.turn_rule == "fewer_consecutive",
    )


def native_seat(requests: int, replies: int, environment: Environment, limits: Limits) -> arena_engine.Seat:
    """The seat closes both descriptors when it is dropped."""
    return arena_engine.Seat(
        rules=native_rules(environment),
        requests=requests,
        replies=replies,
        act_soft_seconds=limits.act_soft_seconds,
        call_hard_seconds=limits.call_hard_seconds,
        start_seconds=limits.start_seconds,
        trial_seconds=limits.trial_seconds,
        illegal_moves=limits.illegal_moves,
        budget=limits.budget,
    )


@contextmanager
def connecting(folder: Path, environment: Environment, limits: Limits) -> Iterator[arena_engine.Seat]:
    """Wait for the host inside this block: a FIFO with no writer yet would read as closed outside it."""
    with ExitStack() as unless_seated:
        replies = _open_fifo(folder / REPLIES_FIFO, os.O_RDONLY)
        unless_seated.callback(os.close, replies)
        # Opened for reading too, so that neither opening nor writing depends on the host.
        requests = _open_fifo(folder / REQUESTS_FIFO, os.O_RDWR)
        unless_seated.callback(os.close, requests)
        seat = native_seat(requests, replies, environment, limits)
        unless_seated.pop_all()
    stand_in_writer = _open_fifo(folder / REPLIES_FIFO, os.O_WRONLY)
    try:
        yield seat
    finally:
        os.close(stand_in_writer)


def _open_fifo(path: Path, mode: int) -> int:
    if not stat.S_ISFIFO(path.lstat().st_mode):
        raise OSError(f"{path} is not a FIFO")
    return os.open(path, mode | os.O_NONBLOCK | os.O_NOFOLLOW)
