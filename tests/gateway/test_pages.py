import re

from tests.support.browser import browser_page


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
