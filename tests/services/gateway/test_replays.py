from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from arena_client.engine import BLACK
from arena_client.play import referee
from arena_client.play.faults import Fault
from arena_client.play.games import ILLEGAL_MOVES, LOST_TURN, Game, Usage
from arena_client.play.random_mover import RandomMover
from arena_client.play.trial import Checkpoint, Trial
from arena_common.database import open_pool
from arena_proto.v1.competition_pb2 import ChangeTermsRequest
from arena_proto.v1.sandboxd_pb2 import ExitRecord
from arena_proto.v1.scheduler_pb2 import RoundRequest, StartLeagueRequest
from arena_scheduler.worker.attempt import Attempt
from tests.support.arena import shorten
from tests.support.data import edits, stored
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

CURVE = tuple(Checkpoint(games, 10, 0, 10) for games in range(5))
PAIRS = [("ada", "Bob"), ("ada", "cy"), ("Bob", "cy")]
PLAYED_HEATS = 3
EVALUATION_GAMES = 5 * 2  # of one trial here
LEAGUE_ROUND_GAMES = PLAYED_HEATS * (3 * EVALUATION_GAMES + 2 * len(PAIRS))


def random_game(environment, seed):
    mover = RandomMover(str(seed).encode())
    return referee.play(environment, mover, mover)


def forfeit(environment):
    """Black opens twice, and then loses three turns. With some seeds the game ends before that."""
    for seed in range(1000):
        mover, position, actions = RandomMover(str(seed).encode()), environment.rules.start(), []
        while not position.is_over:
            lost = len(actions) > 2 and position.player == BLACK
            actions.append(LOST_TURN if lost else mover(position))
            if actions.count(LOST_TURN) == 3:
                return Game(tuple(actions), *position.counts(), -BLACK, ILLEGAL_MOVES, black_illegal=3)
            position = position.lose_turn() if lost else position.play(actions[-1])
    pytest.fail(f"No game on {environment.board} lasts for three lost turns.")


async def play(arena, pool, round_id, handles):
    """In each played heat of a league round, cy forfeits with black against Bob, and then crashes."""
    for heat in await stored.heat_ids(arena, round_id):
        attempt = await Attempt.begin(pool, heat)
        environment, played = attempt.environment, attempt.position < PLAYED_HEATS
        games = tuple(random_game(environment, seed) for seed in range(2)) if played else ()
        for handle in handles:
            await attempt.save_trial(handle, Trial(CURVE, (games,) * 5, Usage(), 1.0, None), None)
        if played and attempt.kind.has_standings:
            for pair in PAIRS:
                second = forfeit(environment) if pair == ("Bob", "cy") else games[1]
                await attempt.save_pairings({pair: (games[0], second)})
            await attempt.save_exit("cy", Fault("crash", "what the agent said"), ExitRecord())
        await attempt.finish()


@asynccontextmanager
async def played_arena():
    async with empty_arena() as arena, open_pool(arena.settings, "scheduler") as pool:
        await shorten(arena, heats=PLAYED_HEATS + 2)
        (ada, submission), (bob, _), _ = [await arena.entrant(handle) for handle in ("ada", "Bob", "cy")]
        rounds = {"run": await ada.start_run(submission)}
        await play(arena, pool, rounds["run"], ["ada"])
        for name in ("published", "unpublished", "secret", "unplayed"):
            request = StartLeagueRequest(actor="operator", tier="ladder")
            rounds[name] = (await arena.staff.rounds.StartLeague(request)).id
            if name != "unplayed":
                await play(arena, pool, rounds[name], ["ada", "Bob", "cy"])
        for name in ("published", "secret"):
            await arena.staff.rounds.PublishRound(RoundRequest(actor="operator", id=rounds[name]))
        await edits.hide_environments(arena, rounds["secret"])
        callers = {
            "visitor": arena.visitor,
            "unapproved": await arena.student(approved=False),
            "another": bob,
            "owner": ada,
            "staff": await arena.student(staff=True),
        }
        surfers = {
            who: await Surfer.signed_in(caller) if caller.token else Surfer(arena.url)
            for who, caller in callers.items()
        }
        yield SimpleNamespace(arena=arena, rounds=rounds, callers=callers, surfers=surfers)


@pytest.fixture(scope="module")
async def site():
    async with played_arena() as site:
        yield site


async def set_closed(site, closed):
    request = ChangeTermsRequest(actor="operator", values={"closed": "yes" if closed else "no"})
    await site.arena.staff.competition.ChangeTerms(request)


