import re

import pytest

from arena_proto.v1 import game_pb2, registry_pb2
from tests.support.agents import FIRST, WARNED
from tests.support.arena import Caller, another_gateway
from tests.support.data.uploads import zipped
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer


def marked_lines(page):
    return re.findall(r'<mark data-line="(\d+)">(.*?)</mark>', page.text)


async def test_a_refusal_is_shown_at_its_source_line_as_text(still_arena):
    surfer = await Surfer.signed_in(await still_arena.student())
    page = await surfer.upload("# one\r\n\x0c# two\r\neval('<b>')\r\n" + FIRST, "<i>.py")
    assert (page.status, marked_lines(page)) == (422, [("3", "eval(&#39;&lt;b&gt;&#39;)")])
    assert "&lt;i&gt;.py, line 3" in page.text
    assert "Nothing uploaded yet" in page.text


async def test_a_finding_in_a_helper_quotes_the_helper(still_arena):
    files = {"bot/agent.py": FIRST, "bot/net.py": "a = 1\nb = 2\nc = 3\nimport socket\n"}
    [finding] = (await (await still_arena.student()).upload(zipped(files), "bot.zip"))["findings"]
    assert (finding["line"], finding["excerpt_line"]) == (4, 2)
    assert finding["excerpt"] == "b = 2\nc = 3\nimport socket"


async def test_a_form_with_no_file_says_so(still_arena):
    page = await (await Surfer.signed_in(await still_arena.student())).post("/submissions")
    assert (page.status, "No file was chosen" in page.text) == (400, True)


async def test_a_failed_smoke_test_shows_the_board_and_the_exception_line_as_text(still_arena):
    student = await still_arena.student()
    number = (await student.upload())["id"]
    attempt = await still_arena.as_worker.BeginSmokeTest(registry_pb2.SubmissionId(id=number))
    board = game_pb2.BoardReport(preset=4, fault="crash", problem="ValueError: <script>")
    report = game_pb2.SmokeReport(boards=[board], problem=board.problem)
    await still_arena.as_worker.ReportSmokeTest(
        registry_pb2.SmokeResult(submission_id=number, attempt=attempt.attempt, report=report)
    )
    page = (await (await Surfer.signed_in(student)).get(f"/submissions/{number}")).text
    assert ("Preset 4" in page, page.count("ValueError: &lt;script&gt;")) == (True, 1)


async def test_the_history_is_paged_and_the_active_upload_is_on_every_page(still_arena):
    student, first = await still_arena.entrant()
    later = [(await student.upload())["id"] for _ in range(2)]
    pages = [(await student.get(f"submissions?per_page=2&page={number}")).json for number in (1, 2, 3)]
    assert [[each["id"] for each in page["submissions"]] for page in pages] == [
        later[::-1],
        [first["id"]],
        [],
    ]
    assert [(page["page"]["next"], page["page"]["total"]) for page in pages] == [(2, 3), (None, 3), (None, 3)]
    assert {page["active"]["id"] for page in pages} == {first["id"]}
    assert (await student.get("submissions?page=0")).status == 400
    shown = await (await Surfer.signed_in(student)).get("/submissions?per_page=2")
    assert 'href="/submissions?per_page=2&amp;page=2"' in shown.text


@pytest.mark.long
async def test_a_student_acknowledges_warnings_sees_what_blocks_a_run_and_goes_back(still_arena):
    student, first = await still_arena.entrant()
    async with browser_page() as page:
        await page.goto(student.sign_in_url)
        await page.get_by_role("button", name="Sign in").click()
        await page.goto(f"{still_arena.url}/submissions")
        file = {"name": "mine.py", "mimeType": "text/x-python", "buffer": WARNED.encode()}
        await page.get_by_label("One .py file").set_input_files(file)
        await page.get_by_role("button", name="Upload").click()
        await page.get_by_text("is being tested").wait_for()
        await still_arena.report_smoke_test(int(page.url.rpartition("/")[2]))
        await page.get_by_text("its owner must acknowledge them").wait_for()
        await page.get_by_role("button", name="Acknowledge the warnings").click()
        await page.get_by_text("staff must read it").wait_for()
        await page.get_by_role("link", name="Submissions", exact=True).click()
        await page.get_by_role("button", name="Make active").click()
        await page.get_by_text("This is the active upload").wait_for()
    assert (await student.get(f"submissions/{first['id']}"))["active"]


async def test_uploads_are_limited_for_each_account_over_the_page_and_rest_together(still_arena):
    busy, classmate = await still_arena.student(), await still_arena.student()
    surfer = await Surfer.signed_in(busy)
    async with another_gateway(still_arena, uploads_per_hour=2) as url:
        surfer.url, script = url, Caller(url, token=busy.token)
        assert [(await surfer.upload(FIRST)).status, (await script.upload("eval('1')")).status] == [303, 422]
        page, reply = await surfer.upload(FIRST), await script.upload()
        assert (await Caller(url, token=classmate.token).upload()).status == 201
    assert (page.status, "more than 2 uploads in an hour" in page.text) == (429, True)
    assert (reply.status, 0 < int(reply.headers["Retry-After"]) <= 3600) == (429, True)
    assert (await busy.get("submissions"))["page"]["total"] == 1
