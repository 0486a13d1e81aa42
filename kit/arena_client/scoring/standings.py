"""From a league round's results to its standings."""

from __future__ import annotations

import functools
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena_client.play.games import LOSS, WIN, Tally
from arena_client.play.trial import mean
from arena_client.scoring.intervals import interval

Pairs = Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Entry:
    """One entrant in one heat. `fault` is from anywhere in the heat; the rest is from its trial."""

    handle: str
    sae: float
    curve: Sequence[float]
    illegal_moves: int
    fault: str | None = None


class LeagueGame(NamedTuple):
    black: str
    white: str
    winner: int
    black_illegal: int = 0
    white_illegal: int = 0


def forfeited_games(loser: str, opponent: str) -> list[LeagueGame]:
    """A pairing that one side lost without playing."""
    return [LeagueGame(loser, opponent, LOSS), LeagueGame(opponent, loser, WIN)]


@dataclass(frozen=True)
class Standing:
    rank: int
    handle: str
    points: float
    wins: int
    draws: int
    losses: int
    sae: float
    zero_shot: float
    illegal_moves: int
    faults: Mapping[str, int]
    sae_low: float
    sae_high: float
    curve: Sequence[float]
    head_to_head: Mapping[str, Tally]


# A large round has 90,000 head-to-head tallies but few distinct ones, so equal ones share an object.
_shared_tally = functools.lru_cache(maxsize=4096)(Tally)


def _no_games() -> list[int]:
    """Wins, draws and losses as a list that can be added to. A result's index is `WIN - result`."""
    return [0, 0, 0]


@dataclass
class _Totals:
    results: list[int] = field(default_factory=_no_games)
    against: dict[str, list[int]] = field(default_factory=lambda: defaultdict(_no_games))
    faults: Counter[str] = field(default_factory=Counter)
    saes: list[float] = field(default_factory=list)
    curves: list[Sequence[float]] = field(default_factory=list)
    illegal_moves: int = 0

    @property
    def points(self) -> float:
        return Tally(*self.results).points

    @property
    def sort_key(self) -> tuple[float, float, int]:
        return self.points, mean(self.saes), -self.illegal_moves

    def standing(self, rank: int, handle: str) -> Standing:
        curve = [mean(rates) for rates in zip(*self.curves)]
        low, high = interval(self.saes)
        return Standing(
            rank=rank,
            handle=handle,
            points=self.points,
            **Tally(*self.results)._asdict(),
            sae=mean(self.saes),
            zero_shot=curve[0],
            illegal_moves=self.illegal_moves,
            faults=dict(self.faults),
            sae_low=low,
            sae_high=high,
            curve=curve,
            head_to_head={opponent: _shared_tally(*results) for opponent, results in self.against.items()},
        )


class League:
    """Takes one heat at a time, so that a large round is never in memory whole."""

    def __init__(self) -> None:
        self._totals: dict[str, _Totals] = defaultdict(_Totals)

    def add_heat(
        self, entries: list[Entry], games: Iterable[LeagueGame], pairs: Pairs | None = None
    ) -> dict[str, Tally]:
        """Returns each entrant's tally in this heat. `pairs` were due to meet; by default, all were."""
        if pairs is None:
            pairs = itertools.combinations([entry.handle for entry in entries], 2)
        for entry in entries:
            totals = self._totals[entry.handle]
            totals.saes.append(entry.sae)
            totals.curves.append(entry.curve)
            totals.illegal_moves += entry.illegal_moves
            if entry.fault:
                totals.faults[entry.fault] += 1
        before = {entry.handle: tuple(self._totals[entry.handle].results) for entry in entries}
        for handle, opponent, result in _results(entries, self._counting_illegal_moves(games), pairs):
            totals = self._totals[handle]
            totals.results[WIN - result] += 1
            totals.against[opponent][WIN - result] += 1
        return {
            handle: Tally(*map(operator.sub, self._totals[handle].results, earlier))
            for handle, earlier in before.items()
        }

    def _counting_illegal_moves(self, games: Iterable[LeagueGame]) -> Iterator[LeagueGame]:
        for game in games:
            if game.black_illegal or game.white_illegal:
                self._totals[game.black].illegal_moves += game.black_illegal
                self._totals[game.white].illegal_moves += game.white_illegal
            yield game

    def saes(self, handle: str) -> Sequence[float]:
        """The entrant's score in each heat so far."""
        return self._totals[handle].saes

    def standings(self) -> list[Standing]:
        """By points, then SAE, then fewer illegal moves. What is still equal shares a rank."""
        sort_keys = sorted((totals.sort_key for totals in self._totals.values()), reverse=True)
        rows = [
            totals.standing(sort_keys.index(totals.sort_key) + 1, handle)
            for handle, totals in self._totals.items()
        ]
        return sorted(rows, key=lambda row: (row.rank, row.handle.lower()))


def _results(
    entries: list[Entry], games: Iterable[LeagueGame], pairs: Pairs
) -> Iterator[tuple[str, str, int]]:
    """Each game of a heat as each side has it: the entrant, the opponent and the result."""
    faulted = {entry.handle for entry in entries if entry.fault}
    for black, white, winner, _, _ in games:
        if black not in faulted and white not in faulted:
            yield black, white, winner
            yield white, black, -winner
    # A fault loses every game of the heat, played or not. Each pair has two.
    counted = {entry.handle for entry in entries}
    for pair in pairs if faulted else ():
        if not faulted.isdisjoint(pair) and counted.issuperset(pair):
            for handle, opponent in (pair, pair[::-1]):
                yield from [(handle, opponent, LOSS if handle in faulted else WIN)] * 2
