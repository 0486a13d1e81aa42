"""A playoff, its challenge and friendlies, in one real arena. Games have four placements."""

import asyncio
import json
from types import SimpleNamespace

import grpc
import pytest
from playwright.async_api import expect

from arena_proto.v1 import matches_pb2 as pb
from arena_proto.v1.final_pb2 import DisqualifyRequest
from arena_proto.v1.game_pb2 import Environment
from arena_proto.v1.people_pb2 import StatusRequest
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest, TierRequest
from tests.support.agents import agent
from tests.support.arena import eventually, forked_arena, one_line_error
from tests.support.data import stored
from tests.support.play.matches import (
    AGENTS_WORDS,
    SECRET_K,
    board,
    challenge,
    finished,
    mid_game,
    moody,
    my_turn,
    no_core_free,
    play,
    step,
    until,
)
from tests.support.site.accessibility import Inspector
from tests.support.site.browser import browser_page
from tests.support.site.web import Surfer

COPY_A_MATCH = """
WITH copies AS (
    INSERT INTO scheduler.rounds (kind, tier, status, started_by, limits, mover_key, finished_at)
    SELECT kind, tier, status, started_by, limits, mover_key, finished_at
    FROM scheduler.rounds, generate_series(1, $2) WHERE id = $1 RETURNING id
)
INSERT INTO scheduler.matches (round_id, time_control, k_is_told, agents, people, person)
SELECT id, time_control, k_is_told, agents, people, person FROM scheduler.matches, copies WHERE round_id = $1
"""


@pytest.fixture(scope="module")
async def term(tmp_path_factory):
    """Five agents after a published league round, and the playoff of the best four."""
    settings = {"ARENA_PLAYOFF_GAMES": "8", "ARENA_PLAYOFF_OPPONENTS": "4", "ARENA_MATCH_IDLE_SECONDS": "4"}
    async with forked_arena(tmp_path_factory.mktemp("matches"), short_smoke_test=True, **settings) as arena:
        staff, students = arena.staff, [await arena.student(f"team-{number}") for number in range(5)]
        uploads = await asyncio.gather(*(each.submit(moody(number)) for number, each in enumerate(students)))
        for tier, moods in (("short", ["calm"]), ("moods", ["slow", "dies", "stalls", "unfit"])):
            boards = [Environment(**board(mood), turn_rule="default") for mood in moods]
            await staff.tiers.AddTier(TierRequest(actor="operator", name=tier, environments=boards))
        league = await staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="short"))
        await staff.follow(league.id)
        assert (await arena.visitor.get("ratings"))["ratings"] == []
        assert "publish a league round" in one_line_error(arena.admin("playoff", "start", "--env=calm"))
        await staff.rounds.PublishRound(staff.round_request(league.id))
        ratings = (await arena.visitor.get("ratings"))["ratings"]
        best = next(each for each in students if each.handle == ratings[0]["handle"])
        assert (await best.submit(agent("if len(mask) == 16: os._exit(3)")))["active"]
        playoff = arena.admin_json("playoff", "start", "--env=calm", "--follow")
        yield SimpleNamespace(
            arena=arena,
            code={each["handle"]: each["id"] for each in uploads},
            league=league.id,
            ratings=ratings,
            playoff=playoff,
            winner=playoff["standings"][0]["handle"],
            people=[await arena.student(handle) for handle in ("ada", "bo", "cy")],
        )


