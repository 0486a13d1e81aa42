"""The order of a trial, and the score that comes of it."""

from __future__ import annotations

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, games_before
from arena_client.play.faults import Fault
from arena_client.play.games import Game, Tally, Usage
from arena_client.play.random_mover import RandomGame, random_game

SAE_WEIGHTS_IN_TENTHS = (1, 3, 3, 2, 1)
MAX_EFFICIENCY = 115.0
RANDOM_OPPONENT = "random"
GAMES_BETWEEN_REPORTS = 20

Progress = Callable[[int], None]  # is told how many games have been played


class Seat(Protocol):
    """One live agent in one environment. Any call may raise Fault, which ends the seat.

    A `game_seconds` is a clock for each game, in place of the trial clock.
    """

    @property
    def usage(self) -> Usage: ...
    async def prepare(self) -> None: ...
    async def self_play(self, games: int, game_seconds: float | None = None) -> None: ...
    async def play_random(
        self, games: Sequence[RandomGame], game_seconds: float | None = None
    ) -> list[Game]: ...
    async def freeze(self) -> None: ...


@dataclass(frozen=True)
class Checkpoint:
    games: int
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class Trial:
    """After a fault, `curve` and `evaluations` have the checkpoints that were completed."""

    curve: tuple[Checkpoint, ...]
    evaluations: tuple[tuple[Game, ...], ...]
    usage: Usage
    play_seconds: float
    fault: Fault | None

    @property
    def sae(self) -> float:
        return sae(self.curve, faulted=self.fault is not None)

    @property
    def win_rates(self) -> list[float]:
        return win_rates(self.curve, faulted=self.fault is not None)


def win_rates(curve: Sequence[Checkpoint], *, faulted: bool) -> list[float]:
    """A trial that did not finish scores 0 at every checkpoint."""
    if faulted:
        return [0.0] * len(CHECKPOINT_PERCENTS)
    return [checkpoint.wins / GAMES_PER_CHECKPOINT for checkpoint in curve]


def sae(curve: Sequence[Checkpoint], *, faulted: bool) -> float:
    """Skill-acquisition efficiency. The paper gives no formula that we could find; this one is ours."""
    rates = win_rates(curve, faulted=faulted)
    return mean([rate for rate, tenths in zip(rates, SAE_WEIGHTS_IN_TENTHS) for _ in range(tenths)])


def efficiency(environment: Environment, curve: Sequence[Checkpoint], *, faulted: bool) -> float | None:
    """How soon a checkpoint reached the environment's target, against its baseline. None if it has none."""
    if environment.baseline_games is None or environment.target_win_rate is None:
        return None
    for checkpoint, rate in zip(curve, win_rates(curve, faulted=faulted)):
        if rate >= environment.target_win_rate:
            ratio = environment.baseline_games / checkpoint.games if checkpoint.games else math.inf
            return round(min(MAX_EFFICIENCY, 100 * ratio**2), 9)
    return 0.0


def mean(scores: Sequence[float]) -> float:
    """Rounded, so that scores that are equal on paper compare equal."""
    return round(sum(scores) / len(scores), 9)


async def run_trial(
    seat: Seat,
    budget: int,
    key: bytes,
    heat: int,
    after_checkpoint: Callable[[int], Awaitable[None]] | None = None,
    progress: Progress | None = None,
) -> Trial:
    """`key` and `heat` choose the random mover's stream.

    `after_checkpoint` is given the percent, and may play more games. A fault in those is the trial's.
    """
    curve: list[Checkpoint] = []
    evaluations: list[tuple[Game, ...]] = []
    started, fault, played = None, None, 0
    try:
        await seat.prepare()
        started = time.perf_counter()
        for checkpoint, percent in enumerate(CHECKPOINT_PERCENTS):
            due = games_before(percent, budget)
            while progress and played < due:
                some = min(GAMES_BETWEEN_REPORTS, due - played)
                await seat.self_play(some)
                played += some
                progress(played)
            await seat.self_play(due - played)
            played = due
            if percent == 100:
                await seat.freeze()
            draws = [random_game(key, heat, checkpoint, number) for number in range(GAMES_PER_CHECKPOINT)]
            games = await seat.play_random(draws)
            tally = Tally.of(game.winner * draw.agent_color for game, draw in zip(games, draws))
            curve.append(Checkpoint(due, *tally))
            evaluations.append(tuple(games))
            if after_checkpoint:
                await after_checkpoint(percent)
    except Fault as ending:
        fault = ending
    play_seconds = 0.0 if started is None else time.perf_counter() - started
    usage = replace(seat.usage, illegal=dict(seat.usage.illegal))  # league games may follow
    return Trial(tuple(curve), tuple(evaluations), usage, play_seconds, fault)