async def first_game(site, name):
    return min(game.id for game in await stored.games(site.arena, site.rounds[name]))


async def listed(site, query=""):
    reply = await site.callers["staff"].get(f"rounds/{site.rounds['published']}/games?{query}")
    assert reply.status == 200, reply.text
    return reply


@pytest.mark.parametrize(
    ("closed", "name", "statuses"),
    [
        # visitor, unapproved, another student, the run's owner, staff
        (False, "run", [404, 404, 404, 403, 200]),
        (False, "published", [403, 403, 403, 403, 200]),
        (False, "unpublished", [404, 404, 404, 404, 200]),
        (False, "secret", [403, 403, 403, 403, 403]),
        (True, "run", [404, 404, 404, 200, 200]),
        (True, "published", [200, 200, 200, 200, 200]),
        (True, "unpublished", [404, 404, 404, 404, 200]),
        (True, "secret", [403, 403, 403, 403, 403]),
    ],
)
async def test_the_embargo(site, closed, name, statuses):
    await set_closed(site, closed)
    for path in (f"rounds/{site.rounds[name]}/games", f"games/{await first_game(site, name)}"):
        assert [(await caller.get(path)).status for caller in site.callers.values()] == statuses
        assert [(await surfer.get(f"/{path}")).status for surfer in site.surfers.values()] == statuses


async def test_a_refusal_says_when_replays_open_and_no_more(site):
    await set_closed(site, False)
    run, game, other = site.rounds["run"], await first_game(site, "run"), site.callers["another"]
    assert "when staff close the competition" in (await site.callers["owner"].get(f"games/{game}"))["detail"]
    for path, real in (("games/{}", game), ("rounds/{}/games", run)):
        hidden, absent = await other.get(path.format(real)), await other.get(path.format(999999999))
        assert hidden.text == absent.text.replace("999999999", str(real))


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ("", LEAGUE_ROUND_GAMES),
        ("kind=league", PLAYED_HEATS * 6),
        ("kind=evaluation", PLAYED_HEATS * 3 * EVALUATION_GAMES),
        ("checkpoint=0", PLAYED_HEATS * 3 * 2),
        ("kind=league&checkpoint=0", 0),
        ("entrant=bob", PLAYED_HEATS * (EVALUATION_GAMES + 4)),
        ("entrant=ada&opponent=BOB", PLAYED_HEATS * 2),
        ("entrant=ada&opponent=ada", 0),
        ("opponent=cy&kind=league", PLAYED_HEATS * 4),
        ("entrant=nobody", 0),
        ("entrant=%00&environment=%00", 0),
        ("environment=nowhere", 0),
    ],
)
async def test_filters(site, query, total):
    found = await listed(site, f"{query}&per_page=100")
    assert (found["page"]["total"], len(found["games"])) == (total, min(total, 100))
    assert (
        await site.surfers["staff"].get(f"/rounds/{site.rounds['published']}/games?{query}")
    ).status == 200


async def test_the_filters_give_the_games_that_they_name(site):
    environment = (await listed(site))["environments"][1]
    games = (await listed(site, f"environment={environment}&entrant=cy&opponent=ada"))["games"]
    assert [(game["environment"], game["black"]["handle"], game["white"]["handle"]) for game in games] == [
        (environment, "ada", "cy"),
        (environment, "cy", "ada"),
    ]


@pytest.mark.parametrize("size", [7, 36, 100])
async def test_pages_have_every_game_once_and_in_order(site, size):
    seen, number = [], 1
    while number:
        found = await listed(site, f"per_page={size}&page={number}")
        seen += [game["id"] for game in found["games"]]
        number = found["page"]["next"]
    assert seen == [game.id for game in await stored.games(site.arena, site.rounds["published"])]
    beyond = await listed(site, f"per_page={size}&page=1000000")
    assert (beyond["games"], beyond["page"]["total"]) == ([], LEAGUE_ROUND_GAMES)


@pytest.mark.parametrize("query", ["kind=self", "checkpoint=5", "checkpoint=-1", "page=0", "per_page=101"])
async def test_a_wrong_filter_is_named(site, query):
    reply = await site.callers["staff"].get(f"rounds/{site.rounds['run']}/games?{query}")
    assert reply.status == 400
    assert query.partition("=")[0] in reply["detail"]


async def test_a_round_with_no_games_says_so(site):
    reply = await site.surfers["staff"].get(f"/rounds/{site.rounds['unplayed']}/games")
    assert "No game has been stored" in reply.text


