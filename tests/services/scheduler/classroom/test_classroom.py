import pytest

from tests.support.arena import shorten
from tests.support.data import crowd
from tests.support.data.finals import passed_upload
from tests.support.data.results import play_league
from tests.support.site.queries import count_queries, quiet_arena
from tests.support.site.web import Surfer


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    async with quiet_arena(tmp_path_factory.mktemp("classroom")) as arena:
        await shorten(arena, heats=2)
        arena.teacher = await arena.student(staff=True)
        arena.console = await Surfer.signed_in(arena.teacher)
        (arena.zoe, arena.upload), _ = await arena.entrant("zoe"), await arena.entrant("guest")
        await arena.student("waiting", approved=False)
        await import_roster(arena, [])
        yield arena


async def import_roster(arena, handles):
    rows = [
        {"student_id": "01", "name": "Zoë <Ant>", "section": "A", "handle": "zoe"},
        {"student_id": "02", "name": "Bee", "section": "B"},
    ]
    rows += [{"student_id": handle, "handle": handle} for handle in handles]
    assert (
        await arena.teacher.post("staff/roster", json={"rows": [{"student": row} for row in rows]})
    ).status == 200


async def listed(arena, query):
    rows = (await arena.teacher.get(f"staff/class?{query}"))["rows"]
    return [row["student"]["student_id"] or row["student"]["account"]["handle"] for row in rows]


async def test_the_table_is_searched_and_filtered(arena):
    for query, expected in {
        "": ["01", "02", "guest", "waiting"],
        "search=ant,+ZOE": ["01"],
        "section=b": ["02"],
        "only=no-account": ["02"],
        "only=off-roster&search=gue": ["guest"],
        "only=not-approved": ["waiting"],
        "only=no-upload&per_page=1&page=2": ["waiting"],
    }.items():
        assert await listed(arena, query) == expected, query
    assert "Zoë &lt;Ant&gt;" in (await arena.console.get("/staff/class")).text
    assert "Zoë <Ant>" in arena.admin("class", "list", "--only", "unread").stdout


async def test_the_overview_says_what_needs_a_person(arena):
    said = arena.admin("class", "overview").stdout
    assert all(
        each in said for each in ("1 new account", "Link 1 account", "Set the deadline", "Students: 2.")
    )
    assert "Import the roster" not in said


async def test_an_upload_that_faulted_looks_so_to_its_student_once_the_round_is_public(arena):
    page, faults = await Surfer.signed_in(arena.zoe), {("zoe", heat): "crash" for heat in range(2)}
    round_id = await play_league(arena, faults=faults, publish=False)

    async def warned():
        paths = ("/", "/submissions", f"/submissions/{arena.upload['id']}")
        return ["2 of 2 environments" in (await page.get(path)).text for path in paths]

    assert (await listed(arena, "only=faults"), await warned()) == (["01"], [False] * 3)
    assert f"Publish round {round_id}" in (await arena.console.get("/staff")).text
    await arena.console.post(f"/staff/rounds/{round_id}/publish")
    assert await warned() == [True] * 3
    await passed_upload(arena, arena.zoe)
    assert (await listed(arena, "only=faults"), await warned()) == ([], [False, False, True])


async def test_saving_the_settings_page_undoes_nobody_elses_change(arena):
    arena.admin_json("settings", "set", "runs_per_week=9", "late_days=4")
    fields = {
        "was.runs_per_week": "3",
        "runs_per_week": "3",
        "was.late_days": "4",
        "late_days": "",
        "was.course_name": "",
        "course_name": "AI",
    }
    assert (await arena.console.post("/staff/settings", **fields)).status == 303
    terms = await arena.visitor.get("competition")
    assert (terms["runs_per_week"], terms["late_days"], terms["course_name"]) == (9, 0, "AI")


async def test_a_class_of_a_thousand_takes_no_more_queries_than_one_of_ten(arena):
    counts, handles = [], [f"s{number}" for number in range(998)]
    for added in (handles[:8], handles[8:]):
        await crowd.add_accounts(arena, added)
        await crowd.add_uploads(arena, added)
        await import_roster(arena, handles[: handles.index(added[-1]) + 1])
        paths = ["/staff", "/staff/class?per_page=1000", "/staff/class/zoe", "/api/v1/staff/class"]
        counts.append(await count_queries(arena, arena.teacher, arena.console, {}, paths))
    assert (counts[0] == counts[1], len(counts[0])) == (True, 4)
    assert (await arena.console.get("/staff/class?per_page=1000")).text.count('<th scope="row"') == 1000
