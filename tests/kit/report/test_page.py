import re
from dataclasses import replace

import pytest

from arena_client import preset
from arena_client.boards import rule_words
from arena_client.boards.presets import PRESETS
from arena_client.engine import BLACK, WHITE, winner
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.process_seat import local_seat
from arena_client.play import referee
from arena_client.play.faults import Fault
from arena_client.play.games import OUT_OF_TIME, Game
from arena_client.play.random_mover import RandomMover, key_for_seed
from arena_client.play.trial import run_trial
from arena_client.report import page as report
from arena_client.report import replays
from arena_client.results import Match, ScoredTrial
from tests.support.agents import FIRST, agent
from tests.support.site.browser import browser_page

MARKUP = '</script><b id="injected">"é" & co</b><!--'
SMALL = Environment("small", ("#....", ".....", ".....", "...#."), 0.8)
VARIANTS = Environment(
    MARKUP, ("......", ".#....", *["......"] * 3, "..#..."), 0.3, 20, True, "fewer_consecutive"
)


def match(environment, count, opponent="random"):
    movers = [RandomMover(str(number).encode()) for number in range(count)]
    return Match(environment, opponent, tuple(referee.play(environment, mover, mover) for mover in movers))


@pytest.fixture(scope="module")
async def trials(tmp_path_factory):
    sources = {
        "sound": FIRST,
        "crashes": agent(observe=f"if outcome.games_used == 3:\n    raise ValueError({MARKUP!r})"),
        "forfeits": agent(f"if obs[0].sum() > 3:\n    raise ValueError({MARKUP!r})"),
        "broken": "class Agent(",
    }
    played = {}
    for name, source in sources.items():
        entry = tmp_path_factory.mktemp(name) / "agent.py"
        entry.write_text(source, encoding="utf-8")
        async with local_seat(entry, SMALL, Limits(budget=20)) as seat:
            played[name] = ScoredTrial(replace(SMALL, id=name), await run_trial(seat, 20, key_for_seed(0), 0))
    return played


@pytest.fixture(scope="module")
def matches():
    faulted = Match(SMALL, MARKUP, (), Fault("crash", MARKUP))
    return [match(VARIANTS, 30, MARKUP), match(SMALL, 25), faulted]


@pytest.fixture(scope="module")
async def browser():
    async with browser_page(viewport={"width": 360, "height": 740}) as page:
        await page.clock.install()
        yield page


@pytest.fixture
async def page(browser, trials, matches, tmp_path):
    """The report, with every replay open. A request for anything else, or an exception, fails the test."""
    path = tmp_path / "report.html"
    path.write_text(report.render(MARKUP, matches, list(trials.values())), encoding="ascii")
    events = []
    browser.on("request", lambda request: events.append(request.url))
    browser.on("pageerror", lambda error: events.append(error))
    await browser.goto(path.as_uri())
    await browser.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    yield browser
    assert events == [path.as_uri()]


async def test_replays_end_on_the_recorded_counts(page, matches):
    chosen = replays.early_and_late("", matches[0].games)
    player = page.locator("#match-0 .replay")
    assert await player.locator("option").count() == len(chosen) > 3
    for number, (_, _, game, color) in enumerate(chosen):
        await player.locator("select").select_option(index=number)
        await player.locator("[name=end]").press("Enter")
        assert await player.locator(".discs .black").count() == game.black_discs
        assert await player.locator(".discs .white").count() == game.white_discs
        mine = game.black_discs if color == BLACK else game.white_discs
        assert f"Agent {mine}" in await player.locator(".side").all_inner_texts()
        height = float((await player.locator(".now").get_attribute("cy")).rstrip("%"))
        assert 1 - height / 100 == pytest.approx(mine / (game.black_discs + game.white_discs))


async def test_a_replay_steps_scrubs_and_plays(page):
    player = page.locator("#trial-0 .replay")
    slider, status, play = (player.locator(part) for part in ("input", ".status", "[name=play]"))
    await player.locator("[name=next]").click()
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        await page.keyboard.press(key)
    assert (await status.inner_text()).startswith("Turn 2 of")
    assert await player.locator(".placed").count() == 1
    await slider.fill("5")
    assert await player.locator(".discs .black, .discs .white").count() == 4 + 5
    await play.click()
    await page.clock.run_for(10_000)
    assert await slider.input_value() == await slider.get_attribute("max")
    assert await play.inner_text() == "Play"