async def test_the_best_four_play_a_double_round_robin_with_the_code_that_was_rated(term):
    arena, playoff = term.arena, term.playoff
    match_id, four = playoff["match"]["id"], [row["handle"] for row in term.ratings[:4]]
    assert [(row["games"], row["opponents"], row["qualifies"]) for row in term.ratings] == [
        *[(8, 4, True)] * 4,
        (8, 4, False),
    ]
    assert sorted((game["black"], game["white"], game["ending"]) for game in playoff["games"]) == sorted(
        (black, white, "played_out") for black in four for white in four if black != white
    )
    assert await stored.entrants(arena, match_id) == {handle: term.code[handle] for handle in four}
    # These agents always choose alike, so the league's referee must have seen the same games.
    refereed = {
        (each.black, each.white): [list(each.game.actions), each.game.winner]
        async for each in arena.staff.rounds.ListGames(arena.staff.round_request(term.league))
        if not each.HasField("checkpoint")
    }
    for game in playoff["games"]:
        shown = (await arena.visitor.get(f"matches/{match_id}?game={game['number']}"))["shown"]
        assert [shown["actions"], game["winner"]] == refereed[game["black"], game["white"]]
    opening = (await arena.visitor.get(f"matches/{match_id}?game=1&turn=0"))["shown"]["board"]
    assert opening["rows"] == ["....", ".BW.", ".WB.", "...."]
    assert sum(row["points"] for row in playoff["standings"]) == 12
    assert f"{term.winner} has won the playoff" in (await arena.visitor.get(f"/matches/{match_id}")).text
    assert (await arena.visitor.get("/playoff")).text.count(">qualifies<") == 4


async def test_an_arbiter_reads_the_log_and_has_a_finished_game_replayed(term):
    arena, match_id = term.arena, term.playoff["match"]["id"]
    arbiter = await Surfer.signed_in(await arena.student("judge", staff=True))
    assert (await arbiter.post(f"/staff/matches/{match_id}", game=13, reason="noise")).status == 404
    assert (await arbiter.post(f"/staff/matches/{match_id}", game=2, reason="The fan failed.")).status == 303
    state = await until(arena.visitor, match_id, finished)
    term.winner = state["standings"][0]["handle"]  # thinking time may have decided it
    assert [game["replays"] for game in state["games"]] == [0, 1] + [0] * 10
    assert sum(row["points"] for row in state["standings"]) == 12
    assert "judge: The fan failed." in (await arbiter.get(f"/staff/matches/{match_id}")).text
    assert "Voided by judge: The fan failed." in arena.admin("matches", "log", match_id).stdout
    assert await arena.sql("SELECT actor FROM audit_log WHERE action = 'match.replay'") == [("judge",)]
    for path in ("/staff/rounds", f"/staff/rounds/{match_id}", f"/rounds/{match_id}/games"):
        assert (await arbiter.get(path)).status == 200


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"tell_k": False}, "on /envs; add --tell-k"),
        (
            {"tell_k": False, "environments": {"own": [board("calm") | {"turn_rule": "default"}]}},
            "same board and K",
        ),
        ({"tell_k": False, "person": "operator"}, "is staff"),
        ({"environments": {"names": ["ladder"]}}, "4 environments at most, not 28"),
        ({"environments": {"names": ["final-00"]}}, "No public environment"),
        ({"environments": {"names": ["calm"], "draw": 1}}, "exactly one of"),
        ({"backups": ["bo", "ADA"]}, "three different people"),
        ({"backups": ["bo", "nobody"]}, "nobody"),
        ({"time_control": "3 minutes"}, "write one like 3/3/100/15/8"),
        ({"playoff_id": 1}, "no playoff 1"),
    ],
)
async def test_a_wrong_challenge_is_refused_with_the_fix(term, changes, words):
    with pytest.raises(grpc.aio.AioRpcError) as refused:
        await challenge(term, **changes)
    assert words in refused.value.details()


