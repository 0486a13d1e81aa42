"""The deadline that applies to each student: the general one, their section's, or their own extension."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from arena_common.database import Connection, Pool, audit, load_queries
from arena_common.errors import reraising
from arena_common.net.rpc import TO_OVERRIDE, invalid, listed, not_found, not_now
from arena_proto.v1 import competition_pb2 as pb
from arena_registry.accounts.statuses import lock_people
from arena_registry.settings.deadlines import Deadline, read_deadline
from arena_registry.settings.final_stage import refuse_once_published, refuse_to_reopen_uploads

WAY_FORWARD = (
    f"If that is meant, {TO_OVERRIDE}. An extension, given before or after, keeps a student in time."
)

sql = load_queries(__file__)


async def own_deadline(database: Pool | Connection, handle: str, now: datetime) -> pb.OwnDeadline:
    row = await sql.own_deadline(database, handle=handle)
    if row is None:
        return pb.OwnDeadline(handle=handle)

    def ending_at(moment: datetime, local: str = "") -> pb.Deadline:
        last_second = (moment - timedelta(microseconds=1)).replace(microsecond=0)
        message = Deadline(last_second, local or _in_utc(last_second)).message(now)
        message.passed = now >= moment  # exact, since the final can start mid-second
        return message

    return pb.OwnDeadline(
        **{name: row[name] for name in ("handle", "section", "extended", "ended_by_final")},
        deadline=ending_at(row["due_from"], row["local"]),
        late_until=ending_at(row["late_from"]) if row["late_from"] > row["due_from"] else None,
    )


async def read_all(database: Pool | Connection) -> pb.ExtensionList:
    found, now = pb.ExtensionList(), datetime.now(UTC)
    async for handle, *until in sql.extensions(database):
        found.extensions.add(handle=handle, deadline=Deadline(*until).message(now))
    async for name, students, *until in sql.sections(database):
        found.sections.add(name=name, students=students, deadline=until[0] and Deadline(*until).message(now))
    return found


@asynccontextmanager
async def made_late(connection: Connection, handle: str | None = None) -> AsyncIterator[list[str]]:
    """Wraps a change. On exit, the yielded list describes each student's work that became late, or later."""

    async def days_late() -> dict[tuple[str, int], int]:
        return {
            (owner, number): days
            async for owner, number, days in sql.counting_uploads(connection, handle=handle)
        }

    async def choices() -> list[tuple[int, str, int]]:
        return [tuple(row) async for row in sql.counting_choices(connection, handle=handle)]

    await lock_people(connection)  # two changes may be harmless alone and harmful together
    before, chosen_before = await days_late(), await choices()
    found: list[str] = []
    yield found
    after, chosen_after, harms = await days_late(), set(await choices()), {}
    for choice, owner, number in chosen_before:
        if (choice, owner, number) not in chosen_after:
            harms[owner] = f"{owner}'s choice of submission {number} late, so the final would not follow it"
    for (owner, number), days in before.items():
        if after.get((owner, number), math.inf) > days:
            cost = "it would cost points" if (owner, number) in after else "the final would not take it"
            harms[owner] = f"{owner}'s submission {number} late, so {cost}"
    found.extend(harms.values())


@asynccontextmanager
async def refusing_to_make_late(connection: Connection, *, override: bool) -> AsyncIterator[None]:
    """Wraps a staff change to a deadline or to whom it applies. A refusal rolls back the transaction."""
    async with made_late(connection) as harms:
        yield
    if harms and not override:
        raise not_now(f"Nothing was changed. That would make {listed(harms)}. {WAY_FORWARD}")


@asynccontextmanager
async def refusing_a_higher_penalty(connection: Connection) -> AsyncIterator[None]:
    """Wraps a rise in the late penalty, and refuses it if an already late upload would lose more points."""

    async def penalised() -> list[tuple[str, int]]:
        uploads = sql.counting_uploads(connection, handle=None)
        return [(owner, number) async for owner, number, days in uploads if days]

    before = await penalised()
    yield
    after = set(await penalised())
    late = {owner: f"{owner}'s submission {number}" for owner, number in before if (owner, number) in after}
    if late:
        raise not_now(
            f"Nothing was changed. A higher late_penalty would also cost {listed(list(late.values()))} "
            f"more points. {WAY_FORWARD}"
        )


async def extend(connection: Connection, handle: str, request: pb.ExtendDeadlineRequest) -> None:
    await refuse_once_published(connection)
    async with made_late(connection, handle) as harms:
        await _change_extension(connection, handle, request)
    if harms and not request.override:
        raise not_now(
            f"That would make {harms[0]}. --end stops the extension now and keeps it in time, as End it now "
            f"does in the console. To make it late, {TO_OVERRIDE}."
        )


async def set_section_deadline(connection: Connection, request: pb.SectionDeadlineRequest) -> None:
    names = [row["section"] async for row in sql.sections(connection)]
    typed = request.section.strip()
    section = (
        typed if typed in names else next((each for each in names if each.lower() == typed.lower()), None)
    )
    if section is None:
        known = f"it has {listed(names)}" if names else "import one that has a column Section"
        raise not_found(f"The roster has no section {typed[:60]!r}; {known}.")
    if not request.HasField("until"):
        await sql.remove_section_deadline(connection, section=section)
        await audit(connection, request.actor, "deadline.remove_section", section=section)
        return
    with reraising(ValueError, invalid):
        until = read_deadline(request.until)
    await refuse_to_reopen_uploads(connection, until)
    await sql.set_section_deadline(connection, section=section, **vars(until))
    await audit(connection, request.actor, "deadline.set_section", section=section, until=until.local)


async def _change_extension(connection: Connection, handle: str, request: pb.ExtendDeadlineRequest) -> None:
    own, now = await sql.own_deadline(connection, handle=handle), datetime.now(UTC)
    if request.HasField("until"):
        until = await _later_deadline(connection, handle, request.until)
    elif request.end_now and own and own["extended"] and now < own["due_from"]:
        last_second = now - timedelta(seconds=1)
        until = Deadline(last_second, _in_utc(last_second))
    elif not request.end_now and await sql.remove_extension(connection, handle=handle):
        await audit(connection, request.actor, "deadline.remove_extension", handle=handle)
        return
    else:
        running = " that is still running" if request.end_now else ""
        raise not_found(f"{handle} has no extension{running}; `arena admin settings show` lists them.")
    await sql.extend(connection, handle=handle, **vars(until))
    await audit(connection, request.actor, "deadline.extend", handle=handle, until=until.local)


async def _later_deadline(connection: Connection, handle: str, text: str) -> Deadline:
    with reraising(ValueError, invalid):
        until = read_deadline(text)
    usual = await sql.usual_deadline(connection, handle=handle)
    if usual is None:
        raise not_now(
            'There is no deadline to extend; set one with `arena admin settings set "deadline=..."`.'
        )
    if until.last_second < usual["due_from"]:
        whose = "their section's" if usual["section"] else "everyone's"
        raise invalid(
            f"{until.local} is no later than {whose} deadline, {usual['local']}; give a later time."
        )
    return until


def _in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
