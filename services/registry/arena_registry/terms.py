"""The terms of the competition: the configuration's values, under whatever staff have set since."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from google.protobuf.empty_pb2 import Empty
from pydantic import TypeAdapter

from arena_client.limits import Limits
from arena_common.database import Connection, Pool, audit, load_queries, transaction
from arena_common.rpc import Code, Context, Refusal, callers
from arena_common.settings import Settings
from arena_proto.v1 import competition_pb2 as pb
from arena_proto.v1 import competition_pb2_grpc
from arena_registry.accounts import staff_handle

LONGEST_ANNOUNCEMENT = 1000
MOST_RUNS = 10_000

sql = load_queries(Path(__file__).with_suffix(".sql"))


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
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MOST_RUNS):
        raise ValueError(f"runs_per_week must be a whole number from 0 to {MOST_RUNS}, not {text!r}.")
    return int(text)


def _limit(name: str) -> Callable[[str], Any]:
    return lambda text: getattr(Limits().changed({name: text}), name)


READERS: dict[str, Callable[[str], Any]] = {
    "announcement": _announcement,
    "closed": _closed,
    "runs_per_week": _runs_per_week,
    **{name: _limit(name) for name in Limits().as_dict()},
}


class Competition(competition_pb2_grpc.CompetitionServicer):
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self._pool = pool
        self._limits = Limits().changed(settings.limits).as_dict()
        self._runs_per_week = settings.runs_per_week

    async def terms(self, database: Pool | Connection) -> pb.Terms:
        changed = {row["name"]: row["value"] async for row in sql.changed_terms(database)}
        limits = {name: changed.get(name, value) for name, value in self._limits.items()}
        others = {name: value for name, value in changed.items() if name not in limits}
        return pb.Terms(
            **{"runs_per_week": self._runs_per_week, "sae_weight": 0.5, **others},
            limits=limits,
            changed=changed,
        )

    @callers("gateway", "scheduler", "admin")
    async def GetTerms(self, request: Empty, context: Context) -> pb.Terms:
        return await self.terms(self._pool)

    @callers("admin")
    async def ChangeTerms(self, request: pb.ChangeTermsRequest, context: Context) -> pb.Terms:
        for name in (*request.values, *request.reset):
            if name not in READERS:
                close = difflib.get_close_matches(name.lower(), READERS, n=1)
                fix = f"did you mean {close[0]}?" if close else "`arena admin settings show` lists them."
                raise Refusal(Code.INVALID_ARGUMENT, f"There is no setting called {name!r}; {fix}")
        try:
            values = {name: READERS[name](text) for name, text in request.values.items()}
        except ValueError as error:
            raise Refusal(Code.INVALID_ARGUMENT, str(error)) from error
        async with transaction(self._pool) as connection:
            actor = await staff_handle(connection, request.actor)
            for name in request.reset:
                await sql.reset_term(connection, name=name)
            for name, value in values.items():
                await sql.set_term(connection, name=name, value=value)
            await audit(connection, actor, "settings.change", values=values, reset=list(request.reset))
            return await self.terms(connection)
