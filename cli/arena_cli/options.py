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


def flag(name: str, summary: str) -> Any:
    """An option that is on or off, and has no --no- form."""
    return typer.Option(name, help=summary)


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

AgentArgument = Annotated[Path, typer.Argument(metavar="AGENT", help="A .py file, a zip or a folder.")]
PresetOption = Annotated[
    list[int] | None, typer.Option(metavar="N", help="A preset to play; repeat for more.")
]
EnvDirOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Play each metadata.json in here.")]
BudgetOption = Annotated[int | None, typer.Option(metavar="N", help="Self-play games in each trial.")]
SeedOption = Annotated[int, typer.Option(metavar="N", help="Chooses the opponents' random moves.")]
LimitOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Change a limit; repeatable.")
]
