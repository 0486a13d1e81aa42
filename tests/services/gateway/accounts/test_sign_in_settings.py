from ipaddress import ip_network

import pytest

from arena_common.errors import ArenaError
from arena_common.settings import Settings, load_settings
from arena_gateway.web.rate_limits import client_of
from arena_ops.serve import SERVICES
from tests.support.arena import another_gateway
from tests.support.site.web import Surfer


@pytest.mark.parametrize(
    "line",
    [
        "github_client_secret = 'hunter2 '",
        "github_client_secret = ['hunter2']",
        "github_client_secret = hunter2",
        "github_secret = 'hunter2'",
        "github_token_url = 'hunter2'",
    ],
)
def test_a_settings_error_does_not_repeat_the_secret(tmp_path, line):
    (tmp_path / "arena.toml").write_text(line)
    with pytest.raises(ArenaError, match=r"arena\.toml") as error:
        load_settings(tmp_path / "arena.toml")
    assert "hunter2" not in f"{error.value} {error.value.__cause__}"


def test_only_the_gateway_gets_the_secret():
    settings = Settings(github_client_secret="hunter2")
    told = [
        name for name, spec in SERVICES.items() if "hunter2" in settings.as_variables(spec.settings).values()
    ]
    assert told == ["gateway"]
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("given", "missing"),
    [("github_client_id", "github_client_secret"), ("github_client_secret", "github_client_id")],
)
async def test_half_a_github_app_stops_the_gateway_from_starting(still_arena, given, missing):
    with pytest.raises(ArenaError, match=f"{missing} is missing") as error:
        async with another_gateway(still_arena, **{given: "hunter2"}):
            pass
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("hops", "client"),
    [
        (["", "192.0.2.1"], "192.0.2.1"),
        (["192.0.2.9", "192.0.2.1"], "192.0.2.1"),
        (["192.0.2.9", " 192.0.2.1", "127.0.0.1"], "192.0.2.1"),
        (["192.0.2.1", "10.0.0.2", "::ffff:127.0.0.1"], "192.0.2.1"),
        (["192.0.2.9", "nonsense", "127.0.0.1"], "127.0.0.1"),
        (["2001:db8::1:2%eth0", "::1"], "2001:db8::/64"),
    ],
)
def test_the_client_is_the_last_hop_that_is_not_our_proxy(hops, client):
    assert client_of(hops, [*Settings().trusted_proxies, ip_network("10.0.0.0/8")]) == client


async def test_sign_ins_are_limited_for_each_address_behind_the_proxy(still_arena):
    async with another_gateway(still_arena, sign_ins_per_minute=2) as url:
        visitor = Surfer(url)
        await visitor.get("/sign-in/guess")
        replies = [
            await visitor.post(path, headers={"X-Forwarded-For": hops})
            for path, hops in [
                ("/sign-in/guess", "192.0.2.1"),
                ("/sign-up", "192.0.2.1"),
                ("/sign-in/guess", "192.0.2.7, 192.0.2.1"),
                ("/sign-in/guess", "192.0.2.2"),
            ]
        ]
    assert [reply.status for reply in replies] == [401, 401, 429, 401]
    assert 0 < int(replies[2].headers["Retry-After"]) <= 60
