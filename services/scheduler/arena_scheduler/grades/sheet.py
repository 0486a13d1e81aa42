"""Computes everyone's grade from the stored results, and lists what blocks their release."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from arena_common.database import Pool, Row, load_queries
from arena_common.net.rpc import Refusal, listed, not_now
from arena_grading.scoring.gradebooks import plain_row
from arena_grading.scoring.grades import Adjustment, Grade, Grading, uncredited
from arena_grading.scoring.luck import Heats, luck_of
from arena_proto.v1 import grades_pb2 as pb
from arena_proto.v1.registry_pb2 import SubmissionIds
from arena_scheduler.copying.looks import refuse_while_matches_wait
from arena_scheduler.final import names, state, store
from arena_scheduler.peers import Peers
from arena_scheduler.results.store import read_standings

sql = load_queries(__file__)


@dataclass(frozen=True)
class Sheet:
    final: Row
    grading: Grading
    grades: list[Grade]
    uncredited: dict[str, str]

    def of(self, handle: str) -> Grade | None:
        return next((each for each in self.grades if handle and each.handle.lower() == handle.lower()), None)

    def message(self, grade: Grade) -> pb.Grade:
        fields = plain_row(grade, self.grading) | {"on_roster": grade.student is not None}
        return pb.Grade(**fields)  # type: ignore[arg-type]


async def read_sheet(pool: Pool, peers: Peers) -> Sheet:
    final = await store.sql.final(pool)
    if final is None or final["round_id"] is None:
        raise not_now("Grades come from the final, which has not started; see `arena admin final show`.")
    if final["status"] != "finished":
        raise not_now(
            f"Grades come from the final, which is {final['status']}; ask again once it has finished."
        )
    round_id = final["round_id"]
    # One snapshot, so that a concurrent disqualification can't make the reads disagree.
    async with pool.acquire() as connection, connection.transaction(isolation="repeatable_read"):
        standings, aliases = await read_standings(connection, round_id), await names.read_aliases(connection)
        entries = await store.standing_entries(connection, round_id)
        heats = {
            handle: Heats(*results) async for handle, *results in sql.heats(connection, round_id=round_id)
        }
        adjustments = {handle: Adjustment(*rest) async for handle, *rest in sql.adjustments(connection)}
    for standing in standings:
        standing.alias = aliases[standing.handle]
    people, terms = await peers.people.GetClass(SubmissionIds(ids=entries.values())), await peers.terms()
    grading = Grading(
        standings,
        len(final["environment_ids"]),
        final["sae_weight"],
        terms.letters,
        submission_ids=entries,
        days_late={handle: people.days_late.get(number, 0) for handle, number in entries.items()},
        penalty_a_day=Decimal(str(terms.late_penalty)),
        adjustments=adjustments,
        luck=luck_of(heats, final["sae_weight"]),
    )
    grades = grading.grades(people.roster.students, people.accounts)
    return Sheet(final, grading, grades, uncredited(grades, people.roster, people.accounts))


async def waits(
    pool: Pool, peers: Peers, sheet: Sheet, allowed: Sequence[str], *, for_students: bool
) -> list[str]:
    """What could still change a grade. With `for_students`, unreviewed code matches count too."""
    settled = [*allowed, *sheet.grading.adjustments]
    final = await state.read_state(pool, peers, without=settled)
    lines = list(final.unsettled)
    if lines:
        lines.append("--allow-missing HANDLE takes one person as they stand.")
    if for_students and final.stage == "started":
        try:
            await refuse_while_matches_wait(pool, peers)
        except Refusal as refusal:
            lines.append(str(refusal))
    return lines


async def refuse_unless_settled(
    pool: Pool, peers: Peers, sheet: Sheet, allowed: Sequence[str], *, for_students: bool, undone: str
) -> None:
    """`undone` starts the refusal, as in "Nothing was written"."""
    if lines := await waits(pool, peers, sheet, allowed, for_students=for_students):
        raise not_now(f"{undone}, as these grades are not settled.", *lines)
    excused = {handle.lower() for handle in allowed}
    if named := [
        f"{handle} {why}" for handle, why in sheet.uncredited.items() if handle.lower() not in excused
    ]:
        raise not_now(
            f"{undone}, because students could get 0 or no grade: {listed(named, max_bytes=5000)}. "
            "Link a student's account with `arena admin roster link STUDENT HANDLE`, "
            "and until publication let work that did not play do so with `final admit`. "
            "For each who is to get no credit, such as a student who has left, add --allow-missing HANDLE."
        )