async def test_a_fault_after_the_trial_marks_only_league_games(site):
    for kind, faults in (("league", {"crash"}), ("evaluation", {None})):
        reply = await listed(site, f"entrant=cy&kind={kind}")
        sides = [game[color] for game in reply["games"] for color in ("black", "white")]
        assert {side["fault"] for side in sides if side["handle"] == "cy"} == faults
        assert "what the agent said" not in reply.text


async def test_the_chart_follows_the_reader_or_else_the_entrant(site):
    await set_closed(site, True)
    league = (await listed(site, "entrant=ada&opponent=Bob"))["games"][0]["id"]
    as_white = (await listed(site, "entrant=cy&checkpoint=0"))["games"][1]["id"]
    for who, game, followed in (
        ("another", league, "Bob"),
        ("visitor", league, "ada"),
        ("owner", as_white, "cy"),
    ):
        assert f"<figcaption>{followed}'s disc share" in (await site.surfers[who].get(f"/games/{game}")).text


@pytest.fixture(scope="module")
async def browser():
    async with browser_page(viewport={"width": 375, "height": 740}) as page:
        await page.clock.install()
        yield page


@pytest.fixture
async def page(site, browser):
    await set_closed(site, True)
    exceptions = []
    browser.on("pageerror", lambda error: exceptions.append(error))
    yield browser
    assert exceptions == []


async def test_the_last_board_has_the_stored_counts(site, page):
    games = (await listed(site, "entrant=Bob&opponent=cy"))["games"][1:3]  # a forfeit, and another board
    games += (await listed(site, "entrant=ada&checkpoint=4"))["games"][:2]
    assert len(games) == 4
    played = await stored.games(site.arena, site.rounds["published"])
    discs = {game.id: [game.black_discs, game.white_discs] for game in played}
    for game in games:
        await page.goto(f"{site.arena.url}/games/{game['id']}")
        await page.keyboard.press("End")
        shown = [await page.locator(f".discs .{color}").count() for color in ("black", "white")]
        assert shown == discs[game["id"]]
        assert await page.locator(".side").all_inner_texts() == [
            f"{game[color]['handle'] or 'Random mover'} {game[color]['discs']}"
            for color in ("black", "white")
        ]


async def test_a_visitor_finds_a_game_and_steps_and_plays_it(site, page):
    await page.goto(f"{site.arena.url}/rounds/{site.rounds['published']}/games")
    await page.get_by_label("Entrant").select_option("ada")
    await page.get_by_label("Kind").select_option("league")
    await page.get_by_role("button", name="Filter").click()
    await page.wait_for_url("**/games?*")
    assert await page.locator("tbody tr").count() == PLAYED_HEATS * 4
    assert await page.locator("option:checked").all_inner_texts() == ["Any", "ada", "Any", "League", "Any"]
    assert await page.evaluate("document.documentElement.scrollWidth") == 375

    await page.locator("tbody a").first.click()
    await page.wait_for_url("**/games/*")
    status, slider = page.locator(".status"), page.get_by_label("Turn")
    assert await status.inner_text() == "The start. ada has black."
    assert await page.locator(".chart .band").is_visible()
    await page.keyboard.press("ArrowRight")
    await page.get_by_role("button", name="Next").click()
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        await page.keyboard.press(key)
    assert (await status.inner_text()).startswith("Turn 3 of")
    assert await page.locator(".discs .black, .discs .white").count() == 4 + 3
    await page.get_by_role("button", name="Play").press("Enter")
    await page.clock.run_for(60_000)
    assert await slider.input_value() == await slider.get_attribute("max")
    assert await page.evaluate("document.documentElement.scrollWidth") == 375


async def test_lost_turns_a_forfeit_and_a_fault_are_told(site, page):
    game = (await listed(site, "entrant=Bob&opponent=cy"))["games"][1]
    turns = enumerate((await site.arena.visitor.get(f"games/{game['id']}"))["actions"], start=1)
    lost = ", ".join(str(number) for number, action in turns if action == LOST_TURN)
    await page.goto(f"{site.arena.url}/games/{game['id']}")
    await page.keyboard.press("End")
    assert "cy makes an illegal move and loses the turn" in await page.inner_text(".status")
    told = await page.inner_text("#result")
    for words in (
        "White wins by forfeit",
        "cy made too many illegal moves and forfeits.",
        f"lost turns {lost}.",
        "(crash), so the standings count this game as its loss",
    ):
        assert words in told
