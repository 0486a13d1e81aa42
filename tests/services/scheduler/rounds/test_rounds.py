"""Dry runs, estimates, an entrant's re-runs and stderr, with the staff's pages for them."""

import asyncpg
import pytest
from grpc.aio import AioRpcError

from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_common.agent_text import harmless, readable
from arena_common.estimates import estimate_lines
from arena_common.net.messages import to_json
from arena_proto.v1 import final_pb2
from arena_proto.v1 import scheduler_pb2 as pb
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_scheduler.rounds.estimates import (
    HAND_OVER_SECONDS,
    PAIRING_SECONDS,
    SANDBOX_SECONDS,
    Capacity,
    ResourceUse,
    cost,
)
from tests.support.arena import shorten
from tests.support.data import edits, stored
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import AGENTS_WORDS, fail_run, finish_league, play_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

HEATS = 6
FAULTS = {("Ada", 3): "crash", ("Ada", 5): "call_timeout", ("cy", 5): "crash"}


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        await shorten(arena, heats=HEATS)
        entrants = [await arena.entrant(handle) for handle in ("Ada", "bob", "cy")]
        arena.ada = entrants[0][0]
        arena.teacher = await Surfer.signed_in(await arena.student(staff=True))
        arena.first_estimate = await estimate(arena)
        yield arena


async def estimate(arena):
    entries = await arena.staff.rounds.PreviewLeague(StaffRequest(actor="operator"))
    return (await arena.staff.with_estimate(entries, "final"))[1]


async def start(arena, tier="ladder", **options):
    return await arena.staff.rounds.StartLeague(pb.StartLeagueRequest(actor="operator", tier=tier, **options))


async def rerun(arena, round_id, entrant="ada", reason="The disk was full.", actor="operator"):
    request = pb.RerunRequest(actor=actor, id=round_id, entrant=entrant, reason=reason)
    return (await arena.staff.rounds.Rerun(request)).id


async def inspect(arena, round_id):
    return await arena.staff.rounds.InspectRound(arena.staff.round_request(round_id))


async def games(arena, round_id):
    return [game async for game in arena.staff.rounds.ListGames(arena.staff.round_request(round_id))]


async def output(arena, round_id, actor="operator", handle="ada", **options):
    request = pb.OutputRequest(actor=actor, id=round_id, handle=handle, **options)
    return to_json(readable([each async for each in arena.staff.rounds.ReadOutput(request)]))


async def test_a_hidden_dry_run_is_for_staff_only_and_is_never_published(arena):
    dry = await start(arena, "hidden", dry_run=True, budget=10)
    await finish_league(arena, dry.id)
    assert dry.budget == 10
    with pytest.raises(AioRpcError, match="never published"):
        await arena.staff.rounds.PublishRound(arena.staff.round_request(dry.id))
    with pytest.raises(asyncpg.CheckViolationError):
        await arena.sql("UPDATE scheduler.rounds SET published_at = now() WHERE id = $1", dry.id)
    for path in (
        f"/leaderboard?round={dry.id}",
        f"/leaderboard/conditions?round={dry.id}",
        f"/rounds/{dry.id}/games",
    ):
        assert ((await arena.visitor.get(path)).status, (await arena.teacher.get(path)).status) == (404, 200)
    assert (await arena.ada.get(f"rounds/{dry.id}")).status == 404
    assert "hidden-" not in (await arena.visitor.get("/envs")).text

    await start(arena, "hidden", dry_run=True)
    boards = {
        each.board for each in await stored.environments(arena) if each.tier not in ("practice", "final")
    }
    assert len(boards) == HEATS + 2 * 28
    listed = await arena.staff.rounds.ListRounds(pb.ListRoundsRequest(actor="operator", kind="dry-run"))
    assert [each.dry_run for each in listed.rounds] == [True, True]
    assert (await arena.ada.get("quota"))["remaining"] == 3


async def test_a_dry_run_on_the_ladder_is_for_staff_only_too(arena):
    dry = await start(arena, dry_run=True)
    assert {heat.environment.partition("-")[0] for heat in (await inspect(arena, dry.id)).heats} == {"ladder"}
    assert (dry.dry_run, (await arena.ada.get(f"rounds/{dry.id}")).status) == (True, 404)


