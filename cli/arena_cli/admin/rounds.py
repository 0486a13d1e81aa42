import sys
from typing import TYPE_CHECKING, Annotated

import typer

from arena_cli.admin.session import Fields, Id, perform
from arena_cli.options import JsonOption
from arena_cli.output import print_score, print_standings, print_table, say
from arena_common.errors import ArenaError
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.scheduler_pb2 import Round, StartLeagueRequest

if TYPE_CHECKING:
    from arena_cli.admin.staff import Staff

app = typer.Typer(help="League rounds and students' scored runs.", no_args_is_help=True)


@app.command()
def preview(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show who would enter a league round now, and who would be left out and why."""

    def show(entries: Fields) -> None:
        entering = [
            [each["handle"], f"enters with submission {each['submission_id']}"]
            for each in entries["entrants"]
        ]
        left_out = [[each["handle"], f"left out: {each['reason']}"] for each in entries["left_out"]]
        print_table(["Handle", "In a round started now"], entering + left_out)

    perform(context, lambda staff: staff.rounds.PreviewLeague(StaffRequest(actor=staff.actor)), as_json, show)


@app.command()
def start(
    context: typer.Context,
    tier: Annotated[str, typer.Option(metavar="NAME", help="ladder or practice.")] = "ladder",
    wait: Annotated[
        bool, typer.Option("--follow", help="Show its progress, and then its standings.")
    ] = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Follow it, and publish it when it finishes.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="On a terminal, don't ask before leaving someone out.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Start a league round over the submissions that are active now."""

    def confirm(entries: Fields) -> None:
        for each in entries["left_out"]:
            say(f"Left out: {each['handle']}. {each['reason']}")
        asking = entries["left_out"] and entries["entrants"] and not yes and sys.stdin.isatty()
        if asking and not typer.confirm("Start without them?", err=True):
            raise ArenaError("No round was started.")

    async def call(staff: "Staff") -> Round:
        league = await staff.rounds.StartLeague(StartLeagueRequest(actor=staff.actor, tier=tier))
        if wait or publish:
            say(f"Round {league.id} has started. It goes on even if you stop following it.")
            league = await staff.follow(league.id)
        return await staff.rounds.PublishRound(staff.round_request(league.id)) if publish else league

    perform(
        context, lambda staff: staff.rounds.PreviewLeague(StaffRequest(actor=staff.actor)), False, confirm
    )
    perform(context, call, as_json, show_round)


@app.command()
def show(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Show a round's state and results."""
    perform(context, lambda staff: staff.rounds.GetRound(staff.round_request(round_id)), as_json, show_round)


@app.command()
def follow(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Show a round's progress until it ends, and then its results."""
    perform(context, lambda staff: staff.follow(round_id), as_json, show_round)


@app.command()
def publish(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Publish a finished league round. The newest published one is the leaderboard."""
    perform(
        context, lambda staff: staff.rounds.PublishRound(staff.round_request(round_id)), as_json, show_round
    )


@app.command()
def cancel(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Stop a round for good."""
    perform(
        context, lambda staff: staff.rounds.CancelRound(staff.round_request(round_id)), as_json, show_round
    )


@app.command()
def resume(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Go on with a league round that halted."""
    perform(
        context, lambda staff: staff.rounds.ResumeRound(staff.round_request(round_id)), as_json, show_round
    )


@app.command()
def games(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """List a round's evaluation and league games. With --json each has its moves."""

    async def call(staff: "Staff") -> Fields:
        from arena_common.messages import to_dict

        return {
            "games": [to_dict(game) async for game in staff.rounds.ListGames(staff.round_request(round_id))]
        }

    def show_games(reply: Fields) -> None:
        for stored in reply["games"]:
            sides = f"{stored.get('black', '(random)')} v {stored.get('white', '(random)')}"
            game = stored["game"]
            result = {1: "black won", -1: "white won", 0: "draw"}[game["winner"]]
            print(f"{stored['environment']}  {sides}  {game['black_discs']}-{game['white_discs']}  {result}")

    perform(context, call, as_json, show_games)


@app.command("list")
def list_rounds(context: typer.Context, as_json: JsonOption = False) -> None:
    """List every round, newest first."""

    def show_list(reply: Fields) -> None:
        rows = ([each["id"], each["kind"], each["started_by"], _state(each)] for each in reply["rounds"])
        print_table([">Id", "Kind", "Started by", "State"], rows)

    perform(
        context, lambda staff: staff.rounds.ListRounds(StaffRequest(actor=staff.actor)), as_json, show_list
    )


def _state(state: Fields) -> str:
    if state["status"] != "finished":
        return "{status}, {trials_done} of {trials} trials played".format(
            status=state["status"], **state["progress"]
        )
    if state["kind"] == "league":
        return "finished and published" if state["published"] else "finished, not published"
    return "finished"


def show_round(state: Fields) -> None:
    print(f"Round {state['id']} ({state['kind']}, {state['tier']}): {_state(state)}.")
    if state["standings"]:
        print_standings(state["standings"])
    if "score" in state:
        print_score(state["score"])
