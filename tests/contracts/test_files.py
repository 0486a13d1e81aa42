"""What each release made still works."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import aiohttp
import numpy as np
import pytest

from arena_client.boards.folders import scan
from arena_client.limits import Limits
from arena_client.screen.bundle import unpack
from arena_client.screen.upload import screen_path
from arena_ops.home import Home
from tests.contracts.answers import as_far_as, ask, count_rows
from tests.contracts.promises import released
from tests.support.arena import arena_without_worker, cli, forked_arena, shorten, variables
from tests.support.data.finals import aliases
from tests.support.data.looks import copying_report
from tests.support.data.played_final import fetch_bundle
from tests.support.kit import UNHURRIED
from tests.support.machine.needs import missing

pytestmark = pytest.mark.parametrize("release", released(), ids=lambda folder: folder.name)

SEARCHER = """
import numpy as np

from arena_client.engine import Position


class Agent:
    def prepare(self, env_info):
        self.weights = np.load("weights.npz")["discs"]

    def act(self, obs, action_mask):
        position = Position.from_obs(obs)
        return max(action_mask.nonzero()[0], key=lambda move: self.weights @ position.play(move).counts())
"""


def held_in(release):
    return json.loads((release / "backup.json").read_text())


def restore(release, home):
    restored = cli("restore", release / "backup.zip", "--home", home)
    if "This backup needs PostgreSQL" in restored.stderr:
        missing(restored.stderr)
    assert restored.returncode == 0, restored.stderr


async def test_its_backup_is_restored_whole_and_the_arena_goes_on(release, tmp_path):
    held = held_in(release)
    restore(release, tmp_path)
    assert as_far_as(held["rows"], await count_rows(Home(tmp_path))) == held["rows"]
    async with arena_without_worker(tmp_path) as arena:
        handles = {alias: handle for handle, alias in (await aliases(arena)).items()}
        staff_token = None
        # Games of a final with no aliases are for staff. They come last, as a new account is logged.
        for question, answer in sorted(
            held["answers"].items(), key=lambda each: each[0].startswith("games/")
        ):
            if question.startswith("games/"):
                staff_token = (await arena.student(staff=True)).token
            asked = await ask(arena, staff_token or held["token"], question, handles)
            assert as_far_as(answer, asked) == answer, question
        (tmp_path / "bundle.zip").write_bytes(await fetch_bundle(arena))
        assert_verifies(tmp_path / "bundle.zip", held["answers"])
        newcomer = await arena.student()
        if release.name == "0.1.0":
            await assert_its_final_has_become_private(arena, newcomer, staff_token, handles)
        assert (await newcomer.get("me"))["handle"] == newcomer.handle
        assert {
            each["role"] for each in arena.admin_json("accounts", "list")["accounts"] if each["staff"]
        } == {"instructor"}
        await assert_its_final_needs_no_looks(arena)
        # Its final must verify with an entrant erased too, even where the record has handles.
        arena.admin_json("accounts", "erase", next(iter(handles.values())), "--yes")
        (tmp_path / "bundle.zip").write_bytes(await fetch_bundle(arena))
        assert_verifies(tmp_path / "bundle.zip", held["answers"])


async def assert_its_final_has_become_private(arena, student, staff_token, handles):
    final = await student.get("final")
    assert {row["handle"] for row in (await student.get("leaderboard"))["standings"]} == set(handles)
    for path in ("final/bundle", f"rounds/{final['round_id']}/games"):
        assert [(await each.get(path)).status for each in (arena.visitor, student)] == [403, 403]
        async with aiohttp.request(
            "GET", f"{arena.url}/api/v1/{path}", headers={"Authorization": f"Bearer {staff_token}"}
        ) as reply:
            assert reply.status == 200
    assert "only staff can download it" in (await arena.visitor.get("/final")).text
    assert (await student.upload()).status == 409


async def assert_its_final_needs_no_looks(arena):
    for step in ("disqualify", "reinstate"):
        arena.admin_json("accounts", step, "ada", "--reason", "a mistake")
    matches = (await copying_report(arena)).matches
    assert matches
    assert not any(match.waiting for match in matches)


def test_its_final_still_verifies(release):
    assert_verifies(release / "bundle.zip", held_in(release)["answers"])


def assert_verifies(bundle, answers):
    hashes = ("--commitment", answers["final"]["commitment"], "--games-hash", answers["final"]["games_hash"])
    verdict = json.loads(cli("verify", bundle, *hashes, "--json").stdout)
    assert verdict["verified"]
    assert [(row["handle"], row["points"]) for row in verdict["standings"]] == [
        (row["handle"], row["points"]) for row in answers["leaderboard"]["standings"]
    ]


def test_a_zip_of_its_whole_kit_is_still_recognised(release):
    [finding] = screen_path(release / "kit.zip", Limits()).findings
    assert "the kit's own tools" in finding.message


def test_its_kits_environments_are_still_read(release, tmp_path):
    unpack((release / "kit.zip").read_bytes(), tmp_path)
    folder = tmp_path / "client" / "environments"
    assert len(scan(folder, with_rules=True)) == len(list(folder.rglob("metadata.json"))) > 0


@pytest.mark.long
async def test_its_kit_uploads_agents_that_run(release, tmp_path):
    unpack((release / "kit.zip").read_bytes(), tmp_path)
    kit = tmp_path / "client"

    clock = {"ARENA_LIMITS__TRIAL_SECONDS": str(UNHURRIED.trial_seconds)}
    async with forked_arena(tmp_path / "home", **clock) as arena:
        await shorten(arena, heats=4)
        student = await arena.student()
        assert (await student.submit((kit / "my_agent.py").read_bytes(), "my_agent.py"))["status"] == "passed"

        (kit / "my_agent.py").write_text(SEARCHER)
        np.savez(kit / "weights.npz", discs=[1, -1])
        # -S leaves out site-packages, so that nothing of today's arena can stand in for the kit's own files.
        command = [sys.executable, "-S", "submit.py", "--url", arena.url, "--run"]
        own = variables(ARENA_TOKEN=student.token, PYTHONPATH=only_numpy(tmp_path / "packages"), no_proxy="*")
        await asyncio.to_thread(subprocess.run, command, cwd=kit, env=own, check=True)
        [run] = (await student.get("runs"))["runs"]
        trials = (await student.result(run["id"]))["score"]["environments"]
        assert [(trial["fault"], trial["illegal_moves"]) for trial in trials] == [(None, 0)] * 4


def only_numpy(folder):
    folder.mkdir()
    for path in Path(np.__file__).parents[1].glob("numpy*"):
        (folder / path.name).symlink_to(path)
    return str(folder)
