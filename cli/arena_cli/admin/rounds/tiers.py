from pathlib import Path
from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import Commands, Session
from arena_cli.options import argument
from arena_cli.output import print_table
from arena_client.boards import folders
from arena_common.errors import ArenaError, reraising
from arena_common.net.messages import to_message
from arena_proto.v1.game_pb2 import Environment
from arena_proto.v1.scheduler_pb2 import PublicTiers, StaffTier, TierRequest

app = Commands("Tiers made of your own environments.")

Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def add(
    session: Session,
    name: Name,
    folder: Annotated[Path, argument("DIR", "It is scanned for metadata.json files.")],
) -> None:
    """Make a tier. Its boards and K become public at once."""
    request = TierRequest(actor=session.actor, name=name.lower(), environments=read_environments(folder))

    def show(tier: StaffTier) -> None:
        print(f"The tier {tier.name} has {_ids(tier)}, and is on /envs.")
        print(f"Play it with `arena admin rounds start --tier {tier.name}`.")

    session.perform(lambda staff: staff.tiers.AddTier(request), show)


@app.command()
def remove(session: Session, name: Name) -> None:
    """Remove a tier that no round has played."""

    def show(tier: StaffTier) -> None:
        print(f"Removed the tier {tier.name}.")

    request = TierRequest(actor=session.actor, name=name.lower())
    session.perform(lambda staff: staff.tiers.RemoveTier(request), show)


@app.command("list")
def list_tiers(session: Session) -> None:
    """List the public tiers."""

    def show(tiers: PublicTiers) -> None:
        built_in = {"practice": tiers.practice, "ladder": tiers.ladder, "final": tiers.final}
        rows = [[name, len(environments), ""] for name, environments in built_in.items() if environments]
        rows += [[tier.name, len(tier.environments), _ids(tier)] for tier in tiers.staff_made]
        print_table(["Tier", ">Environments", "Made by staff from"], rows)

    session.perform(lambda staff: staff.tiers.ListPublicTiers(Empty()), show)


def read_environments(*places: Path) -> list[Environment]:
    with reraising(ValueError, ArenaError):
        return [to_message(Environment, each) for each in folders.scan(*places)]


def _ids(tier: StaffTier) -> str:
    return ", ".join(environment.id for environment in tier.environments)
