from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.matches.printing import show_log, show_match, show_matches
from arena_cli.admin.session import Id, perform
from arena_cli.options import JsonOption
from arena_proto.v1.matches_pb2 import MatchRequest, ReplayOrder, Substitution

app = typer.Typer(help="Following and arbitrating playoffs and challenges.", no_args_is_help=True)


@app.command("list")
def list_matches(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the playoffs and challenges, newest first."""
    perform(context, lambda staff: staff.matches.ListMatches(Empty()), as_json, show_matches)


@app.command()
def show(context: typer.Context, match_id: Id, as_json: JsonOption = False) -> None:
    """Show a match's state and standings."""
    request = MatchRequest(actor=context.obj.actor, id=match_id)
    perform(context, lambda staff: staff.matches.GetMatch(request), as_json, show_match)


@app.command()
def log(context: typer.Context, match_id: Id, as_json: JsonOption = False) -> None:
    """Show every turn and its time, in void games too."""
    request = MatchRequest(actor=context.obj.actor, id=match_id)
    perform(context, lambda staff: staff.matches.ReadMatchLog(request), as_json, show_log)


@app.command()
def replay(
    context: typer.Context,
    match_id: Id,
    game: Annotated[int, typer.Argument(min=1, max=2**31 - 1, metavar="GAME", help="Its number.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the log.")],
    as_json: JsonOption = False,
) -> None:
    """Void a game, and have it played again. The void one stays in the log."""
    order = ReplayOrder(actor=context.obj.actor, id=match_id, game=game, reason=reason)
    perform(context, lambda staff: staff.matches.OrderReplay(order), as_json, show_match)


@app.command()
def substitute(
    context: typer.Context,
    match_id: Id,
    handle: Annotated[str, typer.Argument(metavar="HANDLE")],
    as_json: JsonOption = False,
) -> None:
    """Hand the rest of a challenge to a backup, or back to the person."""
    request = Substitution(actor=context.obj.actor, id=match_id, handle=handle)
    perform(context, lambda staff: staff.matches.Substitute(request), as_json, show_match)
