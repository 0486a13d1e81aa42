"""A real `arena up` whose run folder holds only a few of its entrants at once."""

import os
import shutil
from contextlib import asynccontextmanager

import pytest

from arena_client.limits import MIB
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from tests.support.agents import FIRST
from tests.support.arena import arena_up, shorten
from tests.support.data import stored
from tests.support.data.uploads import zipped
from tests.support.machine.disks import small_disk

pytestmark = pytest.mark.long

UNPACKED_MIB = 8


@asynccontextmanager
async def arena_with_room_for(entrants, home):
    with small_disk(400) as disk:
        async with arena_up(home, TMPDIR=str(disk)) as arena:
            with (disk / "ballast").open("wb") as ballast:
                room = int((entrants + 0.5) * UNPACKED_MIB * MIB)
                os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - room)
            yield arena


async def league_of(arena, entrants):
    await shorten(arena, heats=2)
    upload = zipped({"agent.py": FIRST, "table.txt": b"0" * UNPACKED_MIB * MIB})
    for _ in range(entrants):
        assert (await (await arena.student()).submit(upload, "agent.zip"))["status"] == "passed"
    return (await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))).id


async def test_a_round_finishes_where_two_entrants_fit(tmp_path):
    async with arena_with_room_for(2, tmp_path) as arena:
        league = await league_of(arena, entrants=3)
        standings = arena.admin_json("rounds", "follow", league)["standings"]
        assert [row["faults"] for row in standings] == [{}] * 3
        assert sum(game.checkpoint is None for game in await stored.games(arena, league)) == 2 * 6


@pytest.mark.extra
async def test_a_round_halts_where_only_one_fits_and_says_why(tmp_path):
    async with arena_with_room_for(1, tmp_path) as arena:
        league = await league_of(arena, entrants=2)
        assert "halted" in arena.admin("rounds", "follow", league).stderr
        assert f"needs {UNPACKED_MIB}.0 MiB there" in arena.admin("rounds", "show", league).stdout
