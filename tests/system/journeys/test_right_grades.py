"""A tired instructor types the shortest commands, with no safety flag, and every grade is still right."""

import asyncio
import csv
import json
from datetime import datetime

import pytest

from tests.support.agents import FIRST, LAST
from tests.support.arena import arena_up, child_named, cli, eventually
from tests.support.data.looks import copying_report
from tests.support.data.played_final import ENVIRONMENTS, draw_small_final
from tests.support.machine.sandboxes import final_flags

pytestmark = pytest.mark.long

CLASS = ("early", "slow", "extended", "ill", "absent")
SLOW_TO_SCREEN = LAST + f"TABLE = [{'1,' * 300_000}]\n"


def roster(extra_title="", extra_cell=""):
    """As Canvas exports it."""
    rows = [f'"Student, {name}",4100{number},007100{number},{name},A' for number, name in enumerate(CLASS)]
    return f"Student,ID,SIS User ID,SIS Login ID,Section{extra_title}\n" + "".join(
        f"{row}{extra_cell}\n" for row in rows
    )


def second_of(upload):
    return f"{datetime.fromisoformat(upload['created_at']):%Y-%m-%d %H:%M:%S} UTC"


async def stop_the_screen(arena):
    registry = child_named(arena, "registry")

    async def screens():
        return [child for child in registry.children() if "screening_child" in child.cmdline()[-1]]

    [screen] = await eventually(screens)
    screen.suspend()
    return screen


async def test_a_term_with_the_shortest_commands(tmp_path):
    def command(*arguments):
        return asyncio.to_thread(cli, "admin", "--home", tmp_path / "home", *arguments)

    async def admin(*arguments):
        result = await command(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    async def refusal(*arguments):
        result = await command(*arguments)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        return result.stderr

    async def deadlines_have_passed():
        terms = await admin("settings", "show")
        return all(each["deadline"]["passed"] for each in (terms, *terms["extensions"]))

    async def upload_by_extension(handle):
        upload = await students[handle].submit(LAST)
        await admin("settings", "extend", handle, "--end")
        return upload

    async with arena_up(tmp_path / "home") as arena:
        students = {handle: await arena.student(handle) for handle in CLASS}
        (tmp_path / "class.csv").write_text(roster())
        await admin("roster", "import", tmp_path / "class.csv", "--handle-column", "SIS Login ID")
        await admin("settings", "set", "deadline=2999-03-14 23:59 UTC")
        await draw_small_final(arena)  # six small boards, to be quick
        due = {handle: await students[handle].submit(FIRST) for handle in ("early", "extended")}
        await (await arena.student("assistant", staff=True)).submit(LAST)
        assert "Everyone may upload through 2999" in await refusal("final", "start", "--yes", *final_flags())

        # An upload arrives in the deadline's last second, and its sender gives up on the screen.
        sending = asyncio.create_task(students["slow"].upload(SLOW_TO_SCREEN))
        screen = await stop_the_screen(arena)
        try:
            [due["slow"]] = (await students["slow"].get("submissions"))["submissions"]
            sending.cancel()
            await admin("settings", "set", f"deadline={second_of(due['slow'])}")
            await eventually(deadlines_have_passed)
            assert (await students["early"].upload()).status == 409
            assert "Still being tested: slow" in await refusal("final", "start", "--yes", *final_flags())
        finally:
            screen.resume()
        assert (await students["slow"].wait(f"submissions/{due['slow']['id']}", "testing"))["active"]

        await admin("settings", "extend", "extended", "2999-03-16 23:59 UTC")
        assert "by an extension: extended" in await refusal("final", "start", "--yes", *final_flags())
        due["extended"] = await upload_by_extension("extended")
        (tmp_path / "class.csv").write_text(roster(",Lab 0: GitHub setup (48211)", ",9.00"))
        await admin("roster", "import", tmp_path / "class.csv")
        await admin("final", "start", "--yes", "--follow", *final_flags())

        await admin("settings", "extend", "ill", "2999-03-16 23:59 UTC")
        due["ill"] = await upload_by_extension("ill")
        await admin("submissions", "mark-read", *(upload["id"] for upload in due.values()))
        assert "not in the final: ill" in await refusal("final", "publish", "--yes")
        assert "not in the final: ill" in await refusal("grades", "export", tmp_path / "grades.csv")
        await admin("final", "admit", "ill", "--reason", "a doctor's note", "--follow")
        await copying_report(arena)
        assert "possible copies" in await refusal("final", "publish", "--yes")
        for group in (await admin("final", "matches"))["groups"]:
            await admin("final", "mark-looked", *group["sides"])
        final = await admin("final", "publish", "--yes")
        await admin("final", "reveal", "--yes")
        await admin("final", "bundle", tmp_path / "bundle.zip")
        await admin("grades", "export", tmp_path / "grades.csv")
        entries = {handle: (await students[handle].get("final/entry")).json for handle in CLASS}

    assert {handle: entry["submission_id"] for handle, entry in entries.items()} == {
        "absent": None,
        **{handle: upload["id"] for handle, upload in due.items()},
    }
    # Each grade is worked out here from the games, as the verifier replays them.
    hashes = ("--commitment", final["commitment"], "--games-hash", final["games_hash"])
    verdict = json.loads(cli("verify", tmp_path / "bundle.zip", *hashes, "--json").stdout)
    replayed = {row["handle"]: row for row in verdict["standings"]}
    assert (verdict["verified"], set(replayed)) == (True, {entries[handle]["alias"] for handle in due})
    with (tmp_path / "grades.csv").open() as file:
        grades = {row["student_id"]: row for row in csv.DictReader(file)}
    assert list(grades) == [f"007100{number}" for number in range(len(CLASS))]
    for handle, grade in zip(CLASS, grades.values(), strict=True):
        row = replayed.get(entries[handle]["alias"])
        score = 50 * (row["sae"] + row["points"] / (2 * len(ENVIRONMENTS) * 3)) if row else 0
        assert (grade["handle"], grade["alias"]) == (handle, entries[handle]["alias"] or "")
        assert (float(grade["score"]), score > 0) == (pytest.approx(score, abs=0.0051), handle in due)
