from urllib.parse import urlsplit

from tests.support.browser import browser_page
from tests.support.web import Surfer


async def test_a_sign_in_link_signs_a_browser_in(still_arena):
    student = await still_arena.student()
    async with browser_page() as page:
        await page.goto(student.sign_in_url)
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


async def test_an_expired_link_does_not_work(still_arena):
    student = await still_arena.student()
    await still_arena.sql(
        "UPDATE registry.credentials SET expires_at = now() WHERE handle = $1", student.handle
    )
    path, visitor = urlsplit(student.sign_in_url).path, Surfer(still_arena.url)
    await visitor.get(path)
    assert (await visitor.post(path)).status == 401
