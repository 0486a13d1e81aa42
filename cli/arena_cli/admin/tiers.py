from typing import Annotated

import typer

from arena_cli.admin.session import perform
from arena_cli.options import JsonOption
from arena_proto.v1.scheduler_pb2 import DrawFinalRequest

app = typer.Typer(help="The environments that rounds are played on.", no_args_is_help=True)


@app.command()
def draw_final(
    context: typer.Context,
    variants: Annotated[
        bool, typer.Option("--variants", help="Allow the non-standard capture and turn rules.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Have envd draw the final's environments and seal them. This happens once; later calls show the hash."""
    perform(
        context,
        lambda staff: staff.tiers.DrawFinal(
            DrawFinalRequest(actor=staff.actor, variants=variants), timeout=150
        ),
        as_json,
        lambda tier: print(
            f"The final's {tier['environments']} environments are sealed. SHA-256: {tier['digest']}"
        ),
    )
