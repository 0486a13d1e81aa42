import re

from arena_client.limits import Limits
from arena_gateway.display import manual
from arena_gateway.display.templating import with_code
from tests.support.site.browser import browser_page


async def test_pages_load_nothing_from_elsewhere_and_a_wrong_address_is_a_page_too(still_arena):
    wrong = ("/nowhere", "/static/nothing.css", "/static/" + 400 * "a")
    for path, status in {"/": 200, **dict.fromkeys(wrong, 404)}.items():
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
    limits = [found and int(found[1]) for card in cards for found in [re.search(r"(\d+) turns", card)]]
    assert limits == [each["turn_limit"] for each in tiers["ladder"] + tiers["practice"]]


async def test_the_front_page_judges_one_game_under_each_k(still_arena):
    async with browser_page() as page:
        await page.goto(still_arena.url)
        choices = page.get_by_role("navigation", name="Values of K").get_by_role("link")
        results = [text.split("\n")[-1] for text in await choices.all_inner_texts()]
        await choices.last.click()
        await page.get_by_text("The side with fewer discs wins.").wait_for()
    assert results == ["black wins", "black wins", "a draw", "a draw", "white wins", "white wins"]


async def test_every_link_in_the_docs_leads_somewhere(still_arena):
    pages = {name: (await still_arena.visitor.get(f"/docs?doc={name}")).text for name in manual.sources()}
    for name, text in pages.items():
        for link in re.findall(r'<a href="([^"]*)"', text):
            path, _, anchor = link.partition("#")
            if path.startswith("/docs?") or not path:
                target = pages[path.removeprefix("/docs?doc=") or name]
                assert not anchor or f'id="{anchor}"' in target, (name, link)
            else:
                assert path.startswith(("/", "https://")), (name, link)
    assert (await still_arena.visitor.get("/docs?doc=../README")).status == 404


def test_the_docs_state_every_limit_and_its_default():
    text = "".join(manual.sources()[name].read_text() for name in ("rules", "uploads"))
    for name, value in Limits().as_dict().items():
        assert re.search(rf"\| `{name}` \| {value:,g}\b", text), name


def test_a_refusals_commands_are_code_and_the_rest_is_text():
    assert with_code("Run `a <b>` & wait.") == "Run <code>a &lt;b&gt;</code> &amp; wait."
