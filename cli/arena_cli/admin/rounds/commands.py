import sys
from typing import TYPE_CHECKING, Annotated

import typer

from arena_cli.admin.rounds.estimates import estimate_lines, say_before_start, with_estimate
from arena_cli.admin.rounds.printing import show_detail, show_list, show_output, show_round
from arena_cli.admin.session import Fields, Id, perform
from arena_cli.options import JsonOption
from arena_cli.output import print_table
from arena_common.errors import ArenaError, UsageError
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.scheduler_pb2 import (
    ListRoundsRequest,
    OutputRequest,
    RerunRequest,
    Round,
    StartLeagueRequest,
)

if TYPE_CHECKING:
    from arena_ops.staff import Staff

DRAW_SECONDS = 120

app = typer.Typer(help="League rounds and students' scored runs.", no_args_is_help=True)


Tier = Annotated[
    str, typer.Option(metavar="NAME", help="ladder, practice or your own, or for a dry run hidden.")
]
Budget = Annotated[
    int | None, typer.Option(min=1, max=2**31 - 1, metavar="GAMES", help="A smaller budget, for a dry run.")
]
Follow = Annotated[bool, typer.Option("--follow", help="Show its progress, and then its results.")]


@app.command()
def preview(
    context: typer.Context, tier: Tier = "ladder", budget: Budget = None, as_json: JsonOption = False
) -> None:
    """Show who would enter a league round now, who would be left out and why, and what it would cost."""

    def show(entries: Fields) -> None:
        entering = [
            [each["handle"], f"enters with submission {each['submission_id']}"]
            for each in entries["entrants"]
        ]
        left_out = [[each["handle"], f"left out: {each['reason']}"] for each in entries["left_out"]]
        print_table(["Handle", "In a round started now"], entering + left_out)
        print("", *estimate_lines(entries["estimate"]), sep="\n")

    perform(context, lambda staff: _preview(staff, tier, budget), as_json, show)


@app.command()
def start(
    context: typer.Context,
    tier: Tier = "ladder",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only staff see it, and it can't be published.")
    ] = False,
    budget: Budget = None,
    wait: Follow = False,
    publish: Annotated[
        bool, typer.Option("--publish", help="Follow it, and publish it when it finishes.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="On a terminal, don't ask before leaving someone out.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Start a league round over the submissions that are active now."""
    if dry_run and publish:
        raise UsageError("A dry run is never published; leave out --publish or --dry-run.")
    if not dry_run and (tier == "hidden" or budget):
        raise UsageError("Only a dry run may have the hidden tier or a budget; add --dry-run.")

    def confirm(entries: Fields) -> None:
        say_before_start(entries)
        asking = entries["left_out"] and entries["entrants"] and not yes and sys.stdin.isatty()
        if asking and not typer.confirm("Start without them?", err=True):
            raise ArenaError("No round was started.")

    async def call(staff: "Staff") -> Round:
        request = StartLeagueRequest(actor=staff.actor, tier=tier, dry_run=dry_run, budget=budget)
        league = await staff.rounds.StartLeague(request, timeout=DRAW_SECONDS)
        league = await staff.after_start(league, wait=wait or publish)
        return await staff.rounds.PublishRound(staff.round_request(league.id)) if publish else league

    perform(context, lambda staff: _preview(staff, tier, budget), False, confirm)
    perform(context, call, as_json, show_round)


@app.command()
def show(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Show a round's state, results, faults and re-runs."""

    async def call(staff: "Staff") -> Fields:
        from arena_common.messages import to_dict

        detail = to_dict(await staff.rounds.InspectRound(staff.round_request(round_id)))
        return {**detail.pop("round"), **detail}

    perform(context, call, as_json, show_detail)


@app.command()
def rerun(
    context: typer.Context,
    round_id: Id,
    entrant: Annotated[
        str, typer.Option(metavar="HANDLE", help="In a league round or the final: whose faulted heats.")
    ] = "",
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why, for the audit log. --entrant needs it.")
    ] = "",
    wait: Follow = False,
    as_json: JsonOption = False,
) -> None:
    """Play a scored run again, or one entrant's faults and losses on time. The old result stays on record."""

    async def call(staff: "Staff") -> Round:
        request = RerunRequest(actor=staff.actor, id=round_id, entrant=entrant, reason=reason)
        return await staff.after_start(await staff.rounds.Rerun(request), wait=wait)

    perform(context, call, as_json, show_round)


@app.command()
def stderr(
    context: typer.Context,
    round_id: Id,
    handle: Annotated[str, typer.Argument(metavar="HANDLE")],
    environment: Annotated[
        str,
        typer.Option(metavar="ID", help="By default the first that faulted, or else the first with output."),
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Show a trial's stderr and exception line. Never pass them on to a student."""

    async def call(staff: "Staff") -> Fields:
        from arena_common.agent_text import readable

        request = OutputRequest(actor=staff.actor, id=round_id, handle=handle, environment=environment)
        return readable([output async for output in staff.rounds.ReadOutput(request)])

    perform(context, call, as_json, show_output)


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
    """Stop a round for good. A scored run is not refunded."""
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
def accept_sandbox(context: typer.Context, round_id: Id, as_json: JsonOption = False) -> None:
    """Let a round that waits for its sandboxes go on in those that the worker has now. It is audited."""
    perform(
        context, lambda staff: staff.rounds.AcceptSandbox(staff.round_request(round_id)), as_json, show_round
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
def list_rounds(
    context: typer.Context,
    kind: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="Only scored, league, dry-run, final, rerun, playoff, challenge or friendly."
        ),
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """List rounds, newest first."""
    perform(
        context,
        lambda staff: staff.rounds.ListRounds(ListRoundsRequest(actor=staff.actor, kind=kind)),
        as_json,
        show_list,
    )


async def _preview(staff: "Staff", tier: str, budget: int | None) -> Fields:
    entries = await staff.rounds.PreviewLeague(StaffRequest(actor=staff.actor))
    return await with_estimate(staff, entries, tier, budget)
