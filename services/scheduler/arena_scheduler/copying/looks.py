"""Compares the final's entries automatically, and blocks publishing until staff have reviewed each match."""

import asyncio
import time

import grpc

from arena_client.boards.rule_words import counted
from arena_common.database import OUTAGES, Connection, Pool
from arena_common.logs import log
from arena_common.net.rpc import not_now
from arena_proto.v1 import copying_pb2 as pb
from arena_scheduler.copying.report import compared_entries, entrants_of, read_matches, sql
from arena_scheduler.copying.thrown_games import read_unusual_pairs
from arena_scheduler.peers import Peers

ASKING_SECONDS = 5
# Wait briefly for a comparison that is about to finish, rather than refuse to publish.
PATIENCE_SECONDS, POLL_SECONDS = 10, 0.2
MAX_NAMED = 20
LIST_COMMAND = "`arena admin final matches`"


async def keep_entries_compared(pool: Pool, peers: Peers) -> None:
    """Polls the database, so that it picks up changed entries and survives restarts."""
    while True:
        try:
            final = await sql.final(pool)
            if final and not final["published_at"]:
                await peers.similarity.StartComparison(await compared_entries(pool))
        except (*OUTAGES, grpc.aio.AioRpcError) as error:
            log.warning("outage", error=repr(error))
        await asyncio.sleep(ASKING_SECONDS)


async def refuse_while_matches_wait(
    database: Pool | Connection, peers: Peers, *, reinstating: str | None = None
) -> None:
    """Call before publishing, or before `reinstating` a handle, which restores a published grade."""
    final = await sql.final(database)
    if final is None or not final["needs_looks"]:
        return
    handles = {row["handle"].lower() async for row in sql.entries(database)}
    if reinstating and not (final["published_at"] and reinstating.lower() in handles):
        return
    await _wait_for_comparison(peers, await compared_entries(database))
    report = await read_matches(database, peers, final)
    if not report.progress.finished:
        raise not_now(
            f"{_unfinished(report.progress)} Try again when {LIST_COMMAND} shows that it has finished."
        )

    def waits(match: pb.CodeMatch) -> bool:
        if reinstating is None:
            return match.waiting
        is_theirs = any(side.name.lower() == reinstating.lower() for side in entrants_of(match))
        return is_theirs and not match.HasField("look")

    if waiting := [match for match in (*report.matches, *report.uncompared) if waits(match)]:
        more = f"; and {len(waiting) - MAX_NAMED:,} more" if waiting[MAX_NAMED:] else ""
        raise not_now(
            f"Nobody has looked at these possible copies: "
            f"{'; '.join(map(_named, waiting[:MAX_NAMED]))}{more}. "
            f"See them at /staff/copying or with {LIST_COMMAND}, "
            "and then run `arena admin final mark-looked SIDE...`."
        )


async def copying_summary(database: Pool | Connection, peers: Peers) -> list[str]:
    """Up to four short lines, for staff only. There are none before the final, or if nothing is amiss."""
    final = await sql.final(database)
    if final is None:
        return []
    report = await read_matches(database, peers, final)
    lines = [_unfinished(report.progress)] if final["needs_looks"] and not report.progress.finished else []
    counts = {
        "Matches that wait for a look": sum(match.waiting for match in report.matches),
        "Entries not compared in full that wait for a look": sum(each.waiting for each in report.uncompared),
        "Pairs with unusual results": len(await read_unusual_pairs(database, final)),
    }
    return lines + [f"{what}: {count:,}. See {LIST_COMMAND}." for what, count in counts.items() if count]


async def _wait_for_comparison(peers: Peers, entries: pb.ComparedEntries) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if (await peers.similarity.StartComparison(entries)).finished:
            return
        await asyncio.sleep(POLL_SECONDS)


def _unfinished(progress: pb.ComparisonProgress) -> str:
    return (
        "The comparison of the final's entries is still running: "
        f"it has tokenised {progress.tokenised} of {counted(progress.entries, 'upload')}."
    )


def _named(match: pb.CodeMatch) -> str:
    names = [f"{side.submission_id} ({side.name})" for side in entrants_of(match)]
    if match.HasField("problem"):
        return f"{names[0]}, which was not compared in full"
    return f"{names[0]} and {names[1] if names[1:] else match.second.name}"
