"""A tournament's results. They may be published, so they have no K, and nothing that an agent said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from arena_client.limits import Limits
from arena_client.scoring.standings import Entry, League, LeagueGame, Standing
from arena_client.screen.findings import REJECTED
from arena_client.stamp import RELEASE
from arena_grading.tournament.teams import Team


@dataclass(frozen=True)
class TeamResult:
    wins: int
    draws: int
    losses: int
    sae: float
    fault: str | None


@dataclass(frozen=True)
class EnvironmentResults:
    id: str
    teams: dict[str, TeamResult]


@dataclass(frozen=True)
class Rejection:
    """A finding without its excerpt, since the site may be public and the code not."""

    severity: str
    file: str
    line: int
    message: str
    remedy: str


@dataclass(frozen=True)
class RefusedTeam:
    team: str
    findings: list[Rejection]


@dataclass(frozen=True)
class Results:
    arena_version: str
    finished_at: str
    seed: int
    limits: Limits
    standings: list[Standing]
    environments: list[EnvironmentResults]
    refused: list[RefusedTeam]


def add_up(
    teams: Sequence[Team],
    heats: Mapping[str, tuple[list[Entry], list[LeagueGame]]],
    limits: Limits,
    seed: int,
) -> Results:
    """`heats` are by the environment's id."""
    league, environments = League(), []
    for environment, (entries, games) in heats.items():
        tallies = league.add_heat(entries, games)
        by_team = {each.handle: TeamResult(*tallies[each.handle], each.sae, each.fault) for each in entries}
        environments.append(EnvironmentResults(environment, by_team))
    refused = [RefusedTeam(team.name, _rejections(team)) for team in teams if not team.screened.code]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return Results(RELEASE, now, seed, limits, league.standings(), environments, refused)


def _rejections(team: Team) -> list[Rejection]:
    return [
        Rejection(each.severity, each.file, each.line, each.message, each.remedy)
        for each in team.screened.findings
        if each.severity == REJECTED
    ]