async def test_a_league_round_takes_what_is_active_as_it_starts_and_costs_its_starter_nothing(arena):
    [first] = (await arena.ada.get("submissions"))["submissions"]
    newer = await arena.ada.upload()
    await arena.report_smoke_test(newer["id"])
    await arena.ada.post(f"submissions/{first['id']}/activate")
    starter = await arena.student(staff=True)
    league = await arena.staff.rounds.StartLeague(pb.StartLeagueRequest(actor=starter.handle, tier="ladder"))
    assert (await arena.ada.post(f"submissions/{newer['id']}/activate"))["active"]
    assert (await stored.entrants(arena, league.id))["Ada"] == first["id"]
    assert (await starter.get("quota"))["remaining"] == 3
    await arena.ada.post(f"submissions/{first['id']}/activate")


async def test_an_entrant_cannot_cancel_a_league_round(arena):
    assert (await arena.ada.post(f"rounds/{(await start(arena)).id}/cancel")).status == 404
    assert (await arena.ada.post(f"rounds/{await play_league(arena)}/cancel")).status == 403


@pytest.mark.parametrize(
    "options",
    [
        {"tier": "hidden"},
        {"budget": 5},
        {"dry_run": True, "budget": 2001},
        {"dry_run": True, "tier": "final"},
    ],
)
async def test_only_a_dry_run_is_hidden_or_short_and_none_is_longer_or_on_the_final(arena, options):
    with pytest.raises(AioRpcError, match="INVALID_ARGUMENT"):
        await start(arena, **options)


def test_the_estimate_counts_moves_clocks_and_memory():
    short = Environment("short", ("." * 6,) * 6, 1.01, turn_limit=10)
    limits = Limits(budget=50, trial_seconds=60)
    found = cost([ResourceUse(0.001, 40), ResourceUse(1, None)], [short] * 4, limits, [Capacity(2)])
    overhead = 8 * SANDBOX_SECONDS + 4 * PAIRING_SECONDS + 8 * 10 * HAND_OVER_SECONDS
    assert (found.trials, found.self_play_games, found.evaluation_games, found.league_games) == (
        8,
        400,
        800,
        8,
    )
    assert found.expected_seconds == pytest.approx((overhead + 4 * (1 + 60) + 8 * (0.005 + 3)) / 2)
    assert found.worst_seconds == pytest.approx((overhead + 8 * 90 + 8 * 6) / 2)
    assert (found.heat_memory_mib, found.worst_heat_memory_mib) == (80, 1024)
    assert found.trainings_each == 1


@pytest.mark.parametrize(
    ("workers", "heats_of_one_core"),
    [
        ([], 6),
        ([Capacity(4)], 6 / 4),
        ([Capacity(4, heats_at_once=2)], 6 / 4),
        ([Capacity(4)] * 2, 3 / 4),
        ([Capacity(4)] * 4, 2 / 4),
        ([Capacity(4)] * 60, 1 / 4),  # a heat is never shared
        ([Capacity(1), Capacity(8)], 1),  # the round waits for the heat that the small one took
    ],
)
def test_the_estimate_spreads_whole_heats_over_the_workers(workers, heats_of_one_core):
    agents, board = [ResourceUse(0.001, 40)] * 20, Environment("any", ("." * 6,) * 6, 1.01)
    one, found = cost(agents, [board], Limits(), [Capacity(1)]), cost(agents, [board] * 6, Limits(), workers)
    assert found.expected_seconds == pytest.approx(heats_of_one_core * one.expected_seconds)
    assert found.worst_seconds == pytest.approx(heats_of_one_core * one.worst_seconds)
    assert found.cores == sum(worker.cores for worker in workers)


def test_the_estimate_counts_the_training_that_blocks_repeat():
    agents, tier, limits = (
        [ResourceUse(0.001, 100)] * 10,
        [Environment("any", ("." * 6,) * 6, 1.01)],
        Limits(),
    )
    whole, in_blocks = (cost(agents, tier, limits, [Capacity(1, room_mib=room)]) for room in (1000, 450))
    assert (whole.trainings_each, in_blocks.trainings_each) == (1, (10 + 6 + 2) / 10)
    trial = SANDBOX_SECONDS + 32 * 0.001 * 2050
    assert in_blocks.expected_seconds - whole.expected_seconds == pytest.approx(8 * trial)


