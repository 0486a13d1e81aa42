"""The competition's terms: the configured defaults, overridden by whatever staff have set since."""

import difflib
from collections.abc import Callable
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from typing import Any

from google.protobuf.empty_pb2 import Empty
from pydantic import TypeAdapter

from arena_client.limits import Limits
from arena_common.database import Connection, Pool, audit, load_queries, transaction
from arena_common.errors import reraising
from arena_common.net.roles import ASSISTANT, INSTRUCTOR, callers, for_staff
from arena_common.net.rpc import Context, invalid, not_now
from arena_common.settings import Settings
from arena_grading.scoring.scales import (
    DEFAULT_LETTERS,
    DEFAULT_SAE_WEIGHT,
    read_letters,
    read_sae_weight,
    read_score,
)
from arena_proto.v1 import competition_pb2 as pb
from arena_proto.v1 import competition_pb2_grpc
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_registry.accounts.lookup import find_account
from arena_registry.settings import extensions
from arena_registry.settings.deadlines import Deadline, read_deadline
from arena_registry.settings.extensions import refusing_to_make_late
from arena_registry.settings.final_stage import refuse_to_reopen_uploads

LONGEST_ANNOUNCEMENT = 1000
LONGEST_COURSE_NAME = 60
MAX_RUNS, MAX_LATE_DAYS = 10_000, 60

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


def _course_name(text: str) -> str:
    name = " ".join(text.split())
    if len(name) > LONGEST_COURSE_NAME or not name.isprintable():
        raise ValueError(f"course_name must be at most {LONGEST_COURSE_NAME} printable characters.")
    return name


def _count(name: str, maximum: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and len(text) < 10 and int(text) <= maximum):
            raise ValueError(f"{name} must be a whole number from 0 to {maximum}, not {text!r}.")
        return int(text)

    return read


def _limit(name: str) -> Callable[[str], Any]:
    return lambda text: getattr(Limits().changed({name: text}), name)


READERS: dict[str, Callable[[str], Any]] = {
    "announcement": _announcement,
    "closed": _closed,
    "course_name": _course_name,
    "late_days": _count("late_days", MAX_LATE_DAYS),
    "late_penalty": lambda text: float(read_score(text, "late_penalty")),
    "deadline": lambda text: read_deadline(text).as_json(),
    "runs_per_week": _count("runs_per_week", MAX_RUNS),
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
        changed, ended_at = await sql.terms(database)
        limits = {name: changed.get(name, value) for name, value in self._limits.items()}
        others = {name: value for name, value in changed.items() if name not in limits}
        if "deadline" in others:
            others["deadline"] = Deadline.from_json(others["deadline"]).message(datetime.now(UTC))
        return pb.Terms(
            **(self._defaults | others), limits=limits, changed=changed, uploads_ended_at=ended_at
        )

    @callers("gateway", "scheduler", "admin")
    async def GetTerms(self, request: Empty, context: Context) -> pb.Terms:
        return await self.terms(self._pool)

    @callers("gateway", "admin", "scheduler", staff=INSTRUCTOR)
    async def ChangeTerms(self, request: pb.ChangeTermsRequest, context: Context) -> pb.Terms:
        for name in (*request.values, *request.reset):
            if name not in READERS:
                close = difflib.get_close_matches(name.lower(), READERS, n=1)
                fix = f"did you mean {close[0]}?" if close else "`arena admin settings show` lists them."
                raise invalid(f"There is no setting called {name!r}; {fix}")
        with reraising(ValueError, invalid):
            values = {name: READERS[name](text) for name, text in request.values.items()}
        moves_deadlines = not {"deadline", "late_days"}.isdisjoint((*values, *request.reset))
        async with transaction(self._pool) as connection, AsyncExitStack() as checks:
            if moves_deadlines:
                await checks.enter_async_context(refusing_to_make_late(connection, override=request.override))
            old = await self.terms(connection)
            if "sae_weight" in (*values, *request.reset) and await sql.final_stage(connection):
                raise not_now(
                    f"sae_weight was fixed at {old.sae_weight:g} when the final started; leave it out."
                )
            if values.get("late_penalty", 0) > old.late_penalty and not request.override:
                await checks.enter_async_context(extensions.refusing_a_higher_penalty(connection))
            if "deadline" in values:
                await refuse_to_reopen_uploads(connection, Deadline.from_json(values["deadline"]))
            for name in request.reset:
                await sql.reset_term(connection, name=name)
            for name, value in values.items():
                await sql.set_term(connection, name=name, value=value)
            await audit(
                connection, request.actor, "settings.change", values=values, reset=list(request.reset)
            )
            return await self.terms(connection)

    @for_staff(ASSISTANT)
    async def ExtendDeadline(self, request: pb.ExtendDeadlineRequest, context: Context) -> pb.OwnDeadline:
        async with transaction(self._pool) as connection:
            handle = (await find_account(connection, request.handle))["handle"]
            await extensions.extend(connection, handle, request)
            return await extensions.own_deadline(connection, handle, datetime.now(UTC))

    @for_staff(INSTRUCTOR)
    async def SetSectionDeadline(
        self, request: pb.SectionDeadlineRequest, context: Context
    ) -> pb.ExtensionList:
        async with transaction(self._pool) as connection:
            async with refusing_to_make_late(connection, override=request.override):
                await extensions.set_section_deadline(connection, request)
            return await extensions.read_all(connection)

    @for_staff(ASSISTANT)
    async def ListExtensions(self, request: StaffRequest, context: Context) -> pb.ExtensionList:
        return await extensions.read_all(self._pool)

    @callers("gateway")
    async def GetOwnDeadline(self, request: pb.OwnDeadlineRequest, context: Context) -> pb.OwnDeadline:
        handle = (await find_account(self._pool, request.actor))["handle"]
        return await extensions.own_deadline(self._pool, handle, datetime.now(UTC))
