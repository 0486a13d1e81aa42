import asyncio
import time

import pytest

from arena_common.errors import ArenaError
from arena_common.settings import Settings
from arena_gateway.providers.oidc import GOOGLE, OpenIdProvider, vouched_claims
from arena_gateway.providers.trips import Trip
from arena_gateway.web.problems import Problem
from arena_ops.serve import SERVICES
from tests.support.arena import another_gateway
from tests.support.campus.canvas import Canvas
from tests.support.campus.course import (
    OPERATOR,
    choose_handle,
    connected_course,
    handle_of,
    import_rows,
    launch,
    roster_of,
    says,
    sign_up,
)
from tests.support.campus.keys import unpublished_key
from tests.support.campus.moodle import Moodle
from tests.support.campus.openid import Entra, Google, OpenId, openid_stand_in
from tests.support.data import edits
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


def settings_for(provider, **more):
    return {
        "oidc_issuer": provider.issuer,
        "oidc_client_id": provider.client_id,
        "oidc_client_secret": provider.client_secret,
        **more,
    }


@pytest.fixture(scope="module")
async def site():
    async with (
        empty_arena() as arena,
        openid_stand_in() as provider,
        another_gateway(arena, **settings_for(provider, oidc_roster_claim="uid")) as url,
    ):
        yield arena, provider, url


@pytest.fixture
async def arena(site):
    await edits.forget_roster(site[0])
    return site[0]


@pytest.fixture
def provider(site):
    site[1].token_overrides, site[1].signing_key, site[1].error = {}, None, None
    site[1].new_user()
    return site[1]


@pytest.fixture
def surfer(site):
    return Surfer(site[2])


async def is_newcomer(provider, surfer):
    return (await provider.sign_in(surfer)).headers["Location"] == "/sign-up"


async def status_of(arena, handle):
    return (await arena.accounts())[handle].status


async def user_of(stand_in, **settings):
    """With no arena."""
    provider, trip = OpenIdProvider.of(Settings(**settings_for(stand_in, **settings))), Trip()
    callback = await stand_in.answer(await provider.authorize_url(trip))
    return (await provider.sign_in(callback.partition("code=")[2].partition("&")[0], trip)).user


async def test_a_verified_address_links_and_approves_and_the_account_follows_the_subject(
    arena, provider, surfer
):
    await import_rows(arena, {"student_id": "1", "email": provider.user["email"].upper()})
    assert "/oidc/start" in (await surfer.get("/sign-in")).text
    assert await is_newcomer(provider, surfer)
    assert 'name="handle" value=""' in (await surfer.get("/sign-up")).text
    await choose_handle(surfer, "verified")
    assert (await roster_of(arena))["1"].account.status == "approved"

    address, provider.user["email"], again = provider.user["email"], "renamed@example.edu", Surfer(surfer.url)
    provider.keys.rotate()
    assert (await provider.sign_in(again, "/oidc/start?next=/runs")).headers["Location"] == "/runs"
    assert await handle_of(again) == "verified"
    provider.new_user(email=address)  # its next owner
    assert await is_newcomer(provider, Surfer(surfer.url))


async def test_only_a_vouched_claim_finds_a_row_or_an_account(arena, provider, surfer):
    old = await arena.student()
    rows = {"student_id": "1", "email": "ada@example.edu", "handle": old.handle}, {"student_id": "bo7"}
    await import_rows(arena, *rows, {"student_id": "3", "email": "cy@example.edu"})
    for handle, claims in {
        "unverified": {"email": "ada@example.edu", "email_verified": False},
        "unsaid": {"email": "cy@example.edu", "email_verified": None, "preferred_username": "bo7"},
    }.items():
        provider.new_user(**claims)
        browser = Surfer(surfer.url)
        assert await is_newcomer(provider, browser)
        await choose_handle(browser, handle)
        assert await status_of(arena, handle) == "pending"
    assert [row.account.handle for row in (await roster_of(arena)).values()] == [old.handle, "", ""]

    provider.new_user(uid="bo7")
    await provider.sign_in(browser := Surfer(surfer.url))
    await choose_handle(browser, "by-claim")
    assert (await roster_of(arena))["bo7"].account.handle == "by-claim"
    provider.new_user(email="ada@example.edu")
    await provider.sign_in(surfer)
    assert await handle_of(surfer) == old.handle


async def test_a_later_roster_links_those_who_came_first(arena, provider, surfer):
    await provider.sign_in(surfer)
    await choose_handle(surfer, "early")
    report = await import_rows(arena, {"student_id": "1", "email": provider.user["email"]}, approve=True)
    assert report.approved == ["early"]


async def test_an_address_that_the_lms_gave_leads_to_no_account(arena, provider, surfer):
    async with connected_course(arena, Canvas) as canvas:
        ada = canvas.add(email=provider.user["email"])
        await sign_up(canvas, ada, "from-the-course")
        assert await is_newcomer(provider, surfer)
        assert "seem to have an account" in (await surfer.get("/sign-up")).text
        provider.new_user(uid=ada.login)
        await provider.sign_in(browser := Surfer(surfer.url))
        assert await handle_of(browser) == "from-the-course"


