"""The terms of the competition: the configuration's values, under whatever staff have set since."""

import difflib
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from google.protobuf.empty_pb2 import Empty
from pydantic import TypeAdapter

from arena_client.limits import Limits
from arena_common.database import Connection, Pool, Row, audit, load_queries, transaction
from arena_common.errors import reraising
from arena_common.net.rpc import Context, callers, invalid, not_found, not_now
from arena_common.settings import Settings
from arena_proto.v1 import competition_pb2 as pb
from arena_proto.v1 import competition_pb2_grpc
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_registry.accounts.lookup import find_account
from arena_registry.settings.deadlines import Deadline, read_deadline
from arena_registry.settings.grading import DEFAULT_LETTERS, DEFAULT_SAE_WEIGHT, read_letters, read_sae_weight

LONGEST_ANNOUNCEMENT = 1000
MAX_RUNS = 10_000

sql = load_queries(__file__)


def _announcement(text: str) -> str:
    if len(text) > LONGEST_ANNOUNCEMENT:
        raise ValueError(
            f"The announcement has {len(text):,} characters; keep it to {LONGEST_ANNOUNCEMENT:,}."
        )
    return text.strip()


def _closed(text: str) -> bool:
    try:
        return TypeAdapter(bool).validate_python(text)
    except ValueError:
        raise ValueError(f"closed must be yes or no, not {text!r}.") from None


def _runs_per_week(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MAX_RUNS):
        raise ValueError(f"runs_per_week must be a whole number from 0 to {MAX_RUNS}, not {text!r}.")
    return int(text)


def _limit(name: str) -> Callable[[str], Any]:
    return lambda text: getattr(Limits().changed({name: text}), name)


READERS: dict[str, Callable[[str], Any]] = {
    "announcement": _announcement,
    "closed": _closed,
    "deadline": lambda text: read_deadline(text).as_json(),
    "runs_per_week": _runs_per_week,
    "sae_weight": read_sae_weight,
    "letters": read_letters,
    **{name: _limit(name) for name in Limits().as_dict()},
}


class Competition(competition_pb2_grpc.CompetitionServicer):
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._limits = Limits().changed(settings.limits).as_dict()
        self._defaults: dict[str, Any] = {
            "runs_per_week": settings.runs_per_week,
            "sae_weight": DEFAULT_SAE_WEIGHT,
            "letters": read_letters(DEFAULT_LETTERS),
        }

    async def terms(self, database: Pool | Connection) -> pb.Terms:
        changed = {row["name"]: row["value"] async for row in sql.changed_terms(database)}
        limits = {name: changed.get(name, value) for name, value in self._limits.items()}
        others = {name: value for name, value in changed.items() if name not in limits}
        if "deadline" in others:
            others["deadline"] = Deadline.from_json(others["deadline"]).message(datetime.now(UTC))
        stage = await sql.final_stage(database)
        ended_at = stage["uploads_ended_at"] if stage else None
        return pb.Terms(
            **(self._defaults | others), limits=limits, changed=changed, uploads_ended_at=ended_at
        )

    @callers("gateway", "scheduler", "admin")
    async def GetTerms(self, request: Empty, context: Context) -> pb.Terms:
        return await self.terms(self._pool)

    @callers("admin", staff=True)
    async def ChangeTerms(self, request: pb.ChangeTermsRequest, context: Context) -> pb.Terms:
        for name in (*request.values, *request.reset):
            if name not in READERS:
                close = difflib.get_close_matches(name.lower(), READERS, n=1)
                fix = f"did you mean {close[0]}?" if close else "`arena admin settings show` lists them."
                raise invalid(f"There is no setting called {name!r}; {fix}")
        with reraising(ValueError, invalid):
            values = {name: READERS[name](text) for name, text in request.values.items()}
        async with transaction(self._pool) as connection:
            if await sql.final_stage(connection):
                _refuse_what_the_final_fixed(await self.terms(connection), values, request.reset)
            for name in request.reset:
                await sql.reset_term(connection, name=name)
            for name, value in values.items():
                await sql.set_term(connection, name=name, value=value)
            await audit(
                connection, request.actor, "settings.change", values=values, reset=list(request.reset)
            )
            return await self.terms(connection)

    @callers("admin", staff=True)
    async def ExtendDeadline(self, request: pb.ExtendDeadlineRequest, context: Context) -> pb.OwnDeadline:
        async with transaction(self._pool) as connection:
            handle = (await find_account(connection, request.handle))["handle"]
            in_time = await sql.on_time_uploads(connection, handle=handle)
            await _change_extension(connection, request.actor, handle, request)
            made_late = sorted({*in_time} - {*await sql.on_time_uploads(connection, handle=handle)})
            if made_late and not request.override:
                raise not_now(
                    f"That would make {handle}'s submission {made_late[-1]} late, so the final would not "
                    "take it. --end stops the extension now and keeps it in time; --override makes it late."
                )
            return await own_deadline(connection, handle, datetime.now(UTC))

    @callers("admin", staff=True)
    async def ListExtensions(self, request: StaffRequest, context: Context) -> pb.ExtensionList:
        listed, now = pb.ExtensionList(), datetime.now(UTC)
        async for row in sql.extensions(self._pool):
            deadline = Deadline(row["last_second"], row["local"])
            listed.extensions.add(handle=row["handle"], deadline=deadline.message(now))
        return listed

    @callers("gateway")
    async def GetOwnDeadline(self, request: pb.OwnDeadlineRequest, context: Context) -> pb.OwnDeadline:
        handle = (await find_account(self._pool, request.actor))["handle"]
        return await own_deadline(self._pool, handle, datetime.now(UTC))


