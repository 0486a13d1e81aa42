import asyncio
import json
from dataclasses import replace

import pytest
from playwright.async_api import expect

from arena_client.boards.presets import preset
from arena_client.engine import winner
from arena_gateway.pages.mysteries import Guess
from arena_scheduler.mystery.game import MAX_GAMES, Mystery, NotNow
from arena_scheduler.mystery.service import MAX_KEPT
from tests.support.arena import Caller, another_gateway
from tests.support.site.browser import browser_page


async def step(caller, mystery, **fields):
    return await caller.post(f"mysteries/{mystery['secret']}", json={"steps": mystery["steps"], **fields})


async def hidden_k(arena, secret):
    [(state,)] = await arena.sql("SELECT state FROM scheduler.mysteries WHERE secret = $1", secret)
    return json.loads(state)["environment"]["k"]


@pytest.mark.parametrize(
    ("k", "guess", "right"),
    [
        (0.6, 0.65, True),
        (0.6, 0.66, False),
        (0.55, 0.5, False),
        (0.52, 0.48, False),
        (1.01, 2, True),
        (-0.01, 0.05, True),
    ],
)
def test_when_a_guess_is_right(k, guess, right):
    assert Mystery(replace(preset(5), k=k), guess=guess).is_guessed == right


def test_the_form_says_k_in_words():
    guesses = [Guess(side=side, limit=limit).k for side in ("more", "fewer") for limit in (60, 100)]
    assert guesses == [0.6, 1.01, 0.4, -0.01]


def test_colours_alternate_up_to_the_most_games():
    mystery = Mystery(replace(preset(5), turn_limit=2))
    mystery.finish()
    for _ in range(MAX_GAMES - 1):
        mystery.next_game()
        assert mystery.position.player == mystery.color
        mystery.finish()
    assert [outcome.my_color for outcome in mystery.outcomes] == [1, -1] * (MAX_GAMES // 2)
    with pytest.raises(NotNow, match="make your guess"):
        mystery.next_game()


async def test_a_visitor_plays_whole_games_and_sees_k_only_after_the_guess(still_arena):
    visitor = still_arena.visitor
    replies = [await visitor.post("mysteries")]
    while legal := replies[-1]["board"]["legal"]:
        replies.append(await step(visitor, replies[-1], action=legal[0]))
    for fields in ({"next_game": True}, {"finish": True}):
        replies.append(await step(visitor, replies[-1], **fields))
    assert not any(reply["answer"] or '"k"' in reply.text or "turn_limit" in reply.text for reply in replies)

    mystery, k = replies[-1], await hidden_k(still_arena, replies[0]["secret"])
    last = mystery["outcomes"][-1]
    assert ["".join(mystery["board"]["rows"]).count(mark) for mark in "BW"] == [
        last["black_discs"],
        last["white_discs"],
    ]
    assert all(
        winner(each["black_discs"], each["white_discs"], k) == each["winner"] for each in mystery["outcomes"]
    )
    revealed = await step(visitor, mystery, guess=k)
    assert [revealed["answer"][name] for name in ("right", "games")] == [True, 2]
    assert revealed["answer"]["environment"]["k"] == k
    assert (await step(visitor, revealed, guess=0.6)).status == 409


async def test_a_wrong_or_repeated_step_changes_nothing_and_another_gateway_goes_on(still_arena):
    visitor = still_arena.visitor
    mystery = await visitor.post("mysteries")
    legal = mystery["board"]["legal"][0]
    for fields, status in (
        ({"action": 255}, 409),
        ({"next_game": True}, 409),
        ({}, 400),
        ({"action": legal, "guess": 1}, 400),
    ):
        assert (await step(visitor, mystery, **fields)).status == status
    both = await asyncio.gather(*(step(visitor, mystery, action=legal) for _ in range(2)))
    moved, refused = sorted(both, key=lambda reply: reply.status)
    assert (moved["steps"], refused.status) == (1, 409)
    async with another_gateway(still_arena) as url:
        assert (await Caller(url).get(f"mysteries/{mystery['secret']}")).json == moved.json


async def test_an_idle_mystery_is_forgotten(still_arena):
    old, recent = [(await still_arena.visitor.post("mysteries"))["secret"] for _ in range(2)]
    for secret, days in ((old, 31), (recent, 29)):
        ageing = (
            "UPDATE scheduler.mysteries SET touched_at = now() - make_interval(days => $2) WHERE secret = $1"
        )
        await still_arena.sql(ageing, secret, days)
    await still_arena.visitor.post("mysteries")
    assert [(await still_arena.visitor.get(f"mysteries/{each}")).status for each in (old, recent)] == [
        404,
        200,
    ]


async def test_a_flood_of_boards_pushes_out_the_longest_idle_and_shuts_nobody_out(still_arena):
    await still_arena.sql(
        "INSERT INTO scheduler.mysteries SELECT 'flood' || n, '{}', now() - make_interval(secs => 3600 + n) "
        "FROM generate_series(1, $1) AS n",
        MAX_KEPT,
    )
    assert (await still_arena.visitor.post("mysteries")).status == 201
    kept = await still_arena.sql("DELETE FROM scheduler.mysteries RETURNING secret")
    assert len(kept) == MAX_KEPT
    assert ("flood1",) in kept
    assert (f"flood{MAX_KEPT}",) not in kept


@pytest.mark.long
async def test_in_a_browser_by_keyboard_on_a_phone(still_arena):
    async with browser_page(viewport={"width": 360, "height": 740}) as page:
        await page.goto(f"{still_arena.url}/play")
        await page.get_by_role("button", name="Draw a new board").click()
        steps = page.locator("[data-in-place] [name=steps]")
        await page.locator(".play-board button").first.click()
        await expect(steps).to_have_value("1")
        await page.keyboard.press("Enter")
        await expect(steps).to_have_value("2")
        board = await page.locator(".play-board").inner_html()
        row = await page.locator(".play-board > div").first.bounding_box()
        cell = await page.locator(".play-board > div > *").first.bounding_box()
        assert row["height"] == pytest.approx(cell["width"], abs=1)
        await page.goto(f"{still_arena.url}/play")
        await page.get_by_role("link", name="Back to your last one").click()
        assert await page.locator(".play-board").inner_html() == board
        await page.get_by_role("button", name="Finish this game").click()
        await expect(page.get_by_role("status")).to_contain_text("Game 1 is over")
        assert await page.evaluate("document.documentElement.scrollWidth") <= 360

        k = await hidden_k(still_arena, page.url.rpartition("/")[2])
        await page.select_option("#side", "more" if k > 0.5 else "fewer")
        await page.select_option("#limit", str(min(round(100 * max(k, 1 - k)), 100)))
        await page.get_by_role("button", name="Guess").click()
        await expect(page.get_by_role("heading", level=2)).to_have_text(f"K was {k:g} right")
        await expect(page.locator("#play")).to_contain_text("After 1 game you guessed")
