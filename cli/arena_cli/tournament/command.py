"""Screens the teams, plays those that pass, and reports."""

from pathlib import Path

from arena_cli.offline.trials import Setup
from arena_cli.output import print_fields, print_standings, say
from arena_cli.tournament.heats import play_league
from arena_cli.tournament.site import PAGE, prepare_site, write_site
from arena_common.errors import ArenaError
from arena_grading.tournament.results import add_up
from arena_grading.tournament.teams import find_teams, screen_teams


async def run_tournament(folder: Path, site: Path, setup: Setup, *, strict: bool, as_json: bool) -> None:
    paths = find_teams(folder)
    prepare_site(site, folder)
    teams = await screen_teams(paths, setup.limits)
    for team in teams:
        for finding in team.screened.findings:
            say(f"{finding.severity.capitalize()}, {team.name}: {finding}")
    codes = {team.name: team.screened.code for team in teams if team.screened.code}
    ledgers = await play_league(codes, setup) if codes else []
    heats = {ledger.environment.id: (ledger.entries, ledger.games) for ledger in ledgers}
    results = add_up(teams, heats, setup.limits, setup.seed)
    refused = [each.team for each in results.refused]
    if as_json:
        print_fields(results)
    else:
        print_standings(results.standings)
        if refused:
            print(f"\nRefused: {', '.join(refused)}.")
    write_site(site, results)
    say(f"Wrote {site / PAGE}.")
    erring = [row.handle for row in results.standings if row.faults or row.illegal_moves]
    if strict and (refused or erring):
        raise ArenaError(
            f"Refused, faulted or moved illegally: {', '.join(refused + erring)}. The lines above say why."
        )