async def own_deadline(database: Pool | Connection, handle: str, now: datetime) -> pb.OwnDeadline:
    row = await sql.own_deadline(database, handle=handle)
    if row is None:
        return pb.OwnDeadline(handle=handle)
    last_second = (row["late_from"] - timedelta(microseconds=1)).replace(microsecond=0)
    return pb.OwnDeadline(
        handle=handle,
        deadline=pb.Deadline(last_second=last_second, local=row["local"], passed=now >= row["late_from"]),
        extended=row["extended"],
        ended_by_final=row["ended_by_final"],
    )


async def _change_extension(
    connection: Connection, actor: str, handle: str, request: pb.ExtendDeadlineRequest
) -> None:
    own, now = await sql.own_deadline(connection, handle=handle), datetime.now(UTC)
    if request.HasField("until"):
        await refuse_once_published(connection)
        until = _extension(request.until, await sql.general_deadline(connection))
    elif request.end_now and own and own["extended"] and now < own["late_from"]:
        last_second = now - timedelta(seconds=1)
        until = Deadline(last_second, f"{last_second:%Y-%m-%d %H:%M:%S} UTC")
    elif not request.end_now and await sql.remove_extension(connection, handle=handle):
        await audit(connection, actor, "deadline.remove_extension", handle=handle)
        return
    else:
        running = " that is still running" if request.end_now else ""
        raise not_found(f"{handle} has no extension{running}; `arena admin settings show` lists them.")
    await sql.extend(connection, handle=handle, last_second=until.last_second, local=until.local)
    await audit(connection, actor, "deadline.extend", handle=handle, until=until.local)


async def refuse_once_published(database: Pool | Connection) -> None:
    if (stage := await sql.final_stage(database)) and stage["published"]:
        raise not_now("The final is published, so no further upload can count.")


def _refuse_what_the_final_fixed(terms: pb.Terms, values: dict[str, Any], reset: Sequence[str]) -> None:
    if "sae_weight" in (*values, *reset):
        raise not_now(f"sae_weight was fixed at {terms.sae_weight:g} when the final started; leave it out.")
    reopens = "deadline" in values and Deadline.from_json(values["deadline"]).last_second > datetime.now(UTC)
    if reopens and terms.HasField("uploads_ended_at"):
        raise not_now(
            "The final has started, so a new deadline would not reopen uploads. Give a student more time "
            "with `arena admin settings extend`, and then run `arena admin final admit` or `replace`."
        )


def _extension(text: str, general: Row | None) -> Deadline:
    with reraising(ValueError, invalid):
        until = read_deadline(text)
    if general is None:
        raise not_now(
            'There is no deadline to extend; set one with `arena admin settings set "deadline=..."`.'
        )
    if until.last_second < general["late_from"]:
        raise invalid(
            f"{until.local} is no later than everyone's deadline, {general['local']}; give a later time."
        )
    return until