async def test_a_challenge_keeps_its_k_secret_and_outlives_a_sandbox_and_a_person(term, tmp_path):
    arena, (ada, bo, _) = term.arena, term.people
    (tmp_path / "metadata.json").write_text(json.dumps(board("slow", SECRET_K) | {"id": "k-8731"}))
    people = ["--person=ADA", "--backup=bo", "--backup=cy"]
    started = arena.admin_json(
        "playoff", "challenge", term.playoff["match"]["id"], *people, "--env-dir", tmp_path
    )
    match_id = started["match"]["id"]

    async def page():
        return (await arena.visitor.get(f"/matches/{match_id}")).text

    assert (await step(bo, (await ada.get(f"matches/{match_id}")).json, "start")).status == 403
    assert "Challenge: ada against" in (await arena.visitor.get("/playoff")).text
    assert "Game 1 begins when ada is ready." in await page()
    player, backup, bystander = [await Surfer.signed_in(each) for each in (ada, bo, await arena.student())]
    assert "You are to play" in (await player.get("/submissions")).text
    assert "You are a backup in" in (await backup.get("/submissions")).text
    assert "challenge" not in (await bystander.get("/submissions")).text
    # The agent takes longer over its first answer than act_soft_seconds, and keeps its turn.
    await play(ada, match_id, lambda state: state["games"][0]["status"] == "over")

    # The arena loses the sandbox in game 2, and a backup plays it again.
    await play(ada, match_id, lambda state: state["games"][1]["status"] == "playing" and mid_game(state))
    arena.services["sandboxd"].process.kill()
    await until(ada, match_id, lambda state: state["games"][1]["replays"])
    arena.admin_json("matches", "substitute", match_id, "bo")
    await play(bo, match_id, lambda state: state["games"][6]["status"] == "over")

    staff = await arena.student(staff=True)
    paths = ["envs", "/envs", "matches", f"matches/{match_id}?game=1", f"/matches/{match_id}"]
    paths += [f"matches/{match_id}/log", f"rounds/{match_id}", f"rounds/{match_id}/games"]
    paths += [f"games/{await stored.last_game_id(arena)}"]
    for caller in (arena.visitor, bo, staff):
        for path in paths:
            text = (await caller.get(path)).text
            assert not any(secret in text for secret in (str(SECRET_K), "87.31%", "k-8731")), path
    assert "K is secret" in await page()

    state = await play(bo, match_id)
    assert f"K = {SECRET_K}" in await page()
    assert "won the challenge." in await page()
    assert (await (await Surfer.signed_in(staff)).get(f"/staff/matches/{match_id}")).status == 200
    assert "challenge" not in (await backup.get("/submissions")).text
    assert [(game["person_color"], game["moves"]) for game in state["games"]] == [(1, 4), (-1, 4)] * 4
    assert [state["games"][0]["black"], state["games"][1]["white"]] == ["ada", "bo"]
    first, void, *_ = (await staff.get(f"matches/{match_id}/log"))["entries"]
    assert 1.1 < first["turns"][1]["seconds"] == pytest.approx(360 - first["turns"][1]["reserve_seconds"])
    assert (void["game"]["status"], void["voided_by"], len(void["turns"])) == ("void", None, 3)
    order = {"game": 1, "reason": "too late"}
    assert (
        "rests on"
        in (await staff.post(f"matches/{term.playoff['match']['id']}/replays", json=order))["detail"]
    )
    # Its K has now been shown, so it is no secret for the next challenge.
    with pytest.raises(grpc.aio.AioRpcError, match="in an earlier match"):
        await challenge(
            term, tell_k=False, environments={"own": [board("slow", SECRET_K) | {"turn_rule": "default"}]}
        )


@pytest.mark.long
async def test_a_person_plays_the_challenge_in_a_browser_while_a_visitor_watches(term):
    arena, di, inspector = term.arena, await term.arena.student("di"), Inspector()
    secret = {"own": [board("calm", 0.9317) | {"id": "k-9317", "turn_rule": "default"}]}

    async def sign_in(page, person):
        await page.goto(person.sign_in_url)
        await page.get_by_role("button", name="Sign in").click()
        await page.get_by_role("link", name=person.handle).first.wait_for()

    # The browser comes first: a skip for want of one must leave no live match in the others' way.
    async with browser_page(viewport={"width": 360, "height": 740}) as player:
        match_id = await challenge(term, person="di", environments=secret, tell_k=False)
        spectator = await player.context.browser.new_page()
        await spectator.goto(f"{arena.url}/playoff")
        await inspector.inspect(spectator, "playoff-played")
        await spectator.get_by_role("link", name="Challenge: di against").click()
        await expect(spectator.get_by_role("status")).to_have_text("Game 1 begins when di is ready.")
        await sign_in(player, di)
        await player.get_by_role("link", name=f"the challenge against {term.winner}").click()
        await player.get_by_role("button", name="Start game 1").click()
        await player.locator(".play-board button").first.click()
        await expect(spectator.locator(".play-board .white")).to_have_count(3)
        await expect(spectator.locator("#clocks .running")).to_contain_text("di")
        assert await spectator.locator("#play button").count() == 0
        await player.reload()
        assert await player.evaluate("document.documentElement.scrollWidth") <= 360
        await player.locator(".play-board button").first.click()
        for page in (player, spectator):
            await expect(page.get_by_role("status")).to_contain_text("Game 1 is over")
        await player.get_by_role("button", name="Start the next game").click()
        await expect(player.get_by_role("status")).to_contain_text("Game 2")
        await inspector.inspect(player, "match")
        await player.close()
        await expect(spectator.locator("#score")).to_contain_text("K is secret")

        await play(di, match_id)
        await expect(spectator.locator("#score")).to_contain_text("K = 0.9317")
        await expect(spectator.locator("#score")).to_contain_text("won the challenge.")
        await sign_in(spectator, await arena.student(staff=True))
        assert (await spectator.goto(f"{arena.url}/staff/matches/{match_id}")).ok
        await inspector.inspect(spectator, "match-log")
    assert inspector.problems == []


