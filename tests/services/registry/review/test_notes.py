"""Notes, questions, diffs and colouring."""

import html
import re

import pytest

from arena_client.screen.bundle import pack
from arena_gateway.display.colouring import coloured
from arena_registry.review import changes
from tests.support.agents import FIRST, LAST, TEMPLATE
from tests.support.data.finals import mark_read, passed_upload
from tests.support.site.web import Surfer


async def test_a_question_reaches_its_student_and_a_note_does_not(still_arena):
    assistant, other = await still_arena.student(assistant=True), await still_arena.student()
    student, upload = await still_arena.entrant()
    own, staffs = f"submissions/{upload['id']}", f"staff/uploads/{upload['id']}"
    await mark_read(still_arena, upload)
    assert (await student.post(f"{own}/answer", json={"text": "Unasked."})).status == 409
    await assistant.post(f"{staffs}/notes", json={"text": "Looks borrowed."})
    assert (await assistant.get(staffs))["read_by"] == "operator"
    assert still_arena.admin("submissions", "ask", upload["id"], "Whose <b>is</b> it?").returncode == 0

    async def review():
        return (await assistant.get(f"staff/class/{student.handle}"))["row"]["activity"]["review"]

    page = await Surfer.signed_in(student)
    seen = (await page.get(f"/{own}")).text + (await student.get(f"{own}/questions")).text
    assert ("Whose &lt;b&gt;is" in seen, "borrowed" in seen, await review()) == (
        True,
        False,
        "needs an answer",
    )
    assert "Staff have a question" in (await page.get("/")).text
    assert (await other.post(f"{own}/answer", json={"text": "Mine."})).status == 404
    assert (await student.post(f"{own}/answer", json={"text": "Mine."})).status == 200
    assert await review() == "unread"
    assert [
        each["kind"] for each in still_arena.admin_json("submissions", "notes", upload["id"])["notes"]
    ] == ["note", "question", "answer"]


async def test_an_upload_is_compared_with_the_previous_one_and_with_the_template(still_arena):
    student = await still_arena.student()
    first = await passed_upload(still_arena, student, LAST)
    assert "No earlier upload" in still_arena.admin("submissions", "diff", first["id"]).stdout
    second = await passed_upload(still_arena, student, FIRST)
    said = still_arena.admin("submissions", "diff", second["id"]).stdout
    assert re.findall(r"(?m)^([-+]) +(\w+)", said) == [("-", "return"), ("+", "pass")]
    third = await passed_upload(still_arena, student, TEMPLATE.read_text() + "MINE = 1\n")
    [file] = still_arena.admin_json("submissions", "diff", third["id"], "--template")["files"]
    assert [line for line in file["lines"] if line[0] in "+-"] == ["+MINE = 1"]


def test_a_diff_follows_a_renamed_entry_and_leaves_out_what_is_too_long():
    old = pack({"a.py": b"x = 1\n", "gone.py": b"", "same.py": b"y\n", "w.npz": b"1"})
    new = pack({"b.py": b"x = '\x1b[2J'\n", "long.py": b"y\n" * 5000, "same.py": b"y\n", "w.npz": b"2"})
    files = changes.compare(old, "a.py", new, "b.py")
    assert [(each.name, each.state, each.compared) for each in files] == [
        *(
            ("b.py", "changed", True),
            ("gone.py", "removed", True),
            ("long.py", "added", False),
            ("w.npz", "changed", False),
        )
    ]
    assert "\x1b" not in "".join(files[0].lines)


@pytest.mark.parametrize(
    "source",
    [TEMPLATE.read_text(), 'x = """<b>\n# no comment', "if x:\n    y\n  z = '<'\n", "a = 'é' # <i>\n\n"],
)
def test_colouring_keeps_every_character(source):
    assert [
        html.unescape(re.sub('</?span( class="[a-z]+")?>', "", line)) for line in coloured(source)
    ] == source.split("\n")
    assert not re.search("<[bi]>", "".join(coloured(source)))


def test_code_that_poses_as_a_comment_is_not_coloured_as_one():
    assert coloured("def f(): '#'; g() # real") == [
        '<span class="keyword">def</span> <span class="defined">f</span>(): '
        '<span class="string">&#39;#&#39;</span>; g() <span class="comment"># real</span>'
    ]
