"""The rosters and the closed gauntlets that release 0.1.0 left behind."""

import json

import asyncpg

from arena_ops.children import running
from arena_ops.home import Home
from arena_ops.postgres import Postgres
from tests.contracts.promises import RELEASES
from tests.support.arena import arena_without_worker, cli
from tests.support.machine.needs import missing

# What it stored on `gauntlet close`, and for two who signed up: by a listed handle, and by a listed login.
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


async def test_the_gauntlets_grades_are_back_the_ids_stay_put_and_a_squatter_has_no_row(tmp_path):
    home, release = Home(tmp_path / "home"), RELEASES / "0.1.0"
    restored = cli("restore", release / "backup.zip", "--home", home.path)
    if "This backup needs PostgreSQL" in restored.stderr:
        missing(restored.stderr)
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
