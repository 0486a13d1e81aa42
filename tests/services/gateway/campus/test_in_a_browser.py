"""Chromium and real counterparts. The arena is at 127.0.0.1, so their localhost is another site."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.support.agents import FIRST
from tests.support.arena import another_gateway, arena_without_worker
from tests.support.campus.canvas import Canvas
from tests.support.campus.course import finish_final, import_rows, release, roster_of
from tests.support.campus.lms import lms_stand_in
from tests.support.campus.openedx import User, open_edx
from tests.support.campus.provider import oidc_provider
from tests.support.site.accessibility import Inspector
from tests.support.site.browser import browser_page

pytestmark = pytest.mark.long

LABELS = {
    "issuer": "Issuer",
    "client_id": "Client id",
    "authorize_url": "Authorization URL",
    "token_url": "Access token URL",
}


async def press(page, name):
    await page.get_by_role("button", name=name).click()


async def sign_in_as_staff(arena, page):
    await page.goto((await arena.student("teacher", staff=True)).sign_in_url)
    await press(page, "Sign in")
    await page.goto(f"{arena.url}/staff/course")


async def open_from_the_course(page, url):
    await page.goto(url)
    async with page.context.expect_page() as opened:
        await page.frame_locator("iframe").get_by_role("link", name="Open the arena in a new tab").click()
    return await opened.value


async def choose_handle_and_upload(arena, page, handle):
    await page.get_by_label("Handle").fill(handle)
    await press(page, "Create my account")
    await page.get_by_role("link", name="Submissions", exact=True).click()
    file = {"name": "agent.py", "mimeType": "text/x-python", "buffer": FIRST.encode()}
    await page.locator("input[type=file]").set_input_files(file)
    await press(page, "Upload")
    await page.wait_for_url(re.compile(r"/submissions/\d+"))
    upload = {"id": int(page.url.rpartition("/")[2])}
    await arena.report_smoke_test(upload["id"])
    return upload


async def test_from_an_open_edx_launch_to_a_grade_in_its_gradebook(tmp_path):
    inspector, ada = Inspector(), User("id-ada", name="Ada Lovelace", email="ada@example.edu")
    idle, teacher = User("id-idle", name="Never Came"), User("id-teacher", "instructor", "The Teacher")
    async with (
        arena_without_worker(tmp_path) as arena,
        open_edx(arena.url) as edx,
        browser_page(expected_errors="404") as staff,
    ):
        await edx.set_members([ada, idle, teacher])
        await sign_in_as_staff(arena, staff)
        await inspector.inspect(staff, "course-new")
        for name, label in LABELS.items():
            await staff.get_by_label(label).fill(edx.values[name])
        await staff.locator("[name=jwks_url]").fill(edx.values["jwks_url"])
        await press(staff, "Save")
        await inspector.inspect(staff, "course-registered")
        tab = await open_from_the_course(staff, edx.launch_url(teacher))
        await expect(tab.get_by_role("heading", name="Connect this course?")).to_be_visible()
        await inspector.inspect(tab, "course-connect")
        await press(tab, "Connect this course")
        await inspector.inspect(tab, "course-connected")
        tab = await open_from_the_course(staff, edx.launch_url(teacher))
        await expect(tab.get_by_role("button", name="Keep using teacher")).to_be_visible()
        await inspector.inspect(tab, "sign-up-join")
        await press(tab, "Keep using teacher")
        await tab.wait_for_url("**/staff")

        student = await open_from_the_course(await staff.context.browser.new_page(), edx.launch_url(ada))
        await expect(student.get_by_text("Ada Lovelace")).to_be_visible()
        await inspector.inspect(student, "sign-up-campus")
        upload = await choose_handle_and_upload(arena, student, "engine")
        await student.goto(f"{arena.url}/account")
        await press(student, "Sign in another device")
        await inspector.inspect(student, "account-device")

        await staff.goto(f"{arena.url}/staff/roster")
        await press(staff, "Preview the course's list")
        await press(staff, "Import")
        await inspector.inspect(staff, "roster-synced")
        assert [row.name for row in (await roster_of(arena)).values()] == [ada.name, idle.name]
        await finish_final(arena, [upload], {"engine": 0.8})
        await release(arena)
        await staff.goto(f"{arena.url}/staff/grades/gradebook")
        await press(staff, "Send the grades")
        await expect(staff.get_by_text("has 2 of 2 grades")).to_be_visible()
        await inspector.inspect(staff, "gradebook")
        score = (await asyncio.to_thread(arena.admin_json, "grades", "show"))["grades"][0]["score"]
        assert score > 0
        assert await edx.grades() == {ada.id: pytest.approx(score / 100), idle.id: 0}
    assert inspector.problems == []


async def test_from_a_real_openid_provider_to_an_upload_and_a_grade(tmp_path):
    inspector = Inspector()
    async with arena_without_worker(tmp_path) as arena, oidc_provider() as provider:
        await import_rows(arena, {"student_id": "001", "email": "ada@example.edu"})
        await provider.set_user("ada", email="ada@example.edu", email_verified=True, name="Ada Lovelace")
        settings = {
            f"oidc_{name}": getattr(provider, name) for name in ("issuer", "client_id", "client_secret")
        }
        async with (
            another_gateway(arena, **settings) as url,
            browser_page(expected_errors="ERR_NAME_NOT_RESOLVED|404") as page,
        ):
            await page.goto(f"{url}/sign-in")
            await inspector.inspect(page, "sign-in-campus")
            await page.get_by_role("link", name="Sign in with your campus account").click()
            await page.get_by_placeholder("sub").fill("ada")
            await press(page, "Authorize")
            await finish_final(
                arena, [await choose_handle_and_upload(arena, page, "engine")], {"engine": 0.8}
            )
            await release(arena)
            [grade] = arena.admin_json("grades", "show")["grades"]
            await page.get_by_role("link", name="Grade", exact=True).click()
            await expect(page.get_by_role("main")).to_contain_text(f"{grade['score']:.2f}")
            assert grade["student_id"] == "001"
    assert inspector.problems == []


async def test_registration_closes_its_frame_and_a_refused_launch_says_why(tmp_path):
    inspector = Inspector()
    async with (
        arena_without_worker(tmp_path) as arena,
        lms_stand_in(Canvas) as canvas,
        browser_page(expected_errors="40[34]") as page,
    ):
        await sign_in_as_staff(arena, page)
        await press(page, "Make a registration address")
        address = await page.get_by_label("Paste this").input_value()
        await inspector.inspect(page, "course-registration")
        await page.goto(canvas.registration_page_url(address))
        await page.frame_locator("iframe").get_by_role("button", name="Finish").click()
        await expect(page.get_by_text("Closed")).to_be_visible()
        await page.goto(canvas.launch_url(canvas.add(), framed=False))
        await expect(page.get_by_role("alert")).to_contain_text("not connected to a course yet")
        await inspector.inspect(page, "launch-refused")
        await page.goto(address)
        await inspector.inspect(page, "framed-problem")
    assert inspector.problems == []
