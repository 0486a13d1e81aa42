from urllib.parse import urlsplit

import pytest

from tests.support.data import edits
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer


async def test_a_sign_in_link_signs_a_browser_in(still_arena):
    student = await still_arena.student()
    async with browser_page() as page:
        await page.goto(f"{student.sign_in_url}?next=/account")
        await page.get_by_role("button", name="Sign in").click()
        await page.get_by_text(f"Signed in as {student.handle}").wait_for()
        cookies = await page.context.cookies()
    assert {(cookie["httpOnly"], cookie["sameSite"]) for cookie in cookies} == {(True, "Lax")}


async def test_a_link_is_spent_by_its_button_and_only_once(still_arena):
    path, visitor = urlsplit((await still_arena.student()).sign_in_url).path, Surfer(still_arena.url)
    assert (await visitor.get(path)).status == 200
    assert (await visitor.post(path, headers={"Sec-Fetch-Site": "cross-site"})).status == 403
    assert (await visitor.post(path)).status == 303
    await visitor.get(path)
    again = await visitor.post(path)
    assert (again.status, "has been used" in again.text) == (401, True)


async def test_staff_issue_a_new_link_to_someone_who_has_spent_theirs(still_arena):
    student = await still_arena.student()
    await Surfer.signed_in(student)
    student.sign_in_url = still_arena.admin_json("accounts", "link", student.handle)["sign_in_url"]
    assert student.handle in (await (await Surfer.signed_in(student)).get("/account")).text


async def test_an_expired_link_does_not_work(still_arena):
    student = await still_arena.student()
    await edits.expire_credentials(still_arena, student.handle)
    path, visitor = urlsplit(student.sign_in_url).path, Surfer(still_arena.url)
    await visitor.get(path)
    assert (await visitor.post(path)).status == 401


async def test_without_a_github_app_the_page_says_how_to_get_a_link(still_arena):
    visitor = Surfer(still_arena.url)
    text = (await visitor.get("/sign-in")).text
    assert "one-time sign-in link" in text
    assert "/github/" not in text
    assert (await visitor.get("/github/sign-in")).status == 404
    assert (
        "Link GitHub"
        not in (await (await Surfer.signed_in(await still_arena.student())).get("/account")).text
    )


@pytest.mark.parametrize(("approved", "landing"), [(True, "/submissions"), (False, "/account")])
async def test_a_session_lasts_30_days_and_starts_where_there_is_something_to_do(
    still_arena, approved, landing
):
    path = urlsplit((await still_arena.student(approved=approved)).sign_in_url).path
    visitor = Surfer(still_arena.url)
    await visitor.get(path)
    reply = await visitor.post(path)
    assert reply.headers["Location"] == landing
    assert f"Max-Age={30 * 24 * 3600}" in reply.headers["Set-Cookie"]
    assert "Secure" not in reply.headers["Set-Cookie"]


async def test_next_leads_only_to_this_site(still_arena):
    surfer = await Surfer.signed_in(await still_arena.student())

    async def landing(wanted):
        return (await surfer.get("/sign-in", params={"next": wanted})).headers["Location"]

    assert await landing("/runs?page=2&a=%20") == "/runs?page=2&a=%20"
    elsewhere = ["//a.invalid", "https://a.invalid", "/\\a.invalid", "/\t/a.invalid", "javascript:1"]
    for wanted in [*elsewhere, "/a\r\nX: y", "/a\n", "/\0", "/é", "", "/" + "a" * 2000]:
        assert await landing(wanted) == "/submissions"


async def test_signing_out_ends_the_session_on_the_server(still_arena):
    student = await still_arena.student()
    surfer = await Surfer.signed_in(student)
    cookies = dict(surfer.cookies)
    assert (await surfer.post("/sign-out", csrf="")).status == 403
    assert (await surfer.get("/account")).status == 200
    assert "Max-Age=0" in (await surfer.post("/sign-out")).headers["Set-Cookie"]
    surfer.cookies = cookies
    assert (await surfer.get("/account")).status == 401
    assert (await student.get("me")).status == 200


async def test_signing_in_as_another_ends_the_session_before(still_arena):
    surfer, other = await Surfer.signed_in(await still_arena.student()), await still_arena.student()
    cookies = dict(surfer.cookies)
    await surfer.post(urlsplit(other.sign_in_url).path)
    assert other.handle in (await surfer.get("/account")).text
    surfer.cookies = cookies
    assert (await surfer.get("/account")).status == 401
