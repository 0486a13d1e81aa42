"""Finds the teams in a folder, and screens each as the arena would screen its upload."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from arena_client.limits import Limits
from arena_client.screen import filenames
from arena_client.screen.findings import Refusal, printable
from arena_client.screen.upload import Screened, read_path
from arena_common.errors import ArenaError, UsageError
from arena_grading.uploads.screening import ScreenFailed, screen_apart

UPLOADS = (".py", ".zip", ".ipynb", ".rar", ".7z", ".tar", ".gz", ".tgz")
PAPERWORK = ("readme", "license", "licence", "authors")
DOCUMENTS = (".md", ".pdf", ".docx")


@dataclass(frozen=True)
class Team:
    name: str
    screened: Screened


def find_teams(folder: Path) -> list[Path]:
    """Includes an upload that is outside any team's folder, so that its owner is told why it didn't play."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; give the folder that holds one folder for each team.")
    paths = [path for path in _contents(folder) if path.is_dir() or path.is_symlink() or _is_upload(path)]
    if not any(path.is_dir() for path in paths):
        raise UsageError(f"{folder} has no team; put each team's agent in {folder / 'TEAM' / 'agent.py'}.")
    return paths


async def screen_teams(paths: list[Path], limits: Limits) -> list[Team]:
    teams: list[Team] = []
    for path in paths:
        name = printable(filenames.decode_name(os.fsencode(path.name)))
        try:
            if name in (team.name for team in teams):
                raise Refusal(name, "Another team's name looks the same.", "Rename this folder.")
            upload, data = await asyncio.to_thread(read_path, _upload_in(path), limits)
            screened = await screen_apart(upload, data, limits)
        except Refusal as refusal:
            screened = Screened(None, (refusal.finding,))
        except ScreenFailed as error:
            raise ArenaError(f"Screening {name} failed through no fault of the team. {error}") from error
        teams.append(Team(name, screened))
    return teams


def _upload_in(team: Path) -> Path:
    """The team's only file if that is an upload, such as a zip. Otherwise the folder itself."""
    _refuse_link(team)
    if not team.is_dir():
        raise Refusal(
            team.name, "This is not in a team's folder.", f"Move it into a folder named {team.stem}."
        )
    try:
        contents = [path for path in _contents(team) if not _is_paperwork(path)]
    except OSError:
        return team  # the later read reports the error
    uploads = [path for path in contents if _is_upload(path) or path.is_dir()]
    # Other files beside a .py file may be its data. Files beside any other upload are ignored.
    is_alone = len(uploads) == 1 and (contents == uploads or uploads[0].suffix.lower() != ".py")
    if not is_alone or uploads[0].is_dir():
        return team
    _refuse_link(uploads[0])
    return uploads[0]


def _is_paperwork(path: Path) -> bool:
    return path.name.lower().startswith(PAPERWORK) or path.suffix.lower() in DOCUMENTS


def _refuse_link(path: Path) -> None:
    # It could lead to a rival's code, or to a file of the organiser's that a finding would then quote.
    if path.is_symlink():
        raise Refusal(path.name, "This is a link.", "Put the files themselves in the team's folder.")


def _is_upload(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in UPLOADS


def _contents(folder: Path) -> list[Path]:
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in shown if not filenames.is_junk(path.name))
