"""A planted K and an agent that shouts a marker. Neither may reach a student, nor the K anything but envd."""

import asyncio
import json
import re

import aiohttp
import pytest

from arena_gateway.display.manual import sources
from tests.support.agents import AFTER_SMOKE_TEST, LAST, agent
from tests.support.arena import arena_up, shorten
from tests.support.data import stored
from tests.support.data.finals import aliases
from tests.support.data.looks import look_at_matches
from tests.support.machine.sandboxes import final_flags
from tests.support.site.sweep import as_text, read_everything
from tests.support.site.web import Surfer

pytestmark = pytest.mark.long

K = 0.713579
K_AS_WRITTEN = re.compile(r"0\.713579|71\.3579|\b713579\b")
MARKER = "CANARY" * 2  # which the agent's source doesn't spell out
SHOUTER = agent(observe=AFTER_SMOKE_TEST + "print('CANARY' * 2, flush=True); raise ValueError('CANARY' * 2)")


def plant_the_final(home):
    environments = [{"id": f"final-{side:02}", "board": ["." * side] * 5, "k": K} for side in (6, 7)]
    content = {"format": 1, "salt": "00", "mover_key": "11" * 16, "environments": environments}
    (home / "secret").mkdir(exist_ok=True)
    (home / "secret" / "final.json").write_text(json.dumps(content))


async def all_that_they_can_see(arena, student, surfer):
    """Every page, reply and download, with every id that there is, for the student and for a visitor."""
    rounds = await stored.rounds(arena)
    games = [[game.id for game in await stored.games(arena, each)] for each in rounds]
    ids = {*range(1, max(rounds) + 1), *(min(each) for each in games if each)}
    return await read_everything(student, surfer, ids, docs=sources())


async def all_that_the_arena_keeps(arena):
    kept = {path.name: path.read_text() for path in arena.home.logs.iterdir()}
    addresses = re.findall(r"http://127\.0\.0\.1:\d+/metrics", " ".join(kept.values()))
    assert len(addresses) == 6
    for address in addresses:
        async with aiohttp.request("GET", address) as reply:
            kept[address] = await reply.text()
    columns = await arena.sql(
        "SELECT table_schema || '.' || table_name, column_name, data_type FROM information_schema.columns "
        "WHERE table_schema IN ('public', 'registry', 'scheduler')"
    )
    for table, column, kind in columns:
        values = [
            value for (value,) in await arena.sql(f'SELECT "{column}" FROM {table}') if value is not None
        ]
        kept[table, column] = " ".join(map(as_text if kind == "bytea" else str, values))
    return kept


def places(texts, pattern):
    return [place for place, text in texts.items() if re.search(pattern, text)]


async def test_neither_the_k_nor_an_agents_words_get_out(tmp_path):
    async with arena_up(tmp_path, ARENA_LOG_LEVEL="debug") as arena:

        async def staff(*arguments):
            return await asyncio.to_thread(arena.admin_json, *arguments)

        async def check():
            seen = await all_that_they_can_see(arena, loud, surfer)
            assert places(seen, MARKER) == []
            return seen, await all_that_the_arena_keeps(arena)

        await shorten(arena)
        plant_the_final(tmp_path)
        loud, quiet, other = [await arena.student() for _ in range(3)]
        surfer = await Surfer.signed_in(loud)
        uploads = [await loud.submit(SHOUTER), await quiet.submit(LAST), await other.submit()]
        run = await loud.result(await loud.start_run(uploads[0]))
        assert {trial["fault"] for trial in run["score"]["environments"]} == {"crash"}

        await staff("final", "draw")
        final = await staff("final", "start", "--yes", "--follow", *final_flags())
        assert MARKER in json.dumps(await staff("rounds", "stderr", final["id"], loud.handle))
        await staff("submissions", "mark-read", *(upload["id"] for upload in uploads))
        await look_at_matches(arena)
        alias = (await aliases(arena))[quiet.handle]
        for step in (("final", "show"), ("final", "publish", "--yes"), ("settings", "set", "closed=yes")):
            await staff(*step)
            seen, kept = await check()
            assert places(seen, K_AS_WRITTEN) == places(kept, K_AS_WRITTEN) == []
            assert places(seen, "final-06") == []
            assert bool(places(seen, alias)) == (step != ("final", "show"))
            assert places(seen, rf"{quiet.handle}\b") == []

        await staff("final", "reveal", "--yes")
        seen, kept = await check()
        # The same search does find the K once it is out, and the marker where staff keep it.
        assert {("visitor", "/envs"), ("visitor", "/final/bundle.zip")} <= set(places(seen, K_AS_WRITTEN))
        assert ("scheduler.environments", "definition") in places(kept, K_AS_WRITTEN)
        assert {place[0] for place in places(kept, MARKER)} == {"scheduler.agent_output"}
