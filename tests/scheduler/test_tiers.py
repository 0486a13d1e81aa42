import hashlib
import json

from arena_client import preset


async def test_the_public_tiers_are_served_with_their_k(still_arena):
    tiers = await still_arena.visitor.get("envs")
    assert [(each["board"], each["k"], each["turn_limit"]) for each in tiers["practice"]] == [
        (list(preset(number).board), preset(number).k, preset(number).turn_limit) for number in range(56)
    ]
    assert [each["id"] for each in tiers["ladder"]] == [f"ladder-{number:02}" for number in range(28)]


async def test_the_final_is_drawn_once_and_stays_inside_envd(still_arena):
    drawn = still_arena.admin_json("tiers", "draw-final")
    sealed = (still_arena.home.path / "secret" / "final.json").read_bytes()
    assert drawn == {"digest": hashlib.sha256(sealed).hexdigest(), "environments": 28}
    assert still_arena.admin_json("tiers", "draw-final", "--variants") == drawn

    public = (await still_arena.visitor.get("envs")).json
    assert set(public) == {"practice", "ladder"}
    final_boards = {tuple(each["board"]) for each in json.loads(sealed)["environments"]}
    assert len(final_boards) == 28
    assert not final_boards & {tuple(each["board"]) for tier in public.values() for each in tier}
    assert await still_arena.sql("SELECT count(*) FROM scheduler.environments") == [(56 + 28,)]
