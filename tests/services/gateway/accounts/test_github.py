import asyncio
import html
import json
import re

import pytest
from yarl import URL

from arena_common.settings import Settings
from arena_gateway.pages.visits import own_name
from arena_gateway.providers.github import GitHubApp
from arena_gateway.web.problems import Problem
from arena_proto.v1.people_pb2 import StatusRequest
from tests.support.arena import Caller, another_gateway
from tests.support.site.accessibility import Inspector
from tests.support.site.browser import browser_page
from tests.support.site.github import (
    CLIENT_SECRET,
    TOKEN,
    USER,
    answering,
    github_stand_in,
    hanging_up,
    never_answering,
)
from tests.support.site.web import Surfer


@pytest.fixture(scope="module")
async def site(still_arena):
    async with (
        github_stand_in() as github,
        another_gateway(still_arena, log_level="debug", **github.settings) as url,
    ):
        yield github, url


@pytest.fixture
def github(site):
    site[0].mishaps.clear()
    site[0].new_user()
    return site[0]


@pytest.fixture
def surfer(site):
    return Surfer(site[1])


async def arrive(github, surfer):
    assert (await github.sign_in(surfer)).headers["Location"] == "/sign-up"
    return await surfer.get("/sign-up")


async def join(github, surfer):
    await arrive(github, surfer)
    assert (await surfer.post("/sign-up", handle=github.user["login"])).headers["Location"] == "/account"
    return github.user["login"]


async def approve(arena, handle):
    await arena.staff.people.SetStatus(StatusRequest(actor="operator", handles=[handle], status="approved"))


async def made_by_staff(arena, url):
    student = await arena.student()
    student.url = url
    surfer = await Surfer.signed_in(student)
    return student, surfer, re.search(r"/github/link\?csrf=\w+", (await surfer.get("/account")).text)[0]


def says(reply, status, words):
    assert reply.status == status
    return words in html.unescape(reply.text)


@pytest.mark.long
async def test_a_newcomer_joins_is_approved_makes_a_token_and_signs_out_in_chromium(
    still_arena, github, surfer
):
    async with browser_page(permissions=["clipboard-read", "clipboard-write"]) as page:
        await page.goto(f"{surfer.url}/sign-in")
        await page.get_by_role("link", name="Sign in with GitHub").click()
        await page.get_by_role("button", name="Authorize").click()
        assert await page.get_by_label("Handle").input_value() == github.user["login"]
        await (inspector := Inspector()).inspect(page, "sign-up")
        await page.get_by_label("Handle").press("Enter")
        await page.get_by_text("Waiting for approval").wait_for()
        await inspector.inspect(page, "account-pending")
        assert inspector.problems == []
        await approve(still_arena, github.user["login"])
        await page.get_by_label("Name of a new token").fill("laptop")
        await page.get_by_role("button", name="Create token").click()
        await page.wait_for_load_state()
        await page.get_by_role("button", name="Copy").click()
        await page.get_by_role("button", name="Copied").wait_for()
        script = Caller(surfer.url, token=await page.evaluate("navigator.clipboard.readText()"))
        assert (await script.get("me"))["github_login"] == github.user["login"]
        page.once("dialog", lambda dialog: dialog.accept())
        await page.get_by_role("button", name="Revoke laptop").click()
        await page.get_by_text("You have no tokens").wait_for()
        await page.get_by_role("button", name="Sign out").click()
        await page.get_by_role("banner").get_by_role("link", name="Sign in").wait_for()
        assert [cookie["name"] for cookie in await page.context.cookies()] == [
            own_name("arena_visitor", page.url)
        ]


async def test_each_trip_has_its_own_state_and_challenge_and_asks_for_no_scope(github, surfer):
    first, second = [URL((await surfer.get("/github/sign-in")).headers["Location"]).query for _ in range(2)]
    assert set(first) == {"client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method"}
    assert {name for name in first if first[name] != second[name]} == {"state", "code_challenge"}
    assert first["redirect_uri"] == f"{surfer.url}/github/callback"


async def test_joining_asks_only_for_a_handle_and_suggests_the_login(github, surfer):
    assert "<input" not in (await surfer.get("/sign-in")).text
    form = (await arrive(github, surfer)).text
    fields = dict(re.findall(r'<input [^>]*name="(\w+)"(?: value="(.*?)")?', form))
    assert fields == {"csrf": surfer.csrf, "handle": github.user["login"]}


async def test_an_account_follows_the_id_and_not_the_login(still_arena, github, surfer):
    handle = await join(github, surfer)
    await approve(still_arena, handle)
    github.user["login"] = f"{handle}-renamed"
    returning = Surfer(surfer.url)
    assert (await github.sign_in(returning)).headers["Location"] == "/submissions"
    assert says(await returning.get("/account"), 200, f"{handle}-renamed")
    actions = await still_arena.sql("SELECT action FROM audit_log WHERE actor = $1 ORDER BY id", handle)
    assert [action.removeprefix("account.") for (action,) in actions] == [
        "add",
        "sign_in",
        "rename_github",
        "sign_in",
    ]
    github.new_user(login=handle)
    assert says(await arrive(github, Surfer(surfer.url)), 200, "Choose your handle")


