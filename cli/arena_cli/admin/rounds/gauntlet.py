from typing import Annotated

from google.protobuf.empty_pb2 import Empty

from arena_cli.admin.session import Commands, Session
from arena_cli.options import argument
from arena_cli.output import print_table
from arena_proto.v1.gauntlet_pb2 import BestClimbs, GauntletTerms, SetGauntletRequest
from arena_proto.v1.registry_pb2 import StaffRequest

app = Commands("The gauntlet's environments and results.")


@app.command("set")
def set_environments(
    session: Session,
    names: Annotated[list[str], argument("NAME...", "Environments' ids, presets' numbers, or whole tiers.")],
) -> None:
    """Open the gauntlet, or change its environments. A climb that has been queued keeps its own."""
    _set(session, names)


@app.command()
def close(session: Session) -> None:
    """Take no more climbs. Their results stay."""
    _set(session, [])


@app.command()
def show(session: Session) -> None:
    """Show its environments."""
    session.perform(lambda staff: staff.gauntlet.DescribeGauntlet(Empty()), _show)


@app.command()
def results(session: Session) -> None:
    """List each student's best climb in each set of environments that it has had, open or closed."""
    request = StaffRequest(actor=session.actor)
    session.perform(lambda staff: staff.gauntlet.ListBestClimbs(request), _show_results)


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


def _set(session: Session, names: list[str]) -> None:
    request = SetGauntletRequest(actor=session.actor, names=names)
    session.perform(lambda staff: staff.gauntlet.SetGauntlet(request), _show)


def _show(terms: GauntletTerms) -> None:
    ids = ", ".join(each.id for each in terms.environments)
    print(
        f"The gauntlet plays {ids}."
        if ids
        else "The gauntlet is closed; `arena admin gauntlet set` opens it."
    )
