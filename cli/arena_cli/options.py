"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_HOME = Path("~/.othello-arena")
FIRST_STAFF_HANDLE = "operator"


class Backend(StrEnum):
    auto = "auto"
    docker = "docker"
    bubblewrap = "bubblewrap"
    process = "process"


HomeOption = Annotated[
    Path, typer.Option("--home", envvar="ARENA_HOME", metavar="DIR", help="Where the arena keeps everything.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, metavar="N", help="The site's port; 0 is any free one.")
]
SandboxOption = Annotated[Backend | None, typer.Option(help="The back end. `process` has no isolation.")]