async def test_after_a_long_wait_for_the_agent_the_person_starts_the_clock_again(term):
    arena, ada = term.arena, term.people[0]
    match_id = await challenge(term)
    async with no_core_free(arena):
        await step(ada, await until(ada, match_id, my_turn), "start")
        ageing = "UPDATE scheduler.match_games SET changed_at = now() - interval '61 s' WHERE round_id = $1"
        await arena.sql(ageing, match_id)
    state = await until(ada, match_id, my_turn)
    assert (state["shown"]["steps"], state["shown"]["mover"]) == (["start"], 0)
    await step(ada, state, "start")
    assert "move" in (await until(ada, match_id, my_turn))["shown"]["steps"]
    await arena.staff.rounds.CancelRound(arena.staff.round_request(match_id))


async def test_a_suspended_account_is_passed_over_and_a_finalist_is_no_arbiter(term):
    arena, handles = term.arena, [row["handle"] for row in term.ratings]

    async def set_status(status):
        await arena.staff.people.SetStatus(
            StatusRequest(actor="operator", handles=handles[:1], status=status)
        )

    await set_status("suspended")
    request = pb.StartPlayoffRequest(actor="operator", time_control="1/1", environments={"names": ["calm"]})
    async with no_core_free(arena):  # or it could end before it is cancelled
        match = (await arena.staff.playoffs.StartPlayoff(request)).match
        assert list(match.agents) == handles[1:]
        arena.admin_json("accounts", "grant-staff", handles[1])
        with pytest.raises(grpc.aio.AioRpcError, match="named in this match"):
            await arena.staff.matches.OrderReplay(
                pb.ReplayOrder(actor=handles[1], id=match.id, game=1, reason="lost")
            )
        await arena.staff.rounds.CancelRound(arena.staff.round_request(match.id))
    await set_status("approved")


async def test_clocks_and_faults_lose_games_and_bring_no_replay(term):
    arena, ada = term.arena, term.people[0]
    match_id = await challenge(
        term, environments={"names": ["calm", "dies", "stalls", "unfit"]}, time_control="0:03/0"
    )
    assert "has not ended" in one_line_error(arena.admin("playoff", "start", "--env=calm"))
    await step(ada, await until(ada, match_id, my_turn), "start")
    await until(arena.visitor, match_id, lambda state: state["games"][0]["status"] == "over")
    await step(ada, await play(ada, match_id, lambda state: "move" in state["shown"]["steps"]), "resign")
    state = await play(ada, match_id)
    assert [(game["ending"], game["winner"] * game["person_color"]) for game in state["games"]] == [
        *[("out_of_time", -1), ("resigned", -1)],
        *[("fault", 1)] * 2,
        *[("out_of_time", 1)] * 2,
        *[("fault", 1)] * 2,
    ]
    assert not any(game["replays"] for game in state["games"])
    page = (await arena.visitor.get(f"/matches/{match_id}")).text
    assert "The agent has not won" in page
    assert AGENTS_WORDS not in page
    assert AGENTS_WORDS in arena.admin("rounds", "stderr", match_id, term.winner, "--environment=dies").stdout