async def test_a_rerun_replaces_only_the_faulted_heats_and_keeps_the_old_results(arena):
    league = await play_league(arena, faults=FAULTS)
    before, old_games = (await inspect(arena, league)).round.standings, await games(arena, league)
    board = (await arena.visitor.get("leaderboard")).json
    again = await rerun(arena, league)
    assert (await arena.visitor.get("leaderboard")).json == board
    rounds = await stored.rounds(arena)
    assert (rounds[again].mover_key, rounds[again].limits) == (
        rounds[league].mover_key,
        rounds[league].limits,
    )
    assert [heat.position for heat in await stored.heats(arena, again)] == [3, 5]
    await finish_league(arena, again)

    detail, new_games = await inspect(arena, league), await games(arena, league)
    old, new = ({row.handle: row for row in rows} for rows in (before, detail.round.standings))
    assert (dict(new["Ada"].faults), dict(new["cy"].faults)) == ({}, {"crash": 1})
    assert [new[name].sae - old[name].sae for name in ("bob", "cy")] == [0, 0]
    assert new["Ada"].sae > old["Ada"].sae
    assert [game for game in new_games if game in old_games] == old_games
    assert len(new_games) == len(old_games) + 6  # against two in one heat, and one in the other
    assert (await arena.visitor.get("leaderboard"))["standings"] != board["standings"]

    [record] = detail.reruns
    assert [(heat.old_fault, heat.replaced) for heat in record.heats] == [
        ("crash", True),
        ("call_timeout", True),
    ]
    assert (record.old_standing, (await inspect(arena, again)).round.standings) == (old["Ada"], before)
    assert (await output(arena, again))["sandboxes"][0]["exception"] == AGENTS_WORDS
    assert (await output(arena, league))["environments"] == []
    assert (await arena.ada.get(f"rounds/{again}")).status == 404
    assert (await arena.ada.get("quota"))["remaining"] == 3
    assert "was replaced, with no fault" in (await arena.teacher.get(f"/staff/rounds/{league}")).text
    for path in (f"/staff/rounds/{again}", f"/rounds/{again}/games", "/staff/rounds"):
        assert (await arena.teacher.get(path)).status == 200
    assert f"Re-run {again} of Ada" in arena.admin("rounds", "show", league).stdout

    assert "the smoke test for 3 entrants" in estimate_lines(arena.first_estimate)[1]
    assert "earlier trials for 3 entrants" in estimate_lines(await estimate(arena))[1]


async def test_rerunning_a_fault_that_came_after_the_trial_gives_no_second_draw_at_sae(arena):
    league = await play_league(arena)
    heat = await stored.first_heat_id(arena, league)

    async def its_trial():
        [trial] = [
            each
            for each in await stored.trials(arena, league)
            if (each.heat_id, each.handle) == (heat, "Ada")
        ]
        return trial.curve, trial.fault, trial.league_fault

    async def its_games():
        played = await stored.games(arena, league)
        return {game.id for game in played if game.position == 0 and "Ada" in (game.black, game.white)}

    await edits.add_league_fault(arena, heat, "Ada")
    evaluation = min(await its_games())  # of its pairing with bob
    await arena.sql(
        "UPDATE scheduler.pairings SET second_player = NULL, checkpoint = 0, number = 0 WHERE id = $1",
        evaluation,
    )
    (curve, _, _), old_games = await its_trial(), await its_games()

    for fault in ("call_timeout", None):
        await finish_league(arena, await rerun(arena, league), faults={("Ada", 0): fault})
        assert await its_trial() == (curve, None, fault)
    new_games = await its_games()
    assert (new_games & old_games, len(new_games)) == ({evaluation, evaluation + 1}, 2 + 4)


