import re
from urllib.parse import urlsplit

from tests.support.browser import browser_page


async def test_a_sign_in_link_signs_a_browser_in(still_arena):
    student = await still_arena.student()
    async with browser_page() as page:
        await page.goto(student.sign_in_url)
        await page.get_by_role("button", name="Sign in").click()
        await page.get_by_text(f"Signed in as {student.handle}").wait_for()
        [cookie] = await page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")


async def test_a_link_is_spent_by_its_button_and_only_once(still_arena):
    path, visitor = urlsplit((await still_arena.student()).sign_in_url).path, still_arena.visitor
    assert (await visitor.get(path)).status == 200
    assert (await visitor.post(path, headers={"Sec-Fetch-Site": "cross-site"})).status == 403
    assert (await visitor.post(path, allow_redirects=False)).status == 303
    again = await visitor.post(path)
    assert (again.status, "has been used" in again.text) == (401, True)


async def test_an_expired_link_does_not_work(still_arena):
    student = await still_arena.student()
    await still_arena.sql(
        "UPDATE registry.credentials SET expires_at = now() WHERE handle = $1", student.handle
    )
    assert (await still_arena.visitor.post(urlsplit(student.sign_in_url).path)).status == 401


async def test_pages_load_nothing_from_elsewhere_and_a_wrong_address_is_a_page_too(still_arena):
    for path, status in (("/", 200), ("/nowhere", 404)):
        reply = await still_arena.visitor.get(path)
        assert (reply.status, reply.headers["Content-Type"]) == (status, "text/html; charset=utf-8")
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]


async def test_every_public_board_is_drawn_with_its_k(still_arena):
    tiers = await still_arena.visitor.get("envs")
    async with browser_page() as page:
        await page.goto(f"{still_arena.url}/envs")
        cards = await page.get_by_role("listitem").filter(has=page.get_by_role("img")).all_inner_texts()
    shown = [(card.split()[0], float(re.search(r"K = (-?[\d.]+)", card)[1])) for card in cards]
    assert shown == [(each["id"], each["k"]) for each in tiers["ladder"] + tiers["practice"]]
