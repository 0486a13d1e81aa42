"""`arena image`."""

from typing import Annotated

import typer

from arena_cli.options import option
from arena_cli.output import say
from arena_ops.deploy.images import build_grader_image

app = typer.Typer(no_args_is_help=True)


@app.command()
def build(
    base: Annotated[
        str | None,
        option("IMAGE", "An image with Python 3.11, or `local` to use this machine's and pull none."),
    ] = None,
    tag: Annotated[str | None, option("NAME", "Give it if arena.toml sets grader_image.")] = None,
) -> None:
    """Build the grader image. From then on the arena prefers Docker."""
    build_grader_image(tag, base, say)
