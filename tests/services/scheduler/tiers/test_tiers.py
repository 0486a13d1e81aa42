import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from arena_client import preset
from arena_client.boards.draw import draw_tier
from arena_client.boards.objectives import suite_of
from arena_common.database import open_pool, transaction
from arena_common.errors import ArenaError
from arena_proto.v1.final_pb2 import DrawFinalRequest
from arena_scheduler.final.service import Final
from arena_scheduler.tiers import store as tiers
from tests.support.arena import arena_without_worker
from tests.support.data.played_final import draw_small_final
from tests.support.spare_arenas import empty_arena


async def test_the_public_tiers_are_served_with_their_k(still_arena):
    served = await still_arena.visitor.get("envs")
    assert [(each["board"], each["k"], each["turn_limit"]) for each in served["practice"]] == [
        (list(preset(number).board), preset(number).k, preset(number).turn_limit) for number in range(56)
    ]
    assert [each["id"] for each in served["ladder"]] == [f"ladder-{number:02}" for number in range(28)]


def has_variants(environments):
    return any(each["capture_through_obstacles"] or each["turn_rule"] != "default" for each in environments)


async def test_the_other_rules_are_drawn_only_where_staff_ask(still_arena, tmp_path):
    assert not has_variants((await still_arena.visitor.get("envs"))["ladder"])
    async with arena_without_worker(tmp_path, ladder_variants=True) as arena:
        assert has_variants((await arena.visitor.get("envs"))["ladder"])
        arena.admin_json("final", "draw", "--variants")
        assert has_variants(json.loads((tmp_path / "secret" / "final.json").read_text())["environments"])


async def test_a_draw_avoids_the_boards_that_staff_made(monkeypatch):
    secret = bytes(32)
    monkeypatch.setattr(tiers, "secrets", SimpleNamespace(token_bytes=bytes, token_hex=lambda _: "x"))
    [first_choice] = draw_tier(secret, "hidden-x", size=1)
    async with empty_arena() as arena, open_pool(arena.settings, "scheduler") as pool:
        async with transaction(pool) as connection:
            await tiers.store_tier(connection, "week-5", [replace(first_choice, id="mine")])
        [drawn] = await tiers.draw_hidden(pool, size=1)
        assert (drawn.k, drawn.board != first_choice.board) == (first_choice.k, True)

        asked = []

        async def seal(request, timeout):
            asked.extend(each.id for each in request.taken)
            return SimpleNamespace(digest="0" * 64, ids=[], mover_key=bytes(16))

        async def staff_handle(actor):
            return actor

        peers = SimpleNamespace(envd=SimpleNamespace(SealFinal=seal), staff_handle=staff_handle)
        await Final(pool, peers).DrawFinal(DrawFinalRequest(actor="operator"), None)
        assert {"mine", "ladder-00"} <= set(asked)


async def test_an_unused_ladder_changes_its_suite_and_a_used_one_does_not(monkeypatch):
    monkeypatch.setattr(
        tiers, "draw_tier", lambda *names, **options: draw_tier(*names, **options | {"size": 3})
    )
    monkeypatch.setattr(tiers, "secrets", SimpleNamespace(token_bytes=bytes, token_hex=lambda _: "x"))
    async with empty_arena() as arena, open_pool(arena.settings, "scheduler") as pool:
        for suite in ("open", None, "open"):
            await tiers.create_public_tiers(pool, variants=False, suite=suite)
            assert await tiers.ladder_suite(pool) == "open"
        assert suite_of(await tiers.draw_hidden(pool)) == "open"
        assert (
            "The suite is paper or open"
            in (await (await arena.student(staff=True)).post("staff/final/draw", json={"suite": "Open!"}))[
                "detail"
            ]
        )
        student, submission = await arena.entrant()
        await student.start_run(submission)
        with pytest.raises(ArenaError, match="from the open suite, and round 1 depends on it"):
            await tiers.create_public_tiers(pool, variants=False, suite="paper")
        await draw_small_final(arena)
        with pytest.raises(ArenaError, match="the sealed final depends on it"):
            await tiers.create_public_tiers(pool, variants=False, suite="paper")
