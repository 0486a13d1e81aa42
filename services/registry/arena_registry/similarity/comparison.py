"""Compares the final's entries in the background. A failed step is reported to staff as a problem."""

import asyncio
import hashlib
import importlib.metadata
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from arena_client.stamp import RELEASE
from arena_common.database import OUTAGES, Connection, Pool, load_queries, transaction
from arena_common.jobs import MAX_ERRORS
from arena_common.logs import log
from arena_grading.similarity import REFERENCES_FILE
from arena_proto.v1.copying_pb2 import ComparisonProgress
from arena_registry.similarity.steps import COMPARE, TOKENISE, Step, StepFailed, run_step

# Over all skeletons, to bound the comparison's time and memory. A typical agent has about 10,000.
MAX_TOTAL_LENGTH = 30_000_000

Inputs = AsyncIterator[tuple[object, bytes]]

sql = load_queries(__file__)


class Comparer:
    """Requests are not stored, since the scheduler repeats them until the final is published."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._wanted: list[int] = []
        self._asked = asyncio.Event()
        versions = f"{RELEASE} {importlib.metadata.version('pygments')}"
        self._method = hashlib.sha256(versions.encode() + REFERENCES_FILE.read_bytes()).hexdigest()

    async def start(self, database: Pool | Connection, submission_ids: Iterable[int]) -> ComparisonProgress:
        ids = sorted(set(submission_ids))
        if await sql.is_finished(database, method=self._method, ids=ids):
            return ComparisonProgress(finished=True, entries=len(ids), tokenised=len(ids))
        self._wanted = ids
        self._asked.set()
        tokenised = [row async for row in sql.tokenised(database, method=self._method, ids=ids)]
        return ComparisonProgress(entries=len(ids), tokenised=len(tokenised))

    async def keep_comparing(self) -> None:
        while True:
            await self._asked.wait()
            self._asked.clear()
            try:
                await self._compare(self._wanted)
            except OUTAGES as error:
                log.warning("outage", error=repr(error))
            except Exception:  # sign-ins and uploads must go on
                log.exception("comparison_failed")

    async def _compare(self, ids: list[int]) -> None:
        if await sql.is_finished(self._pool, method=self._method, ids=ids):
            return
        done = {row["submission_id"] async for row in sql.tokenised(self._pool, method=self._method, ids=ids)}
        for submission_id in ids:
            if submission_id not in done:
                result = await self._tokenise(str(submission_id))
                await sql.save_skeleton(self._pool, id=submission_id, method=self._method, **result)
        for name, _ in [
            row async for row in sql.earlier(self._pool, method=self._method) if row["length"] is None
        ]:
            await sql.save_earlier(
                self._pool, name=name, method=self._method, skeleton=(await self._tokenise(name))["skeleton"]
            )
        matches, problems = await self._find_matches(ids)
        async with transaction(self._pool) as connection:
            await sql.replace_comparison(connection, method=self._method, ids=ids)
            await sql.add_matches(connection, matches)
            await sql.add_problems(
                connection,
                [{"submission_id": each, "problem": " ".join(said)} for each, said in problems.items()],
            )
        log.info("entries_compared", entries=len(ids), matches=len(matches), uncompared=len(problems))

    async def _tokenise(self, side: str) -> dict[str, Any]:
        try:
            [result] = await _with_retries(TOKENISE, lambda: bundles(self._pool, [side]))
        except StepFailed as failure:
            result = {"skeleton": "", "problem": f"It could not be tokenised: {failure}."}
        return result

    async def _find_matches(self, ids: list[int]) -> tuple[list[dict[str, Any]], dict[int, list[str]]]:
        """The matches, and by entry the reasons why some may be missing."""
        rows = [row async for row in sql.tokenised(self._pool, method=self._method, ids=ids)]
        earlier = [row async for row in sql.earlier(self._pool, method=self._method)]
        longest = longest_that_fits([row["length"] for row in (*rows, *earlier)], MAX_TOTAL_LENGTH)

        async def skeletons() -> Inputs:
            for each in ids:
                yield each, (await sql.skeleton(self._pool, id=each, length=longest)).encode()
            for name, _ in earlier:
                yield name, (await sql.earlier_skeleton(self._pool, name=name, length=longest)).encode()

        try:
            outputs = await _with_retries(COMPARE, skeletons)
        except StepFailed as failure:
            outputs = [{"problem": f"The comparison of all pairs failed: {failure}."}]
        of_all = [output["problem"] for output in outputs if "problem" in output]
        problems = defaultdict(list, {each: list(of_all) for each in ids if of_all})
        for row in rows:
            if row["problem"]:
                problems[row["submission_id"]].append(row["problem"])
            if row["length"] > longest:
                problems[row["submission_id"]].append(
                    f"It is so long that only {longest * 100 // row['length']}% of it was compared."
                )
        return [output for output in outputs if "problem" not in output], problems


def longest_that_fits(lengths: list[int], total: int) -> int:
    """The length to truncate to, so that the sum fits in `total` and only the longest are cut."""
    for index, length in enumerate(sorted(lengths)):
        if length > (even_share := total // (len(lengths) - index)):
            return even_share
        total -= length
    return max(lengths, default=0)


async def bundles(pool: Pool, sides: Iterable[str]) -> Inputs:
    """A side is a submission's id, or the name of an earlier entry or a reference agent (no bundle)."""
    for side in sides:
        found = sql.bundle(pool, id=int(side)) if side.isdigit() else sql.earlier_bundle(pool, name=side)
        yield side, await found or b""


async def _with_retries(step: Step, inputs: Callable[[], Inputs]) -> list[dict[str, Any]]:
    for _ in range(MAX_ERRORS - 1):
        try:
            return await run_step(step, inputs())
        except StepFailed as failure:
            if failure.too_costly:
                raise
    return await run_step(step, inputs())
