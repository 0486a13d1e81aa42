"""What each release made still works."""

import asyncio
import functools
import json
import subprocess
import sys
from pathlib import Path

import aiohttp
import asyncpg
import numpy as np
import pytest

from arena_client.boards.folders import scan
from arena_client.limits import Limits
from arena_client.screen.bundle import unpack
from arena_client.screen.upload import screen_path
from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from tests.contracts.answers import as_far_as, ask, count_rows
from tests.contracts.promises import RELEASES, released
from tests.support.arena import arena_without_worker, cli, forked_arena, shorten, variables
from tests.support.data.finals import aliases
from tests.support.data.looks import copying_report
from tests.support.data.played_final import fetch_bundle
from tests.support.kit import UNHURRIED
from tests.support.machine.needs import missing

each_release = pytest.mark.parametrize("release", released(), ids=lambda folder: folder.name)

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

# What release 0.1.0 stored on `gauntlet close`, and for two who signed up: by a listed handle, and by login.
LATER = """
DELETE FROM scheduler.gauntlet_environments;
INSERT INTO audit_log (actor, action, details) VALUES ('operator', 'gauntlet.set', '{"environments": []}');

INSERT INTO registry.accounts (handle, status, staff, github_id, github_login)
VALUES ('squatter', 'pending', false, 1, 'other'), ('real', 'pending', false, 2, 'real-gh');
INSERT INTO audit_log (actor, action, details)
SELECT handle, 'account.add', jsonb_build_object('handle', handle, 'github_id', github_id)
FROM registry.accounts WHERE github_id IS NOT NULL;
INSERT INTO registry.roster VALUES
    ('0004', 3, '', '', '', '', 'squatter', '', 'squatter'),
    ('0005', 4, '', '', '', '', 'real', 'Real-GH', 'real');
"""


def held_in(release):
    return json.loads((release / "backup.json").read_text())


@pytest.fixture(scope="module")
def restore(tmp_path_factory):
    """Each backup is restored once, and each test gets a copy of that home."""

    @functools.cache
    def restored(release):
        home = tmp_path_factory.mktemp("restored")
        result = cli("restore", release / "backup.zip", "--home", home)
        if "This backup needs PostgreSQL" in result.stderr:
            missing(result.stderr)
        assert result.returncode == 0, result.stderr
        return home

    return lambda release, home: subprocess.run(["cp", "-Rp", f"{restored(release)}/.", home], check=True)


@each_release
async def test_its_backup_is_restored_whole_and_the_arena_goes_on(release, restore, tmp_path):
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


async def test_the_gauntlets_grades_are_back_the_ids_stay_put_and_a_squatter_has_no_row(restore, tmp_path):
    home, release = Home(tmp_path / "home"), RELEASES / "0.1.0"
    restore(release, home.path)
    with home.occupied() as run_dir:
        postgres = Postgres(home.database, run_dir, home.logs)
        async with running(postgres, restart=False), asyncpg.create_pool(postgres.url, min_size=1) as pool:
            await pool.execute(LATER)

    async with arena_without_worker(home.path) as arena:
        answers = json.loads((release / "backup.json").read_text())["answers"]
        assert (
            arena.admin_json("gauntlet", "results")["climbs"] == answers["admin gauntlet results"]["climbs"]
        )

        students = arena.admin_json("roster", "list")["students"]
        handles = [each.get("account", {}).get("handle") for each in students]
        assert handles == ["ada", "bo", None, None, "real"]

        file, left = tmp_path / "canvas.csv", ("--allow-missing=Cy", "--allow-missing=dee")
        arena.admin_json("grades", "export", file, "--format", "canvas", "--raw", *left)
        assert file.read_text(encoding="utf-8-sig").splitlines()[2:5] == [
            "Première Élève,,0001,,,51.58",
            "Second Student,,0002,,,5.67",
            "Absent Student,,0003,,,0",
        ]


@each_release
def test_its_final_still_verifies(release):
    assert_verifies(release / "bundle.zip", held_in(release)["answers"])


def assert_verifies(bundle, answers):
    hashes = ("--commitment", answers["final"]["commitment"], "--games-hash", answers["final"]["games_hash"])
    verdict = json.loads(cli("verify", bundle, *hashes, "--json").stdout)
    assert verdict["verified"]
    assert [(row["handle"], row["points"]) for row in verdict["standings"]] == [
        (row["handle"], row["points"]) for row in answers["leaderboard"]["standings"]
    ]


@each_release
def test_a_zip_of_its_whole_kit_is_still_recognised(release):
    [finding] = screen_path(release / "kit.zip", Limits()).findings
    assert "the kit's own tools" in finding.message


@each_release
def test_its_kits_environments_are_still_read(release, tmp_path):
    unpack((release / "kit.zip").read_bytes(), tmp_path)
    folder = tmp_path / "client" / "environments"
    assert len(scan(folder, with_rules=True)) == len(list(folder.rglob("metadata.json"))) > 0


@pytest.mark.long
@each_release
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
