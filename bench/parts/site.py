"""The site with 1,000 accounts, 10,000 submissions and a round of 300 entrants stored."""

import asyncio
import math
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import aiohttp
import psutil

import arena_gateway
from arena_cli.output import say
from arena_proto.v1.final_pb2 import DisqualifyRequest
from arena_proto.v1.registry_pb2 import AccountRequest
from bench.figures import Figure
from bench.memory import peak_memory
from tests.support.arena import Caller
from tests.support.site.growth import GrowingArena
from tests.support.site.queries import quiet_arena
from tests.support.site.web import Surfer

READERS, REQUESTS_EACH, TURNS = 50, 40, 5

Cookies = Mapping[str, str]


async def p99(url: str, readers: Sequence[Cookies]) -> float:
    """In milliseconds. Each reader has a connection, and asks again as soon as it has its answer."""
    waits = []

    async def read(cookies: Cookies) -> None:
        async with aiohttp.ClientSession(cookies=cookies, raise_for_status=True) as session:
            for _ in range(REQUESTS_EACH):
                started = time.perf_counter()
                await (await session.get(url)).read()
                waits.append(1000 * (time.perf_counter() - started))

    await asyncio.gather(*map(read, readers))
    return statistics.quantiles(waits, n=100)[98]


async def session_of(arena: Any, handle: str) -> Cookies:
    link = await arena.staff.accounts.IssueSignInLink(AccountRequest(actor=arena.staff.actor, handle=handle))
    cookies: Cookies = (await Surfer.signed_in(Caller(arena.url, sign_in_url=link.sign_in_url))).cookies
    return cookies


async def beside_a_static_page(arena: Any, who: str, readers: Sequence[Cookies]) -> Figure:
    """The static page is the leaderboard itself, saved in the gateway's folder of static files."""
    folder = Path(arena_gateway.__file__).with_name("static")
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".html", encoding="utf-8") as file:
        file.write((await arena.visitor.get("/leaderboard")).text)
        file.flush()
        urls = f"{arena.url}/leaderboard", f"{arena.url}/static/{Path(file.name).name}"
        live, static = zip(*[[await p99(url, readers) for url in urls] for _ in range(TURNS)], strict=True)
    return Figure.cost(
        f"The leaderboard's p99, {READERS} {who}; a static page", "ms", live, static, at_most=5
    )


async def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as home:
        async with quiet_arena(Path(home)) as arena:
            growing = await GrowingArena(arena).begin()
            before = await growing.queries()
            await growing.grow("student", accounts=1000, entrants=297, uploads_each=10, runs=10)
            after = await growing.queries()
            grown = [path for path in before if after.get(path, math.inf) > before[path]]
            say(f"{len(before)} views of pages and routes; more queries in: {', '.join(grown) or 'none'}.")

            started = time.perf_counter()
            await arena.staff.final.Disqualify(
                DisqualifyRequest(
                    actor=arena.staff.actor, handle="student-0296", reason="timing", publicly=True
                ),
                timeout=600,
            )
            recomputing = time.perf_counter() - started
            sessions = [await session_of(arena, f"student-{number:04}") for number in range(READERS)]
            return [
                Figure("Pages and routes whose query count grew", "", len(grown), at_most=0),
                Figure("The most queries for any page or route", "", max(after.values())),
                await beside_a_static_page(arena, "visitors", [{}] * READERS),
                await beside_a_static_page(arena, "signed-in students", sessions),
                Figure("Working out the standings of 2.5 million games again", "s", recomputing),
                *peak_memory(psutil.Process(), "after all that"),
            ]
