from typing import Annotated

import typer

from arena_cli.admin.session import Fields, perform
from arena_cli.options import JsonOption
from arena_common.errors import UsageError

app = typer.Typer(help="What can be changed while the arena runs.", no_args_is_help=True)


@app.command()
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """The settings in force."""
    from google.protobuf.empty_pb2 import Empty

    perform(context, lambda staff: staff.competition.GetTerms(Empty()), as_json, _show)


@app.command("set")
def change(
    context: typer.Context,
    pairs: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...")],
    as_json: JsonOption = False,
) -> None:
    """Change settings at once. They override arena.toml; a round keeps the limits that it started with."""
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(
                f'{pair!r} has no "="; write NAME=VALUE, with quotes around a value that has spaces.'
            )
        values[name.strip()] = value.strip()
    _change(context, values, [], as_json)


@app.command()
def reset(
    context: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    as_json: JsonOption = False,
) -> None:
    """Put settings back to arena.toml's value, or the default."""
    _change(context, {}, names, as_json)


def _change(context: typer.Context, values: dict[str, str], names: list[str], as_json: bool) -> None:
    from arena_proto.v1.competition_pb2 import ChangeTermsRequest

    perform(
        context,
        lambda staff: staff.competition.ChangeTerms(
            ChangeTermsRequest(actor=staff.actor, values=values, reset=names)
        ),
        as_json,
        _show,
    )


def _show(terms: Fields) -> None:
    from arena_cli.output import print_table

    values = {name: value for name, value in terms.items() if name not in ("limits", "changed")}
    values["closed"] = "yes" if terms["closed"] else "no"
    values |= {name: f"{value:.10g}" for name, value in sorted(terms["limits"].items())}
    print_table(
        ["Setting", "Value", "Set by staff"],
        ([name, value, "yes" if name in terms["changed"] else ""] for name, value in values.items()),
    )
