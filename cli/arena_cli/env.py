"""`arena env`: the kit's tools for writing an environment."""

from pathlib import Path
from typing import Annotated

import typer

from arena_cli.options import argument, flag, option
from arena_client.boards import authoring
from arena_client.console import ToolError
from arena_common.errors import ArenaError, reraising

FOLDER = Path("environments")
Folder = Annotated[Path, argument("DIR", "One environment, or a folder of them.")]

app = typer.Typer(no_args_is_help=True)


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    folder: Annotated[Path, typer.Option("--dir", metavar="DIR", help="Where to put it.")] = FOLDER,
    size: Annotated[str, option("ROWSxCOLS", "Such as 8 or 6x10.")] = "8",
    rule: Annotated[bool, flag("--rule", "With a rule.py in place of K, for the kit.")] = False,
) -> None:
    """Write an environment to edit, or its next version."""
    with reraising(ToolError, ArenaError):
        place = authoring.scaffold(folder, name, size, with_rule=rule)
    print(f"Wrote {place}. Edit it, then run: arena env validate {place}")


@app.command()
def validate(folder: Folder = FOLDER) -> None:
    """Check every field, and play some random games. This runs any rule.py."""
    with reraising(ToolError, ArenaError):
        for line in authoring.validate(folder):
            print(line)


@app.command()
def draw(
    folder: Folder = FOLDER, out: Annotated[Path | None, option("FILE.svg", "Also write a picture.")] = None
) -> None:
    """Show the board and the rules. This runs any rule.py."""
    with reraising(ToolError, ArenaError):
        for line in authoring.draw(folder, out):
            print(line)
