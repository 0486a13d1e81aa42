from arena_client import preset


async def test_the_public_tiers_are_served_with_their_k(still_arena):
    tiers = await still_arena.visitor.get("envs")
    assert [(each["board"], each["k"], each["turn_limit"]) for each in tiers["practice"]] == [
        (list(preset(number).board), preset(number).k, preset(number).turn_limit) for number in range(56)
    ]
    assert [each["id"] for each in tiers["ladder"]] == [f"ladder-{number:02}" for number in range(28)]