async def test_next_survives_the_trip_and_a_failed_one(still_arena, github, surfer):
    await approve(still_arena, await join(github, Surfer(surfer.url)))
    link = r'href="(/github/sign-in[^"]*)"'
    start = re.search(link, (await surfer.get("/sign-in", params={"next": "/runs?page=2&b=c"})).text)[1]
    again = re.search(link, (await github.sign_in(surfer, start, agree=False)).text)[1]
    assert (await github.sign_in(surfer, again)).headers["Location"] == "/runs?page=2&b=c"
    assert (await github.sign_in(surfer, "/github/sign-in?next=//a.invalid")).headers[
        "Location"
    ] == "/submissions"


async def test_a_taken_or_bad_handle_is_shown_in_the_form_and_can_be_mended(github, surfer):
    await arrive(github, surfer)
    assert says(await surfer.post("/sign-up", handle="OPERATOR"), 409, "is taken")
    for handle in ("", "two words", '"><b>', "a\0", "-a", "x" * 100_000):
        reply = await surfer.post("/sign-up", handle=handle)
        assert says(reply, 400, "can't be a handle")
        assert ('aria-invalid="true"' in reply.text, "<b>" in reply.text) == (True, False)
    assert (await surfer.post("/sign-up", handle=github.user["login"], csrf="0")).status == 403
    assert (await surfer.post("/sign-up", handle=f" {github.user['login']} ")).status == 303
    assert (await surfer.get("/sign-up")).headers["Location"] == "/account"


async def test_a_ticket_cannot_be_made_up_kept_too_long_or_used_as_a_session(still_arena, github, surfer):
    await arrive(github, surfer)
    ticket = surfer.cookies[own_name("arena_ticket", surfer.url)]
    surfer.cookies |= {
        own_name("arena_ticket", surfer.url): str(github.user["id"]),
        own_name("arena_session", surfer.url): ticket,
    }
    assert (await surfer.get("/account")).status == 401
    assert says(await surfer.post("/sign-up", handle="made-up"), 401, "sign in with GitHub")
    surfer.cookies[own_name("arena_ticket", surfer.url)] = ticket
    await still_arena.sql(
        "UPDATE registry.tickets SET expires_at = now() WHERE github_id = $1", github.user["id"]
    )
    assert says(await surfer.get("/sign-up"), 401, "has expired")
    assert says(await surfer.post("/sign-up", handle="too-late"), 401, "has expired")


async def test_two_browsers_make_one_account(github, surfer):
    other = Surfer(surfer.url)
    await arrive(github, other)
    handle = await join(github, surfer)
    assert says(await other.post("/sign-up", handle=f"{handle}-2"), 401, "has an account here")


async def test_a_class_behind_one_address_joins_at_once(github, surfer):
    trips = []
    for _ in range(100):
        student, login = Surfer(surfer.url), github.new_user()["login"]
        trips.append(
            (student, login, await github.answer((await student.get("/github/sign-in")).headers["Location"]))
        )

    async def finish(student, login, callback):
        await student.get((await student.get(callback)).headers["Location"])
        return (await student.post("/sign-up", handle=login)).status

    assert set(await asyncio.gather(*(finish(*trip) for trip in trips))) == {303}


async def test_a_sign_up_goes_on_at_a_new_gateway_and_behind_https_every_cookie_is_secure(
    still_arena, github, surfer
):
    await arrive(github, surfer)
    async with another_gateway(still_arena, public_url="https://arena.invalid", **github.settings) as url:
        surfer.cookies = {name.rpartition("_")[0]: value for name, value in surfer.cookies.items()}  # no port
        surfer.url = url
        replies = [await surfer.post("/sign-up", handle=github.user["login"])]
        github.new_user()
        visitor = Surfer(url)
        replies += [
            await visitor.get("/github/sign-in"),
            await github.sign_in(visitor),
            await visitor.get("/sign-up"),
        ]
    cookies = [cookie for reply in replies for cookie in reply.headers.getall("Set-Cookie")]
    names = {cookie.partition("=")[0] for cookie in cookies}
    assert names == {"arena_session", "arena_ticket", "arena_github", "arena_visitor"}
    assert all({"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; ")) for cookie in cookies)