async def test_a_halted_or_cancelled_rerun_or_an_opponents_fault_leaves_the_round_whole(arena):
    league = await play_league(arena, faults=FAULTS)
    before = await inspect(arena, league)
    for entrant, reason, actor, words in [
        ("bob", "why", "operator", "no fault"),
        ("nobody", "why", "operator", "no entrant"),
        ("ada", " ", "operator", "--reason"),
        ("ada", "\0", "operator", "printable"),
        ("ada", "why", "Ada", "Only staff"),
    ]:
        with pytest.raises(AioRpcError, match=words):
            await rerun(arena, league, entrant, reason, actor)
    again = await rerun(arena, league)
    await fail_run(arena, again)
    assert f"/staff/rounds/{again}/resume" in (await arena.teacher.get(f"/staff/rounds/{again}")).text
    with pytest.raises(AioRpcError, match="has not ended"):
        await rerun(arena, league, "cy")
    await arena.staff.rounds.CancelRound(arena.staff.round_request(again))
    assert (await inspect(arena, league)).round == before.round

    await finish_league(arena, await rerun(arena, league), faults={("bob", 3): "crash", ("Ada", 5): "crash"})
    after = await inspect(arena, league)
    assert [(heat.replaced, heat.new_fault) for heat in after.reruns[1].heats] == [
        (False, ""),
        (True, "crash"),
    ]
    assert [(fault.handle, fault.kind) for fault in after.faults] == [("Ada", "crash")] * 2 + [
        ("cy", "crash")
    ]
    assert [row.points for row in after.round.standings] == [row.points for row in before.round.standings]


async def test_the_finals_stderr_and_games_are_audited_and_faults_are_rerun_only_until_it_is_published(arena):
    staff = arena.staff
    await draw_small_final(arena)
    final = (await staff.final.StartFinal(final_pb2.StartFinalRequest(actor="operator"))).id
    with pytest.raises(AioRpcError, match="only a finished"):
        await rerun(arena, final)
    await finish_league(arena, final, faults=FAULTS)
    assert (await arena.ada.get("quota"))["remaining"] == 3

    shown = arena.admin("rounds", "stderr", final, "ada").stdout
    assert f"\\x1b[2J<b>{AGENTS_WORDS}\n\n[... 1,234 bytes dropped ...]\n\\x00\\xff the end" in shown
    path = f"/staff/rounds/{final}/stderr?handle=ada"
    assert "&lt;b&gt;" in (await arena.teacher.get(path + "&environment=final-05")).text
    for wrong in ("&environment=%00", "%00"):
        assert (await arena.teacher.get(path + wrong)).status in (400, 404)
    assert (await (await Surfer.signed_in(arena.ada)).get(path)).status == 403
    with pytest.raises(AioRpcError, match="Only staff"):
        await output(arena, final, actor="Ada")
    assert await arena.sql("SELECT count(*) FROM audit_log WHERE action = 'final.stderr'") == [(2,)]

    await finish_league(arena, again := await rerun(arena, final))
    for round_id in (final, again, await play_league(arena, publish=False)):
        await games(arena, round_id)
    assert await arena.sql(
        "SELECT actor, (details ->> 'id')::int FROM audit_log WHERE action = 'final.games' ORDER BY id"
    ) == [("operator", final), ("operator", again)]
    before = (await inspect(arena, final)).round.standings
    assert [row.handle for row in before if row.faults] == ["cy"]
    late = await rerun(arena, final, "cy")
    await arena.sql("UPDATE scheduler.rounds SET published_at = now() WHERE id = $1", final)
    await finish_league(arena, late)
    after = await inspect(arena, final)
    assert (after.round.standings, after.reruns[1].status) == (before, "cancelled")
    with pytest.raises(AioRpcError, match="final is published"):
        await rerun(arena, final, "cy")


def test_nothing_that_steers_a_terminal_survives():
    assert harmless("é\t\x1b]0;x\x07\r\x9b\u202e\n") == "é\t\\x1b]0;x\\x07\\r\\x9b\\u202e\n"


def test_one_slow_agent_holds_each_heat_up_unless_memory_lets_others_play_beside_it():
    agents, tier = (
        [ResourceUse(1, 40), *[ResourceUse(1e-5, 40)] * 99],
        [Environment("plain", ("." * 8,) * 8, 1.01)] * 28,
    )
    slowest = Limits().trial_seconds + 198 * Limits().pairing_seconds
    tight, roomy = (cost(agents, tier, Limits(), [Capacity(32, room_mib=mib)]) for mib in (5000, 20000))
    assert tight.expected_seconds == pytest.approx(28 * slowest, rel=0.01)
    assert roomy.expected_seconds == pytest.approx(7 * slowest, rel=0.01)
