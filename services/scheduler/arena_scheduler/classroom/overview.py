"""Where the term stands, and what needs a person next."""

from collections.abc import AsyncIterator, Iterator, Sequence

from arena_client.boards.rule_words import counted
from arena_common.database import Pool
from arena_proto.v1.classroom_pb2 import ClassRow, Overview
from arena_proto.v1.competition_pb2 import Terms
from arena_proto.v1.registry_pb2 import Entries
from arena_proto.v1.scheduler_pb2 import Round
from arena_scheduler.classroom.table import FILTERS, read_rows, sql
from arena_scheduler.final import store
from arena_scheduler.final.state import EVERYONE, read_state
from arena_scheduler.fleet import waits
from arena_scheduler.grades import regrades
from arena_scheduler.kinds import kind_names
from arena_scheduler.kinds.base import Play
from arena_scheduler.peers import Peers
from arena_scheduler.rounds import runtimes
from arena_scheduler.rounds.descriptions import summary

Task = Overview.Task
FINAL_PAGE, GRADES_PAGE = "/staff/final", "/staff/grades"


async def read_overview(pool: Pool, peers: Peers) -> Overview:
    rows, terms = await read_rows(pool, peers), await peers.terms()
    entries = await peers.submissions.ListFinalEntries(EVERYONE)
    kinds = kind_names(lambda kind: kind.play is Play.TRIALS_AND_PAIRINGS and not kind.is_run)
    open_rounds = [summary(row) async for row in sql.open_rounds(pool, kinds=kinds)]
    await runtimes.add_sandbox_waits(pool, open_rounds)
    students = [row for row in rows if row.student.student_id or not entries.has_roster]
    stage, next_steps = await _stage(pool, peers, terms, entries)
    return Overview(
        stage=stage,
        tasks=[
            *_stuck(open_rounds),
            *_without_a_worker(await waits.read(pool)),
            *_people(rows, entries),
            *[each async for each in _regrades(pool)],
            *next_steps,
        ],
        students=len(students),
        with_account=sum(row.student.HasField("account") for row in students),
        with_active_upload=sum(row.activity.HasField("active_id") for row in students),
        open_rounds=open_rounds,
    )


def _for_instructors(text: str, page: str) -> Task:
    return Task(text=text, page=page, for_instructors=True)


def _stuck(rounds: Sequence[Round]) -> Iterator[Task]:
    for each in rounds:
        if each.status == "halted" or each.sandbox_wait:
            why = "waits for its sandboxes" if each.sandbox_wait else "halted after errors of the arena's own"
            yield _for_instructors(f"See to round {each.id}, which {why}", f"/staff/rounds/{each.id}")


def _without_a_worker(rounds: dict[int, waits.Wait]) -> Iterator[Task]:
    """One task, since every student's scored run may be among them."""
    if rounds:
        first = min(rounds)
        what = "a machine of the right speed" if rounds[first].is_for_speed else "a worker"
        others = f", like {counted(len(rounds) - 1, 'other')}" if len(rounds) > 1 else ""
        yield _for_instructors(
            f"See to round {first}, which waits for {what}{others}", f"/staff/rounds/{first}"
        )


def _people(rows: Sequence[ClassRow], entries: Entries) -> Iterator[Task]:
    if pending := sum(row.student.account.status == "pending" for row in rows):
        yield Task(text=f"Approve or leave {counted(pending, 'new account')}", page="/staff/approvals")
    for each in entries.pending:
        if each.cause == Entries.ARENA_FAILED:
            yield Task(
                text=f"Test {each.handle}'s upload again, which the arena failed to test",
                page=f"/staff/class/{each.handle}",
            )
    if unread := sum(each.cause == Entries.UNREAD for each in entries.pending):
        yield Task(
            text=f"Read {counted(unread, 'upload')} with warnings, which can't play until then",
            page="/staff/review",
        )
    outsiders = sum(not row.student.student_id and row.student.account.status == "approved" for row in rows)
    if entries.has_roster and outsiders and any(map(FILTERS["no-account"], rows)):
        yield _for_instructors(
            f"Link {counted(outsiders, 'account')} to the roster, or they earn nobody a grade",
            "/staff/roster",
        )


async def _regrades(pool: Pool) -> AsyncIterator[Task]:
    if count := await regrades.sql.count_open(pool):
        yield Task(text=f"Answer {counted(count, 'regrade request')}", page=f"{GRADES_PAGE}/regrades")


async def _stage(pool: Pool, peers: Peers, terms: Terms, entries: Entries) -> tuple[str, list[Task]]:
    final = await store.sql.final(pool)
    if final is None or final["round_id"] is None:
        return await _before_the_final(pool, terms, entries, is_drawn=final is not None)
    if final["status"] != "finished":
        return "The final is being played.", []
    steps, released = [], final["grades_released_at"] is not None
    if not final["published_at"]:
        state = await read_state(pool, peers)
        if state.unread:
            steps.append(
                Task(
                    text=f"Read {counted(len(state.unread), 'upload')} that played in the final",
                    page="/staff/review",
                )
            )
        steps.append(Task(text="Look at the similarity report", page="/staff/copying"))
        steps.append(
            _for_instructors(
                "Settle the final's entries" if state.unsettled else "Publish the final", FINAL_PAGE
            )
        )
    elif not final["revealed_at"]:
        steps.append(_for_instructors("Reveal the final's boards and games", FINAL_PAGE))
    if not released:
        steps.append(_for_instructors("Set the scale, and release grades", GRADES_PAGE))
    so_far = (
        "revealed"
        if final["revealed_at"]
        else "published"
        if final["published_at"]
        else "finished, and only staff see it"
    )
    return f"The final is {so_far}. Grades are {'released' if released else 'not released'}.", steps


async def _before_the_final(
    pool: Pool, terms: Terms, entries: Entries, *, is_drawn: bool
) -> tuple[str, list[Task]]:
    steps = []
    if not entries.has_roster:
        steps.append(_for_instructors("Import the roster", "/staff/roster"))
    if not terms.HasField("deadline"):
        steps.append(_for_instructors("Set the deadline", "/staff/settings"))
    publishable = kind_names(lambda kind: kind.publish_refusal is None)
    if number := await sql.unpublished_round(pool, kinds=publishable):
        steps.append(
            _for_instructors(f"Publish round {number}, which has finished", f"/staff/rounds/{number}")
        )
    if not is_drawn:
        steps.append(
            _for_instructors("Draw the final, so that its hash is public before it starts", FINAL_PAGE)
        )
    if entries.open_until:
        return f"Uploads are open through {entries.open_until}.", steps
    if not (terms.deadline.passed or terms.closed):
        return "Uploads are open, with no deadline.", steps
    if is_drawn:
        steps.append(_for_instructors("Start the final", FINAL_PAGE))
    return "Uploads have ended, and the final has not started.", steps
