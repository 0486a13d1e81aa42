from pathlib import Path
from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import perform
from arena_cli.options import JsonOption
from arena_cli.output import print_table
from arena_common.errors import ArenaError
from arena_proto.v1.game_pb2 import Environment
from arena_proto.v1.scheduler_pb2 import PublicTiers, StaffTier, TierRequest

app = typer.Typer(help="Tiers made of your own environments.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def add(
    context: typer.Context,
    name: Name,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is scanned for metadata.json files.")],
    as_json: JsonOption = False,
) -> None:
    """Make a tier. Its boards and K become public at once."""
    request = TierRequest(actor=context.obj.actor, name=name.lower(), environments=read_environments(folder))

    def show(tier: StaffTier) -> None:
        print(f"The tier {tier.name} has {_ids(tier)}, and is on /envs.")
        print(f"Play it with `arena admin rounds start --tier {tier.name}`.")

    perform(context, lambda staff: staff.tiers.AddTier(request), as_json, show)


@app.command()
def remove(context: typer.Context, name: Name, as_json: JsonOption = False) -> None:
    """Remove a tier that no round has played."""

    def show(tier: StaffTier) -> None:
        print(f"Removed the tier {tier.name}.")

    request = TierRequest(actor=context.obj.actor, name=name.lower())
    perform(context, lambda staff: staff.tiers.RemoveTier(request), as_json, show)


@app.command("list")
def list_tiers(context: typer.Context, as_json: JsonOption = False) -> None:
    """List the public tiers."""

    def show(tiers: PublicTiers) -> None:
        built_in = {"practice": tiers.practice, "ladder": tiers.ladder, "final": tiers.final}
        rows = [[name, len(environments), ""] for name, environments in built_in.items() if environments]
        rows += [[tier.name, len(tier.environments), _ids(tier)] for tier in tiers.staff_made]
        print_table(["Tier", ">Environments", "Made by staff from"], rows)

    perform(context, lambda staff: staff.tiers.ListPublicTiers(Empty()), as_json, show)


def read_environments(folder: Path) -> list[Environment]:
    from arena_client.boards import folders
    from arena_common.messages import to_message

    try:
        return [to_message(Environment, each) for each in folders.scan(folder)]
    except ValueError as error:
        raise ArenaError(str(error)) from error


def _ids(tier: StaffTier) -> str:
    return ", ".join(environment.id for environment in tier.environments)
