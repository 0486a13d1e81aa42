"""From a league round's results to its standings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from arena_client.trial import mean


@dataclass(frozen=True)
class Entry:
    """One entrant in one heat. `fault` is from anywhere in the heat; the rest is from its trial."""

    handle: str
    sae: float
    zero_shot: float
    illegal_moves: int
    fault: str | None = None


@dataclass(frozen=True)
class LeagueGame:
    black: str
    white: str
    winner: int
    black_illegal: int = 0
    white_illegal: int = 0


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


@dataclass
class _Tally:
    results: Counter[int] = field(default_factory=Counter)  # 1 is a win, 0 a draw, -1 a loss
    faults: Counter[str] = field(default_factory=Counter)
    saes: list[float] = field(default_factory=list)
    zero_shots: list[float] = field(default_factory=list)
    illegal_moves: int = 0

    @property
    def points(self) -> float:
        return self.results[1] + self.results[0] / 2

    @property
    def merit(self) -> tuple[float, float, int]:
        return self.points, mean(self.saes), -self.illegal_moves


class League:
    """Takes one heat at a time, so that a large round is never in memory whole."""

    def __init__(self) -> None:
        self._tallies: dict[str, _Tally] = {}

    def add_heat(self, entries: list[Entry], games: Iterable[LeagueGame]) -> None:
        faulted = {entry.handle for entry in entries if entry.fault}
        for entry in entries:
            tally = self._tallies.setdefault(entry.handle, _Tally())
            tally.saes.append(entry.sae)
            tally.zero_shots.append(entry.zero_shot)
            tally.illegal_moves += entry.illegal_moves
            # A fault loses every game of the heat, played or not. Each pair has two.
            if entry.fault:
                tally.faults[entry.fault] += 1
                tally.results[-1] += 2 * (len(entries) - 1)
            else:
                tally.results[1] += 2 * len(faulted)
        for game in games:
            black, white = self._tallies[game.black], self._tallies[game.white]
            black.illegal_moves += game.black_illegal
            white.illegal_moves += game.white_illegal
            if game.black not in faulted and game.white not in faulted:
                black.results[game.winner] += 1
                white.results[-game.winner] += 1

    def standings(self) -> list[Standing]:
        """By points, then SAE, then fewer illegal moves. What is still equal shares a rank."""
        merits = sorted((tally.merit for tally in self._tallies.values()), reverse=True)
        rows = [
            Standing(
                rank=merits.index(tally.merit) + 1,
                handle=handle,
                points=tally.points,
                wins=tally.results[1],
                draws=tally.results[0],
                losses=tally.results[-1],
                sae=mean(tally.saes),
                zero_shot=mean(tally.zero_shots),
                illegal_moves=tally.illegal_moves,
                faults=dict(tally.faults),
            )
            for handle, tally in self._tallies.items()
        ]
        return sorted(rows, key=lambda row: (row.rank, row.handle.lower()))
