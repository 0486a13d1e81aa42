"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_HOME = Path("~/.othello-arena")


class Backend(StrEnum):
    auto = "auto"
    docker = "docker"
    bubblewrap = "bubblewrap"
    process = "process"


class Suite(StrEnum):
    paper = "paper"
    open = "open"


def flag(name: str, summary: str) -> Any:
    """An option that is on or off, and has no --no- form."""
    return typer.Option(name, help=summary)


def option(metavar: str, summary: str) -> Any:
    return typer.Option(metavar=metavar, help=summary)


def argument(metavar: str, summary: str) -> Any:
    return typer.Argument(metavar=metavar, help=summary)


HomeOption = Annotated[
    Path, typer.Option("--home", envvar="ARENA_HOME", metavar="DIR", help="Where the arena keeps everything.")
]
ActorOption = Annotated[
    str,
    typer.Option(
        "--as", envvar="ARENA_STAFF", metavar="HANDLE", help="The staff account that signs the audit log."
    ),
]
JsonOption = Annotated[bool, flag("--json", "Print JSON, and nothing else, on stdout.")]
PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, metavar="N", help="The site's port; 0 is any free one.")
]
SandboxOption = Annotated[Backend | None, typer.Option(help="The back end. `process` has no isolation.")]

AgentArgument = Annotated[Path, argument("AGENT", "A .py file, a zip or a folder.")]
PresetOption = Annotated[list[int] | None, option("N", "A preset to play; repeat for more.")]
EnvDirOption = Annotated[
    list[Path] | None, option("DIR", "Play each metadata.json in here; repeat for more.")
]
BudgetOption = Annotated[int | None, option("N", "Self-play games in each trial.")]
SeedOption = Annotated[int, option("N", "Chooses the opponents' random moves.")]
LimitOption = Annotated[list[str] | None, option("NAME=VALUE", "Change a limit; repeatable.")]