async def test_a_callback_counts_only_in_the_browser_that_began_it_and_only_once(github, surfer):
    callback = await github.answer((await surfer.get("/github/sign-in")).headers["Location"])
    other = Surfer(surfer.url)
    for cookie in ("", "%%%", "e30", "bnVsbA"):
        other.cookies[own_name("arena_github", other.url)] = cookie
        assert says(await other.get(callback), 400, "another tab or browser")
    state = URL((await other.get("/github/sign-in")).headers["Location"]).query["state"]
    for path in (callback, "/github/callback", "/github/callback?state=%ff%00&code=1"):
        assert says(await other.get(path), 400, "another tab or browser")
    cookies = dict(surfer.cookies)
    assert (await surfer.get(callback)).status == 303
    assert says(await surfer.get(callback), 400, "another tab or browser")
    surfer.cookies = cookies
    assert says(await surfer.get(callback), 400, "has been used")
    # With the right state, PKCE still keeps another browser's code out.
    callback = await github.answer((await surfer.get("/github/sign-in")).headers["Location"])
    assert says(await other.get(str(URL(callback).update_query(state=state))), 400, "has expired")


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("error=access_denied", 403, "You cancelled"),
        ("error=redirect_uri_mismatch", 502, "wrong callback URL"),
        ("error=application_suspended", 502, "suspended"),
        ("error=call-us%ff&error_description=call-us", 400, "did not sign you in"),
        ("code=", 400, "did not sign you in"),
        ("code=%ff%00", 400, "has expired"),
    ],
)
async def test_an_error_in_the_callback_is_explained(github, surfer, query, status, words):
    state = URL((await surfer.get("/github/sign-in")).headers["Location"]).query["state"]
    reply = await surfer.get(f"/github/callback?state={state}&{query}")
    assert says(reply, status, words)
    assert "call-us" not in reply.text


def replying(**fields):
    return answering(text=json.dumps(fields), content_type="application/json")


@pytest.mark.parametrize(
    ("path", "mishap", "status", "words"),
    [
        (TOKEN, replying(error="incorrect_client_credentials"), 502, "client id or secret"),
        (TOKEN, replying(error="unverified_user_email"), 403, "verify your email"),
        (TOKEN, replying(), 400, "did not sign you in"),
        (TOKEN, replying(access_token="a\nb"), 503, "GitHub is down"),
        (TOKEN, replying(access_token="revoked"), 503, "GitHub is down"),
        (TOKEN, answering(text="<html>Unicorn!"), 503, "GitHub is down"),
        (TOKEN, answering(502), 503, "GitHub is down"),
        (TOKEN, hanging_up, 503, "GitHub is down"),
        (USER, answering(403), 503, "GitHub is down"),
        (USER, replying(login="no-id"), 503, "GitHub is down"),
        (USER, replying(id=2**63, login="huge"), 503, "GitHub is down"),
        (USER, replying(id=5, login="a\0"), 503, "GitHub is down"),
    ],
)
async def test_a_failure_at_github_is_explained_and_the_next_try_works(
    github, surfer, path, mishap, status, words
):
    github.mishaps[path] = mishap
    assert says(await github.sign_in(surfer), status, words)
    assert not any(surfer.cookies.values())
    github.mishaps.clear()
    assert (await arrive(github, surfer)).status == 200


async def test_a_slow_github_is_given_up_on(github):
    github.mishaps[TOKEN] = never_answering
    with pytest.raises(Problem, match="down or slow"):
        await GitHubApp(Settings(**github.settings), patience_seconds=0.05).user("code", "verifier")


async def test_no_secret_of_githubs_is_logged_or_stored(still_arena, github, surfer):
    await join(github, surfer)
    github.mishaps[USER] = answering(500)
    await github.sign_in(surfer)
    kept = "".join(log.read_text() for log in still_arena.home.logs.iterdir())
    for table in ("registry.accounts", "registry.credentials", "registry.tickets", "audit_log"):
        kept += str(await still_arena.sql(f"SELECT each::text FROM {table} each"))
    assert "github_failed" in kept
    assert not [secret for secret in (CLIENT_SECRET, *github.tokens) if secret in kept]


async def test_an_account_that_staff_made_is_linked_to_one_github_user_for_good(still_arena, github, surfer):
    student, owner, link = await made_by_staff(still_arena, surfer.url)
    assert (await owner.get("/github/link")).status == 403
    assert (await github.sign_in(owner, link)).headers["Location"] == "/account"
    login = github.user["login"]
    await github.sign_in(surfer)
    assert says(await surfer.get("/account"), 200, student.handle)
    _, other, other_link = await made_by_staff(still_arena, surfer.url)
    assert (await other.get(link)).status == 403
    assert says(await github.sign_in(other, other_link), 409, "has another account here")
    github.new_user()
    assert says(await github.sign_in(owner, link), 409, "linked to another GitHub user")
    assert (await student.get("me"))["github_login"] == login


async def test_linking_is_only_for_the_account_that_began_it(still_arena, github, surfer):
    _, owner, link = await made_by_staff(still_arena, surfer.url)
    callback = await github.answer((await owner.get(link)).headers["Location"])
    student, other, _ = await made_by_staff(still_arena, surfer.url)
    session = own_name("arena_session", owner.url)
    owner.cookies[session] = other.cookies[session]
    assert says(await owner.get(callback), 403, "signed out on the way")
    assert (await student.get("me"))["github_login"] is None


async def test_past_the_rate_limit_github_is_not_asked(still_arena, github):
    async with another_gateway(still_arena, sign_ins_per_minute=1, **github.settings) as url:
        await arrive(github, Surfer(url))
        tokens = len(github.tokens)
        reply = await github.sign_in(Surfer(url))
    assert says(reply, 429, "sign-ins in a minute")
    assert ("Retry-After" in reply.headers, len(github.tokens)) == (True, tokens)