async def test_a_friendly_holds_no_core_and_outlives_its_sandbox_and_the_gateway(term):
    arena, cy = term.arena, term.people[2]
    finalist = term.ratings[0]["handle"]  # whose newer upload would crash here
    playoff = f"--playoff={term.playoff['match']['id']}"
    [opened] = arena.admin_json("opponents", "open", finalist, playoff, "--env=short")["opponents"]
    wish = {"opponent_id": opened["id"], "environment": "calm"}
    assert (await cy.post("friendlies", json=wish | {"environment": "slow"})).status == 404
    surfer = await Surfer.signed_in(cy)
    assert "A finalist of" in (await surfer.get("/play/agents")).text
    match_id = int((await surfer.post("/play/agents", **wish)).headers["Location"].rpartition("/")[2])
    assert (await cy.post("friendlies", json=wish)).status == 409

    before = await play(cy, match_id, mid_game)
    async with no_core_free(arena):
        assert await stored.heats(arena, match_id, status="running")
    assert (await step(cy, before, "move", action=255)).status == 409
    arena.services["gateway"].process.kill()
    await stored.until_a_heat_is(arena, match_id, "idle")

    async def is_back():
        try:
            return await cy.get(f"matches/{match_id}")
        except OSError:
            return None

    assert (await eventually(is_back)).json == before
    move = {"action": before["shown"]["board"]["legal"][0]}
    both = await asyncio.gather(*(step(cy, before, "move", **move) for _ in range(2)))
    assert sorted(reply.status for reply in both) == [200, 409]
    state = await play(cy, match_id)
    assert [(game["ending"], game["replays"]) for game in state["games"]] == [("played_out", 0)] * 2
    assert match_id not in [each["id"] for each in (await cy.get("matches"))["matches"]]

    again = (await cy.post("friendlies", json=wish))["match"]["id"]
    arena.admin_json("opponents", "close", opened["id"])
    assert (await cy.get(f"matches/{again}"))["match"]["status"] == "cancelled"


async def test_an_open_opponent_keeps_its_tier_and_a_person_has_twenty_friendlies_a_day(term):
    arena, person = term.arena, await term.arena.student()
    spare = Environment(**board("calm") | {"id": "spare"}, turn_rule="default")
    await arena.staff.tiers.AddTier(TierRequest(actor="operator", name="spare", environments=[spare]))
    request = pb.OpenOpponentRequest(actor="operator", handle="TEAM-4", names=["spare"], time_control="1/1")
    [opened] = (await arena.staff.friendlies.OpenOpponent(request)).opponents
    with pytest.raises(grpc.aio.AioRpcError, match="opponents close"):
        await arena.staff.tiers.RemoveTier(TierRequest(actor="operator", name="spare"))
    wish = {"opponent_id": opened.id, "environment": "spare"}
    async with no_core_free(arena):  # or each would begin a trial
        for copies in (18, 0):
            left = await step(person, (await person.post("friendlies", json=wish)).json, "leave")
            assert left["match"]["status"] == "cancelled"
            await arena.sql(COPY_A_MATCH, left["match"]["id"], copies)
    assert (await person.post("friendlies", json=wish)).status == 429


async def test_a_disqualified_entrant_leaves_the_ratings_the_playoff_and_the_opponents(term):
    arena, out = term.arena, term.winner
    request = pb.OpenOpponentRequest(actor="operator", handle=out, names=["calm"], time_control="1/1")
    await arena.staff.friendlies.OpenOpponent(request)
    match_id = await challenge(term)
    cheat = DisqualifyRequest(actor="operator", handle=out, reason="copied", publicly=True)
    await arena.staff.final.Disqualify(cheat)
    assert (await arena.visitor.get(f"matches/{match_id}"))["match"]["status"] == "cancelled"
    ratings = await arena.visitor.get("ratings")
    assert [(row["games"], row["opponents"], row["qualifies"]) for row in ratings["ratings"]] == [
        (6, 3, False)
    ] * 4
    standings = (await arena.visitor.get(f"matches/{term.playoff['match']['id']}"))["standings"]
    assert sum(row["points"] for row in standings) == 6
    opponents = (await term.people[0].get("opponents"))["opponents"]
    assert out not in [row["handle"] for row in ratings["ratings"] + standings + opponents]
