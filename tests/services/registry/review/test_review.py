"""Reviewing in a real arena: over gRPC, on the staff pages, and with `arena admin submissions`."""

import random
import re
import zipfile
from types import SimpleNamespace

import grpc
import pytest

from arena_client.limits import MIB
from arena_client.screen.bundle import pack
from arena_proto.v1 import final_pb2
from arena_proto.v1 import review_pb2 as pb
from arena_proto.v1.registry_pb2 import SubmissionRequest
from tests.support.agents import FIRST, ROOT, WARNED
from tests.support.arena import one_line_error
from tests.support.data.finals import extend
from tests.support.data.played_final import draw_small_final
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

LOOKAHEAD = (ROOT / "agents/examples/lookahead_agent.py").read_text()
ODD_NAME = "<b>a&b #1+é.txt"
FILES = {
    "agent.py": f"# </div><script>alert(1)</script>\u202e\n{WARNED}".encode(),
    "weights.bin": b"\0" + random.Random(0).randbytes(5 * MIB),  # more than one gRPC message
    ODD_NAME: b"row\n" * 20_000,
}


async def activated(arena, student, *upload):
    submission = (await student.upload(*upload)).json
    await arena.report_smoke_test(submission["id"])
    await student.post(f"submissions/{submission['id']}/acknowledge")
    return submission["id"]


@pytest.fixture(scope="module")
async def course():
    """The queue is the whole arena's, so this has its own. Tests leave these uploads unread."""
    async with empty_arena() as arena:
        plain, warned = await arena.student("plain"), await arena.student("warned")
        yield SimpleNamespace(
            arena=arena,
            student=plain,
            old=await activated(arena, plain),
            plain=await activated(arena, plain, LOOKAHEAD),
            warned=await activated(arena, warned, pack(FILES), "agent.zip"),
            staff=await Surfer.signed_in(await arena.student("reader", staff=True)),
        )


async def listed(course, query=""):
    page = await course.staff.get(f"/staff/review{query}")
    assert page.status == 200
    return [int(each) for each in re.findall(r'href="/staff/review/(\d+)"', page.text)]


async def test_the_queue_puts_what_blocks_a_round_first(course):
    assert await listed(course) == [course.warned, course.plain]
    assert await listed(course, "?per_page=1&page=2") == [course.plain]
    assert (await listed(course, "?show=all"))[-3:] == [course.warned, course.plain, course.old]
    assert course.old not in await listed(course, "?show=active")


async def test_the_page_shows_code_as_text_and_cuts_big_files(course):
    here = f"/staff/review/{course.warned}"
    page = (await course.staff.get(here)).text
    assert "&lt;/div&gt;&lt;script&gt;alert(1)&lt;/script&gt;&lt;U+202E&gt;" in page
    assert "<b>" not in page
    assert '<mark data-line="3"><span class="keyword">import</span> socket</mark>' in page
    assert page.count(">row<") == 20
    more = await course.staff.get(re.search(r'href="([^"]+)">Show more', page)[1])
    assert (more.text.count(">row<"), "The file is cut here." in more.text) == (10_000, True)
    file = await course.staff.get(f"{here}/download", params={"file": ODD_NAME})
    assert (file.text.encode(), file.headers["Content-Type"]) == (FILES[ODD_NAME], "application/octet-stream")
    whole = await course.staff.get(f"{here}/download")
    assert int(whole.headers["Content-Length"]) == len(pack(FILES))


async def test_bad_addresses_are_refused(course):
    here = f"/staff/review/{course.plain}"
    for path in (
        "/staff/review/999999999",
        f"{here}?file=",
        f"{here}?file=%00%ff",
        f"{here}/download?file=..",
    ):
        assert (await course.staff.get(path)).status == 404
    assert (await course.staff.post("/staff/review/0/read")).status == 404
    assert (await course.staff.get("/staff/review?show=x")).status == 400


async def test_the_registry_shows_code_to_staff_only(course):
    review, asked = course.arena.staff.review, {"actor": "plain", "id": course.plain}
    for call in (
        review.ListUploads(pb.ListUploadsRequest(actor="plain")),
        review.ListQueue(pb.ListQueueRequest(actor="plain")),
        review.GetUpload(SubmissionRequest(**asked)),
        review.ReadFiles(pb.ReadFilesRequest(**asked)).read(),
        review.DownloadUpload(pb.DownloadUploadRequest(**asked)).read(),
    ):
        with pytest.raises(grpc.aio.AioRpcError) as refused:
            await call
        assert refused.value.code() == grpc.StatusCode.PERMISSION_DENIED


async def test_the_commands_read_mark_and_list(course):
    arena, student = course.arena, await course.arena.student("twice")
    first, second = await activated(arena, student), await activated(arena, student, WARNED, "mine.py")
    assert "!    2 | import socket" in arena.admin("submissions", "read", second).stdout
    assert "no submission 9999" in one_line_error(arena.admin("submissions", "mark-read", first, 9999))
    unread = pb.ListUploadsRequest(actor="operator", handle="TWICE", only_unread=True)
    assert len((await arena.staff.review.ListUploads(unread)).submissions) == 2
    arena.admin_json("submissions", "mark-read", first, second)
    assert not (await arena.staff.review.ListUploads(unread)).submissions
    [row] = arena.admin("submissions", "list", "--handle", "twice", "--active").stdout.splitlines()[2:]
    assert row.split() == [str(second), "twice", "mine.py", "passed", "yes", "yes", "operator"]


def test_downloading_the_active_ones_overwrites_nothing(course, tmp_path):
    course.arena.admin_json("submissions", "download-active", tmp_path / "all")
    kept, removed = (tmp_path / "all" / f"{name}-{getattr(course, name)}.zip" for name in ("plain", "warned"))
    with zipfile.ZipFile(removed) as saved:
        assert {name: saved.read(name) for name in saved.namelist()} == FILES
    removed.unlink()
    kept.write_text("my notes")
    assert "exists" in one_line_error(course.arena.admin("submissions", "download-active", tmp_path / "all"))
    assert (kept.read_text(), removed.exists()) == ("my notes", False)


def test_the_similarity_command_finds_the_reference_agent(course, tmp_path):
    report = course.arena.admin_json("submissions", "similarity", "--out", tmp_path / "report.html")
    assert report["pairs"][0]["first"] == {"name": "plain", "submission_id": course.plain, "share": 1}
    assert "plain and reference: lookahead_agent.py" in (tmp_path / "report.html").read_text()


async def test_marking_leads_on_and_a_replaced_final_entrant_stays_in_the_queue(course):
    arena, student = course.arena, await course.arena.student("finalist")
    entered = await activated(arena, student)
    await draw_small_final(arena)
    await arena.staff.final.StartFinal(final_pb2.StartFinalRequest(actor="operator", override=True))
    await extend(arena, student.handle)
    newer = await activated(arena, student, FIRST + "\n")
    assert await listed(course) == [course.warned, course.plain, entered, newer]
    assert (await course.staff.get("/staff/review")).text.count("in the final</span>") == 2
    for marked, following in ((entered, newer), (newer, course.warned)):
        reply = await course.staff.post(f"/staff/review/{marked}/read")
        assert reply.headers["Location"] == f"/staff/review/{following}"
    assert await listed(course) == [course.warned, course.plain]
    assert "by reader" in (await course.staff.get(f"/staff/review/{newer}")).text
