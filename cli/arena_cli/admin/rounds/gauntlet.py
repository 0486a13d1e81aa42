from typing import Annotated

import typer
from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import perform
from arena_cli.options import JsonOption
from arena_cli.output import print_table
from arena_proto.v1.gauntlet_pb2 import BestClimbs, GauntletTerms, SetGauntletRequest
from arena_proto.v1.registry_pb2 import StaffRequest

app = typer.Typer(help="The gauntlet's environments and results.", no_args_is_help=True)


@app.command("set")
def set_environments(
    context: typer.Context,
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME...", help="Environments' ids, presets' numbers, or whole tiers."),
    ],
    as_json: JsonOption = False,
) -> None:
    """Open the gauntlet, or change its environments. A climb that has been queued keeps its own."""
    _set(context, names, as_json)


@app.command()
def close(context: typer.Context, as_json: JsonOption = False) -> None:
    """Take no more climbs. Their results stay."""
    _set(context, [], as_json)


@app.command()
def show(context: typer.Context, as_json: JsonOption = False) -> None:
    """Show its environments."""
    perform(context, lambda staff: staff.gauntlet.DescribeGauntlet(Empty()), as_json, _show)


@app.command()
def results(context: typer.Context, as_json: JsonOption = False) -> None:
    """List each student's best climb in each set of environments that it has had, open or closed."""
    request = StaffRequest(actor=context.obj.actor)
    perform(context, lambda staff: staff.gauntlet.ListBestClimbs(request), as_json, _show_results)


def _show_results(best: BestClimbs) -> None:
    if not best.environment_ids:
        print("The gauntlet has never been open; `arena admin gauntlet set` opens it.")
        return
    _show_climbs("In", best)
    for earlier in best.earlier:
        _show_climbs("\nEarlier, in", earlier)


def _show_climbs(label: str, best: BestClimbs | BestClimbs.Earlier) -> None:
    print(f"{label} {', '.join(best.environment_ids)}:")
    if rows := [[each.handle, f"{each.points:g}", each.grade, each.run_id] for each in best.climbs]:
        print_table(["Student", ">Points", "Grade", ">Run"], rows)
    else:
        print("Nobody has finished a climb.")


def _set(context: typer.Context, names: list[str], as_json: bool) -> None:
    request = SetGauntletRequest(actor=context.obj.actor, names=names)
    perform(context, lambda staff: staff.gauntlet.SetGauntlet(request), as_json, _show)


def _show(terms: GauntletTerms) -> None:
    ids = ", ".join(each.id for each in terms.environments)
    print(
        f"The gauntlet plays {ids}."
        if ids
        else "The gauntlet is closed; `arena admin gauntlet set` opens it."
    )
