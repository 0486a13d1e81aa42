from pathlib import Path

from tests.support.site.browser import browser_page


async def test_every_address_that_the_manual_has_had_still_works(still_arena):
    """A line of addresses.txt is a page and its anchors. For a renamed heading, see `FORMER_ANCHORS`."""
    lost = []
    for line in Path(__file__).with_name("addresses.txt").read_text().splitlines():
        address, *anchors = line.split()
        reply = await still_arena.visitor.get(address)
        assert reply.status == 200, address
        lost += [f"{address}#{anchor}" for anchor in anchors if f'id="{anchor}"' not in reply.text]
    assert lost == []


async def test_a_reader_finds_their_pages_on_a_phone(still_arena):
    async with browser_page(viewport={"width": 375, "height": 700}) as page:
        await page.goto(f"{still_arena.url}/docs")
        await page.get_by_role("navigation", name="Docs").get_by_role("link", name="Staff").click()
        await (
            page.get_by_role("navigation", name="Pages for staff").get_by_role("link", name="Grades").click()
        )
        await page.get_by_role("heading", name="Grades", level=1).wait_for()
        assert await page.locator("main nav [aria-current]").all_inner_texts() == ["Staff", "Grades"]
        assert await page.evaluate("document.documentElement.scrollWidth") == 375
