"""Refuses changes that the final's start or publication rules out."""

from datetime import UTC, datetime

from arena_common.database import Connection, Pool, load_queries
from arena_common.net.rpc import not_now
from arena_registry.settings.deadlines import Deadline

sql = load_queries(__file__, "terms.sql")


async def refuse_once_published(database: Pool | Connection) -> None:
    if (stage := await sql.final_stage(database)) and stage["published"]:
        raise not_now("The final is published, so no further upload can count.")


async def refuse_to_reopen_uploads(database: Pool | Connection, deadline: Deadline) -> None:
    stage = await sql.final_stage(database)
    if stage and stage["uploads_ended_at"] and deadline.last_second > datetime.now(UTC):
        raise not_now(
            "The final has started, so a new deadline would not reopen uploads. Give a student more time "
            "with `arena admin settings extend`, and then run `arena admin final admit` or `replace`."
        )
