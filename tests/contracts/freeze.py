"""`python -m tests.contracts.freeze` records this release: its promises, and files that it made."""

import asyncio
import json
import shutil
import tempfile
from pathlib import Path

from arena_client.stamp import RELEASE
from arena_common.logs import configure_logging
from arena_gateway.kit import build_kit
from tests.contracts import term
from tests.contracts.answers import ask, count_rows
from tests.contracts.promises import RELEASES, SURFACES, lines_of
from tests.support.arena import arena_up, arena_without_worker, cli
from tests.support.data.played_final import fetch_bundle
from tests.support.kit import LADDER, UNHURRIED


async def write_files(folder, scratch):
    async with arena_up(scratch / "home") as arena:
        student = await arena.student("dee")
        questions = await term.play_with_a_worker(arena, student, scratch)
    async with arena_without_worker(scratch / "home") as arena:
        student.url = arena.url
        questions += await term.finish_without_one(arena, student, scratch)
        answers = {question: await ask(arena, student.token, question) for question in questions}
        (folder / "bundle.zip").write_bytes(await fetch_bundle(arena))
        _run("backup", folder / "backup.zip", "--home", arena.home.path)
    settings = answers["admin settings show"]  # of the limits, only those that staff set are stored
    settings["limits"] = {name: value for name, value in settings["limits"].items() if name in term.SETTINGS}
    held = {"token": student.token, "rows": await count_rows(arena.home), "answers": answers}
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
