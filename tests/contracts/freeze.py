"""`python -m tests.contracts.freeze` records this release: its promises, and files that it made."""

import asyncio
import json
import shutil
import tempfile
from pathlib import Path

from arena_client.bundle import pack
from arena_client.stamp import RELEASE
from arena_common.logs import configure_logging
from arena_gateway.kit import build_kit
from tests.contracts.answers import ask, count_rows
from tests.contracts.promises import RELEASES, SURFACES, lines_of
from tests.support.agents import WARNED
from tests.support.arena import arena_without_worker, cli
from tests.support.kit import LADDER, UNHURRIED
from tests.support.played_final import fetch_bundle, publish_played_final
from tests.support.results import finish_run, play_league

ROSTER = "Student ID,Name,Handle\n0001,Première Élève,ada\n0002,Second Student,bo\n0003,Absent Student,\n"


async def hold_a_term(arena, scratch):
    """Returns a student's token, and the questions whose answers don't depend on today's date."""
    student, first = await arena.entrant("dee")
    run = await student.start_run(first)
    await finish_run(arena, run, faults={1: "crash"})
    warned = await student.upload(pack({"agent.py": WARNED.encode(), "weights.csv": b"1,2\n"}), "second.zip")
    await arena.report_smoke_test(warned["id"])
    await arena.entrant("eve")
    league = await play_league(arena, {"dee": 0.8}, faults={("eve", 2): "out_of_memory"})
    arena.admin_json("accounts", "disqualify", "eve", "--reason", "copied")
    arena.admin_json("submissions", "mark-read", first["id"])
    arena.admin_json("settings", "set", "runs_per_week=5")
    mystery = await arena.visitor.post("mysteries")
    arena.admin_json("accounts", "suspend", "dee", "--reason", "away")
    await publish_played_final(arena)
    arena.admin_json("accounts", "approve", "dee")
    (scratch / "class.csv").write_text(ROSTER)
    arena.admin_json("roster", "import", scratch / "class.csv")
    arena.admin_json("final", "reveal", "--yes")
    [(game,)] = await arena.sql("SELECT max(id) FROM scheduler.games")
    return student.token, [
        *("me", "submissions", f"submissions/{warned['id']}", f"rounds/{run}", "envs", "final"),
        *("leaderboard", f"leaderboard?round={league}", "leaderboard/head-to-head", f"games/{game}"),
        *(f"mysteries/{mystery['secret']}", "admin accounts list", "admin roster list"),
        *("admin settings show", f"admin submissions read {warned['id']}"),
    ]


async def write_files(folder, scratch):
    async with arena_without_worker(scratch / "home") as arena:
        token, questions = await hold_a_term(arena, scratch)
        answers = {question: await ask(arena, token, question) for question in questions}
        (folder / "bundle.zip").write_bytes(await fetch_bundle(arena))
        _run("backup", folder / "backup.zip", "--home", arena.home.path)
        held = {"token": token, "rows": await count_rows(arena), "answers": answers}
    (folder / "backup.json").write_text(json.dumps(held, separators=(",", ":")) + "\n")
    (folder / "backup.zip").chmod(0o644)
    (folder / "kit.zip").write_bytes(build_kit("http://127.0.0.1:1", UNHURRIED, LADDER).zip)


def _run(*arguments):
    result = cli(*arguments)
    assert result.returncode == 0, result.stderr


def main():
    configure_logging("freeze", "error")
    folder = RELEASES / RELEASE
    if folder.exists():
        raise SystemExit(f"{RELEASE} is frozen already; raise RELEASE in kit/arena_client/stamp.py first.")
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        for surface in SURFACES:
            (draft / f"{surface}.txt").write_text("\n".join(lines_of(surface)) + "\n")
        asyncio.run(write_files(draft, Path(scratch)))
        shutil.copytree(draft, folder)
    print(f"Wrote {folder}; commit it.")


if __name__ == "__main__":
    main()
