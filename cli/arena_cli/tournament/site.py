"""Writes the static site, with the arena's own tables and styles."""

import json
from datetime import datetime
from pathlib import Path

import jinja2

from arena_cli.new_files import write_report
from arena_client.play.games import Tally
from arena_common.errors import UsageError
from arena_common.files import installed_folder
from arena_common.net.messages import to_json
from arena_gateway.display import figures
from arena_gateway.display.standings_csv import standings_csv
from arena_gateway.display.templating import TEMPLATES
from arena_grading.tournament.results import Results
from arena_proto.v1.scheduler_pb2 import Standing

PAGE, JSON, CSV = "index.html", "results.json", "leaderboard.csv"
GENERATOR = '<meta name="generator" content="arena tournament">'
STYLES = {"arena_client.report": ("theme.css", "charts.css"), "arena_gateway": ("arena.css", "results.css")}


def prepare_site(site: Path, teams: Path) -> None:
    """Called before any game, so that no tournament is played only to find that it can't be saved."""
    if site.resolve().is_relative_to(teams.resolve()):
        raise UsageError(f"{site} would count as a team; give --out a folder outside {teams.resolve()}.")
    if site.exists() and not site.is_dir():
        raise UsageError(f"{site} is a file; give --out a folder.")
    page = site / PAGE
    is_ours = page.is_file() and GENERATOR.encode() in page.read_bytes()
    if not is_ours and (taken := [name for name in (PAGE, JSON, CSV) if (site / name).exists()]):
        raise UsageError(
            f"{site / taken[0]} is not from a tournament; move it, or give --out another folder."
        )
    site.mkdir(parents=True, exist_ok=True)
    probe = site / ".writable"
    write_report(probe, b"")
    probe.unlink()


def write_site(site: Path, results: Results) -> None:
    rows = [
        Standing(**{name: value for name, value in vars(row).items() if name != "head_to_head"})
        for row in results.standings
    ]
    write_report(site / PAGE, _page(results).encode())
    write_report(site / JSON, f"{json.dumps(to_json(results), indent=1)}\n".encode())
    write_report(site / CSV, standings_csv(rows))


def _page(results: Results) -> str:
    standings = results.standings
    head_to_head = [
        vars(row) | {"records": [row.head_to_head.get(rival.handle, Tally()) for rival in standings]}
        for row in standings
    ]
    loaders = [jinja2.PackageLoader("arena_cli.tournament"), jinja2.PackageLoader("arena_gateway")]
    sheets = [installed_folder(package) / "static" / name for package in STYLES for name in STYLES[package]]
    template = TEMPLATES.overlay(loader=jinja2.ChoiceLoader(loaders)).get_template("tournament.html")
    return template.render(
        tournament=results,
        finished_at=datetime.fromisoformat(results.finished_at),
        head_to_head=head_to_head,
        generator=GENERATOR,
        styles="\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets),
        figures=figures,
        own_name=None,
    )
