from typing import Annotated

import typer

from arena_cli.admin.matches.playoff import Control, Names
from arena_cli.admin.matches.printing import show_opponents
from arena_cli.admin.session import Id, perform
from arena_cli.options import JsonOption
from arena_proto.v1.matches_pb2 import CloseOpponentRequest, OpenOpponentRequest, OpponentsRequest

app = typer.Typer(help="Agents that approved users may play in the browser.", no_args_is_help=True)


@app.command("open")
def open_opponent(
    context: typer.Context,
    handle: Annotated[str, typer.Argument(metavar="HANDLE")],
    names: Names = None,
    playoff: Annotated[
        int | None,
        typer.Option(min=1, max=2**31 - 1, metavar="ID", help="Its code in this playoff, and not today's."),
    ] = None,
    time_control: Control = "0:05/0:30/100/0:30",
    as_json: JsonOption = False,
) -> None:
    """Open an agent for friendlies, or change an open one's terms. Later uploads don't change it."""
    request = OpenOpponentRequest(
        actor=context.obj.actor,
        handle=handle,
        playoff_id=playoff or 0,
        names=names,
        time_control=time_control,
    )
    perform(context, lambda staff: staff.friendlies.OpenOpponent(request), as_json, show_opponents)


@app.command()
def close(context: typer.Context, opponent_id: Id, as_json: JsonOption = False) -> None:
    """Close one, and cancel the friendlies that are being played against it."""
    request = CloseOpponentRequest(actor=context.obj.actor, id=opponent_id)
    perform(context, lambda staff: staff.friendlies.CloseOpponent(request), as_json, show_opponents)


@app.command("list")
def list_opponents(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the open ones."""
    request = OpponentsRequest(actor=context.obj.actor)
    perform(context, lambda staff: staff.friendlies.ListOpponents(request), as_json, show_opponents)