async def test_lost_turns_and_a_forfeit_are_told(page):
    player = page.locator("#trial-2 .replay")
    forfeit = await player.locator("option", has_text="by forfeit").first.get_attribute("value")
    await player.locator("select").select_option(forfeit)
    await player.locator("[name=end]").click()
    status = await player.locator(".status").inner_text()
    assert "the agent makes an illegal move and loses the turn" in status
    assert "The agent made too many illegal moves and forfeits." in status
    assert await player.locator(".placed").count() == 0
    assert "act raised an exception" in await page.inner_text("#trial-2 .note")


async def test_faults_count_as_zero_and_keep_their_partial_curve(page, trials):
    sound = trials["sound"].trial
    figures = await page.locator(".overall dd").all_inner_texts()
    assert sound.sae > 0
    assert float(figures[0]) == pytest.approx(sound.sae / 4, abs=0.001)
    assert float(figures[1].rstrip("%")) == pytest.approx(100 * sound.curve[0].wins / 20 / 4, abs=0.51)
    assert figures[3] == "2 of 4"
    assert await page.locator("#trial-1 > figure circle").count() == 2
    assert "load_error" in await page.inner_text("#trial-3 .note")


async def test_markup_stays_text_and_the_page_fits_a_phone(page):
    assert await page.locator("#injected").count() == 0
    assert await page.title() == MARKUP
    for place in ("h1", "#match-0 h3", "#match-0 select", "#match-1 samp", "#trial-1 samp", "#trial-2 samp"):
        assert MARKUP in await page.text_content(place)
    assert await page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_of_nothing_says_so():
    assert "No games were played." in report.render("Nothing \udce9", [], [])


def test_every_preset_against_three_opponents_stays_small():
    samples = [match(environment, 6) for environment in PRESETS]
    many = [replace(one, opponent=name, games=one.games * 30) for one in samples for name in "abc"]
    page = report.render("All", many, [])
    assert len(re.findall("<article", page)) == 56
    assert len(page) < 2_000_000


def test_a_curve_has_the_agents_wins_in_whole_blocks():
    losses_then_wins = [Game((), 0, 0, color) for color in [WHITE, BLACK] * 5 + [BLACK, WHITE] * 7]
    assert report.block_rates(losses_then_wins, 10) == [(10, 0), (20, 1), (24, 1)]
    assert report.block_rates(losses_then_wins[:3], 10) == [(3, 0)]


@pytest.mark.parametrize(
    ("k", "k_from"),
    [*((k, 0.5) for k in (-0.01, 0.2, 0.4, 0.5, 0.6, 0.8, 1.01)), (0.7, 0.6), (1.01, 0.8), (0.25, 0.35)],
)
def test_the_shaded_band_is_where_the_engine_gives_a_win(k, k_from):
    low, high = rule_words.winning_band(Environment("band", ["...."] * 4, k, k_from=k_from))
    for discs in range(1, 60):
        assert (low < discs / 60 < high) == (winner(discs, 60 - discs, k, k_from) == BLACK)


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (Game((), 35, 29, BLACK), "The agent wins"),
        (Game((), 29, 35, WHITE), "The agent loses"),
        (Game((), 32, 32, 0), "counts are equal"),
        (Game((), 60, 4, 0), "neither side ends in the winning band"),
        (Game((), 35, 29, 0, black_illegal=1), "the winner moved illegally"),
        (Game((), 2, 2, BLACK, OUT_OF_TIME), "The opponent ran out of time"),
    ],
)
def test_the_verdict_says_why(game, words):
    assert words in replays.verdict(preset(21), game, BLACK)


def test_named_sides_keep_their_spelling_and_stay_text():
    sides = replays.Sides(replays.Name.of_handle("ada"), replays.Name.of_handle(MARKUP))
    assert replays.verdict(SMALL, Game((), 2, 2, WHITE, OUT_OF_TIME), BLACK, sides).startswith("ada ran out")
    shown = [replays.Replay("", 0, match(SMALL, 1).games[0], BLACK)]
    for order in (sides, replays.Sides(*reversed(sides))):
        assert "<b " not in replays.player(SMALL, shown, order)
