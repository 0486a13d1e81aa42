import sys
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Annotated

import typer

from arena_cli.admin.bundle import bundle
from arena_cli.admin.estimates import say_before_start, with_estimate
from arena_cli.admin.round_output import show_round
from arena_cli.admin.session import Fields, perform
from arena_cli.admin.settings import open_deadlines, read_terms
from arena_cli.options import JsonOption
from arena_cli.output import say
from arena_cli.similarity.final_matches import mark_looked, matches
from arena_common.errors import ArenaError
from arena_proto.v1.final_pb2 import DrawFinalRequest, FinalRequest, FinalState, StartFinalRequest
from arena_proto.v1.scheduler_pb2 import Round

if TYPE_CHECKING:
    from arena_cli.admin.staff import Staff

DRAW_SECONDS, PUBLISH_SECONDS = 150, 3600
NEXT_STEPS = {
    "undrawn": "The final has not been drawn. Next: arena admin final draw",
    "drawn": "The final is sealed, and its hash is public at /final. Keep a backup made since the draw. "
    "After the deadline: arena admin final start",
    "started": "The final is round {round_id}, and only staff see it. "
    "Once it has finished and every entry is read: arena admin final publish",
    "published": "The standings are public; the boards and games are not. Next: arena admin final reveal",
    "revealed": "The final is revealed, and /final offers its bundle.",
}
STAGES = list(NEXT_STEPS)

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask first. It is needed where there is no terminal.")]

app = typer.Typer(
    help="The final: draw, start, publish, reveal. None of them can be undone.", no_args_is_help=True
)


@app.command()
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show the final's stage, its hashes, and whose code is still unread."""
    perform(context, _get, as_json, _show)


@app.command()
def draw(
    context: typer.Context,
    variants: Annotated[
        bool, typer.Option("--variants", help="Allow the non-standard capture and turn rules.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Have envd draw and seal the environments, and publish their hash. Later calls change nothing."""
    perform(
        context,
        lambda staff: staff.final.DrawFinal(
            DrawFinalRequest(actor=staff.actor, variants=variants), timeout=DRAW_SECONDS
        ),
        as_json,
        _show,
    )


@app.command()
def start(
    context: typer.Context,
    roster_only: Annotated[
        bool, typer.Option("--roster-only", help="Leave out whoever is not on the roster.")
    ] = False,
    override: Annotated[
        bool, typer.Option("--override", help="Start although a smoke test or a review is pending.")
    ] = False,
    wait: Annotated[
        bool, typer.Option("--follow", help="Show its progress, and then its standings.")
    ] = False,
    yes: Yes = False,
    as_json: JsonOption = False,
) -> None:
    """Start the final over the submissions that are active now. It runs once, and can't be cancelled."""
    from arena_client.rule_words import counted

    def request(staff: "Staff") -> StartFinalRequest:
        return StartFinalRequest(actor=staff.actor, roster_only=roster_only, override=override)

    async def preview(staff: "Staff") -> Fields:
        entries = await staff.final.PreviewFinal(request(staff))
        return await with_estimate(staff, entries, "final") | {"terms": await read_terms(staff)}

    def confirm(entries: Fields) -> None:
        say_before_start(entries)
        for line in open_deadlines(entries["terms"]):
            say(f"Warning: {line}. An upload after the start is not in the final.")
        if not yes:
            _confirm(f"Start the one and only final, with {counted(len(entries['entrants']), 'entrant')}?")

    async def call(staff: "Staff") -> Round:
        return await staff.after_start(await staff.final.StartFinal(request(staff)), wait=wait)

    perform(context, preview, False, confirm)
    perform(context, call, as_json, show_round)


@app.command()
def publish(context: typer.Context, yes: Yes = False, as_json: JsonOption = False) -> None:
    """Make the standings public, with a hash of all games. Every entrant's code must have been read."""
    if not yes:
        question = "Publish the final's standings? No game of it can be run again afterwards."
        _confirm_step(context, "started", question)
    perform(
        context,
        lambda staff: staff.final.PublishFinal(FinalRequest(actor=staff.actor), timeout=PUBLISH_SECONDS),
        as_json,
        _show,
    )


@app.command()
def reveal(context: typer.Context, yes: Yes = False, as_json: JsonOption = False) -> None:
    """Make the boards, K, replays and the bundle public."""
    if not yes:
        _confirm_step(context, "published", "Reveal the final's boards, K and games to everyone?")
    perform(context, lambda staff: staff.final.RevealFinal(FinalRequest(actor=staff.actor)), as_json, _show)


app.command()(bundle)
app.command()(matches)
app.command()(mark_looked)


def _get(staff: "Staff") -> Awaitable[FinalState]:
    return staff.final.GetFinal(FinalRequest(actor=staff.actor))


def _confirm_step(context: typer.Context, from_stage: str, question: str) -> None:
    """Nobody is asked to confirm a step for which it is too early."""

    def ask(final: Fields) -> None:
        if STAGES.index(final["stage"]) < STAGES.index(from_stage) or final["unread"]:
            raise ArenaError("\n".join([*_unread(final), f"Not yet. {_next_step(final)}"]))
        _confirm(question)

    perform(context, _get, False, ask)


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise ArenaError("This can't be undone, and there is no terminal to ask on; add --yes.")
    if not typer.confirm(question, err=True):
        raise ArenaError("Nothing was done.")


def _show(final: Fields) -> None:
    print(_next_step(final))
    for name, label in (("commitment", "Commitment"), ("games_hash", "Hash of all games")):
        if name in final:
            print(f"{label}: {final[name]}")
    for line in _unread(final):
        print(line)


def _next_step(final: Fields) -> str:
    return NEXT_STEPS[final["stage"]].format(**final)


def _unread(final: Fields) -> list[str]:
    return [f"Unread: submission {each['submission_id']}, by {each['handle']}" for each in final["unread"]]
