"""Plays the worker's own heats, and keeps their results in memory."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from arena_cli.offline.trials import Setup, play_heats
from arena_cli.output import say
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play.faults import Fault, one_line
from arena_client.play.random_mover import key_for_seed
from arena_client.play.trial import Trial
from arena_client.scoring.standings import Entry, LeagueGame
from arena_client.screen.bundle import AgentCode
from arena_grading.play.grader import Grader
from arena_grading.play.heat import Heat
from arena_grading.play.ledger import Entrant, PlayedPairings
from arena_grading.play.timing import Timing
from arena_grading.scoring.scores import TrialResult
from arena_proto.v1.sandboxd_pb2 import ExitRecord, Runtime


@dataclass
class LocalLedger:
    teams: list[str]
    position: int
    environment: Environment
    limits: Limits
    mover_key: bytes
    uses_league_cores: bool = True
    network: bool = False
    trials: dict[str, TrialResult] = field(default_factory=dict)
    league_faults: dict[str, str] = field(default_factory=dict)
    games: list[LeagueGame] = field(default_factory=list)
    troubles: dict[str, str] = field(default_factory=dict)  # an agent wrote these

    @property
    def entries(self) -> list[Entry]:
        return [trial.entry(team, self.league_faults.get(team)) for team, trial in self.trials.items()]

    async def entrants(self) -> list[Entrant]:
        return [
            Entrant(team, number, has_trial=False, faulted=False) for number, team in enumerate(self.teams)
        ]

    async def unplayed_pairs(self, entrants: list[Entrant]) -> list[tuple[str, str]]:
        return list(itertools.combinations(self.teams, 2))

    async def save_trial(self, handle: str, trial: Trial, record: ExitRecord | None) -> None:
        self.trials[handle] = TrialResult.of(trial, record)
        if trouble := str(trial.fault or one_line(trial.usage.first_illegal)):
            self.troubles[handle] = trouble

    async def save_pairings(self, pairings: PlayedPairings) -> None:
        for pair, games in pairings.items():
            for (black, white), game in zip((pair, pair[::-1]), games, strict=True):
                self.games.append(
                    LeagueGame(black, white, game.winner, game.black_illegal, game.white_illegal)
                )

    async def save_exit(self, handle: str, fault: Fault | None, record: ExitRecord) -> None:
        if fault:
            self.league_faults[handle], self.troubles[handle] = fault.kind, str(fault)

    async def save_timing(self, handle: str, opponent: str | None, timing: Timing, *, replayed: bool) -> None:
        if replayed:
            say(f"{handle} in {self.environment.id}: lost on time while its core ran slowly; playing again.")


async def play_league(codes: Mapping[str, AgentCode], setup: Setup) -> list[LocalLedger]:
    teams, told = list(codes), set[str]()
    ledgers = {
        heat: LocalLedger(teams, heat, environment, setup.limits, key_for_seed(setup.seed))
        for heat, environment in setup.environments.items()
    }

    async def download(number: int) -> AgentCode:
        return codes[teams[number]]

    async def play_heat(grader: Grader, heat: int, runtime: Runtime) -> None:
        await Heat(ledgers[heat], grader, download).play()
        for team in sorted(ledgers[heat].troubles.keys() - told):
            told.add(team)
            say(f"{team} in {setup.environments[heat].id}: {ledgers[heat].troubles[team]}")

    await play_heats("Heats", setup, play_heat)
    return list(ledgers.values())