@pytest.mark.parametrize("way", ["launch", "sync", "email"])
async def test_what_a_classmate_typed_into_moodle_joins_no_accounts(arena, provider, surfer, way):
    async with connected_course(arena, Moodle) as moodle:
        victims_id = f"victim-{way}"
        thief = moodle.add(sis_id=None if way == "email" else victims_id)
        if way == "sync":
            await asyncio.to_thread(arena.admin_json, "roster", "sync")  # this thread serves Moodle
        else:
            if way == "email":
                await import_rows(arena, {"student_id": victims_id, "email": thief.email})
            await sign_up(moodle, thief, f"thief-{way}")
        provider.new_user(uid=victims_id)
        assert await is_newcomer(provider, surfer)
        await choose_handle(surfer, victims_id)
        await launch(moodle, thiefs_browser := Surfer(arena.url), thief)
        assert await handle_of(thiefs_browser) != victims_id
        assert (await roster_of(arena))[victims_id].account.handle != victims_id


async def test_a_typed_address_leads_to_no_account_after_the_lms_is_removed(arena, provider, surfer):
    async with connected_course(arena, Moodle) as moodle:
        await sign_up(moodle, moodle.add(email=provider.user["email"]), "typed-it")
        await arena.staff.lti.RemovePlatform(OPERATOR)
        assert await is_newcomer(provider, surfer)


async def test_with_no_roster_an_id_that_both_vouch_for_leads_to_one_account(arena, provider, surfer):
    async with connected_course(arena, Canvas) as canvas:
        ada = canvas.add()
        provider.new_user(uid=ada.sis_id)
        await provider.sign_in(surfer)
        await choose_handle(surfer, "came-by-oidc")
        await launch(canvas, Surfer(arena.url), ada)
        account = (await roster_of(arena))[ada.sis_id].account
        assert (account.handle, account.status) == ("came-by-oidc", "approved")


async def test_a_bad_answer_is_refused_with_its_reason(provider, surfer):
    for provider.token_overrides, words in [
        ({"nonce": "another"}, "begun elsewhere"),
        ({"nonce": None}, "begun elsewhere"),
        ({"aud": "another"}, "another application"),
        ({"iss": "https://elsewhere.example"}, "not registered with"),
        ({"exp": int(time.time()) - 300}, "has expired"),
    ]:
        assert says(await provider.sign_in(surfer), 403, words)
    provider.token_overrides, provider.signing_key = {}, unpublished_key()
    assert says(await provider.sign_in(surfer), 403, "not signed with a key")
    provider.signing_key = None
    callback = await provider.answer((await surfer.get("/oidc/start")).headers["Location"])
    assert says(await Surfer(surfer.url).get(callback), 400, "another tab or browser")
    cookies = dict(surfer.cookies)
    assert (await surfer.get(callback)).status == 303
    surfer.cookies = cookies
    assert says(await surfer.get(callback), 400, "has been used")
    provider.error = "access_denied"
    assert says(await provider.sign_in(surfer), 403, "You cancelled")


async def test_providers_habits():
    async with openid_stand_in(OpenId) as plain:
        plain.only_in_userinfo, plain.auth_methods = True, ["client_secret_post"]
        assert (await user_of(plain)).vouched == [f"email:{plain.user['email']}"]
        plain.userinfo_overrides = {"sub": "another"}
        with pytest.raises(Problem, match="different people"):
            await user_of(plain)
        with pytest.raises(Problem, match="client id or secret"):
            await user_of(plain, oidc_client_secret="wrong")
    with pytest.raises(Problem, match="down or slow"):
        await user_of(plain)
    async with openid_stand_in(Google) as google:
        google.omits_scheme = True
        assert (await user_of(google)).issuer == google.issuer
        assert vouched_claims(google.user, GOOGLE, None)
        assert not vouched_claims(google.new_user(hd=None), GOOGLE, None)
    async with openid_stand_in(Entra) as entra:
        assert not (await user_of(entra)).vouched
        named = await user_of(entra, oidc_roster_claim="preferred_username")
        assert f"email:{entra.user['email']}" in named.vouched
        with pytest.raises(Problem, match="your own tenant"):
            await user_of(entra, oidc_issuer=entra.common_issuer)


def test_settings():
    whole = {"oidc_issuer": "https://login.example.edu", "oidc_client_id": "id", "oidc_client_secret": "hush"}
    assert OpenIdProvider.of(Settings()) is None
    assert "hush" not in repr(Settings(**whole))
    for change, words in [
        ({"oidc_client_secret": None}, "oidc_client_secret is missing"),
        ({"oidc_issuer": "http://login.example.edu"}, "https://"),
        ({"oidc_roster_claim": "email"}, "only if it is verified"),
    ]:
        with pytest.raises(ArenaError, match=words):
            OpenIdProvider.of(Settings(**whole | change))
    assert [name for name, spec in SERVICES.items() if "oidc_client_secret" in spec.settings] == ["gateway"]
