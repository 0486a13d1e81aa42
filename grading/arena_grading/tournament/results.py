"""A tournament's results as JSON, from which its site is drawn: no K, and nothing that an agent said."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from arena_cli.tournament.heats import LocalLedger
from arena_client.limits import Limits
from arena_client.screen.findings import REJECTED
from arena_client.stamp import RELEASE
from arena_grading.scoring.standings import League
from arena_grading.tournament.teams import Team

Results = dict[str, Any]


def add_up(teams: Sequence[Team], ledgers: Sequence[LocalLedger], limits: Limits, seed: int) -> Results:
    league, environments = League(), []
    for ledger in ledgers:
        records = league.add_heat(ledger.entries, ledger.games)
        by_team = {
            entry.handle: {**records[entry.handle]._asdict(), "sae": entry.sae, "fault": entry.fault}
            for entry in ledger.entries
        }
        environments.append({"id": ledger.environment.id, "teams": by_team})
    return {
        "arena_version": RELEASE,
        "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seed": seed,
        "limits": limits.as_dict(),
        "standings": [
            vars(row) | {"head_to_head": {rival: each._asdict() for rival, each in row.head_to_head.items()}}
            for row in league.standings()
        ],
        "environments": environments,
        "refused": [
            {"team": team.name, "findings": _rejections(team)} for team in teams if not team.screened.code
        ],
    }


def _rejections(team: Team) -> list[dict[str, Any]]:
    """Without their excerpts, since the site may be public and the code not."""
    rejections = (finding for finding in team.screened.findings if finding.severity == REJECTED)
    return [
        {name: value for name, value in asdict(finding).items() if not name.startswith("excerpt")}
        for finding in rejections
    ]
