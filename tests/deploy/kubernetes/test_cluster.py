"""The shipped chart on a real kubelet. The tests share one arena, and run in order."""

import asyncio
import json
import secrets
import subprocess
from pathlib import Path

import aiohttp
import pytest

from arena_ops.deploy.cluster import Cluster
from tests.deploy.compose import NO_WAY_OUT, arena, main_settings, project
from tests.deploy.kubernetes.images import NEXT_MIGRATION, build_next_release, build_pause_image
from tests.deploy.kubernetes.installation import prepared
from tests.deploy.kubernetes.node import NODE_IP, require_cluster, running_node
from tests.deploy.rounds import LIMITS, outcome, shorten_the_ladder_and_fix_its_key
from tests.support.agents import FIRST, agent
from tests.support.arena import Caller, arena_up, cli, eventually, one_line_error
from tests.support.data.finals import mark_read
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import small_final
from tests.support.machine.ports import free_ports

pytestmark = [pytest.mark.long, pytest.mark.extra, pytest.mark.timeout(1800)]

# Each is slow to prepare, so that a heat is still under way when its pod has been picked.
AGENTS = {
    handle: agent(f"moves = mask.nonzero()[0]\nreturn int(moves[{choice}])", prepare="time.sleep(0.7)")
    for handle, choice in {"first": "0", "middle": "len(moves) // 2", "last": "-1"}.items()
}


def settings(more=""):
    port = free_ports(3)
    return f'port = {port}\nadmin_address = "127.0.0.1:{port + 1}"\n{more}'


@pytest.fixture(scope="module")
def node(tmp_path_factory, request):
    require_cluster()
    images, folder = request.getfixturevalue("images"), tmp_path_factory.mktemp("node")
    pause, next_release = (f"arena-test-{name}:{secrets.token_hex(4)}" for name in ("pause", "next"))
    try:
        build_pause_image(pause, folder / "pause")
        build_next_release(next_release, images["SERVICES_IMAGE"], folder / "next")
        with running_node(folder, pause, [*images.values(), next_release]) as node:
            node.next_release = next_release
            node.add_volumes(4)
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("KUBECONFIG", str(node.kubeconfig))
                yield node
    finally:
        subprocess.run(["docker", "rmi", pause, next_release], capture_output=True)


@pytest.fixture(scope="module")
async def main(tmp_path_factory, node, images):
    async with prepared(tmp_path_factory.mktemp("main"), "arena", node, images, settings(LIMITS)) as main:
        main.install()
        main.first_account = json.loads(arena("deploy", "first-account", main.path, "--json"))
        async with main.reached():
            yield main


@pytest.fixture(scope="module")
async def students(main):
    async def enter(handle):
        student = Caller(main.url, handle, main.admin("accounts", "add", handle, "--approved")["token"])
        upload = await student.submit(AGENTS[handle])
        assert upload["status"] == "passed", upload
        await mark_read(main, upload)
        return student

    return await asyncio.gather(*map(enter, AGENTS))


@pytest.fixture(scope="module")
async def before_the_rounds(tmp_path_factory, main, students):
    """A backup, with the uploads and a small final that is drawn."""
    await shorten_the_ladder_and_fix_its_key(main, heats=6)
    # The final's games are numbered by alias, so both arenas need the same draw.
    await main.sql("INSERT INTO scheduler.aliases (handle) SELECT unnest($1::text[])", list(AGENTS))
    main.keep_final(small_final())
    main.commitment = main.admin("final", "draw")["commitment"]
    archive = tmp_path_factory.mktemp("backup") / "term.zip"
    arena("deploy", "backup", main.path, archive)
    return archive


async def test_the_first_accounts_link_works_through_forward(main):
    async with aiohttp.request("GET", main.first_account["sign_in_url"]) as page:
        assert page.status == 200


async def test_no_service_has_root_or_a_capability(main):
    services = main.node.processes("serve")
    # sandboxd's container has two processes, and there are two of envd.
    assert sorted(each.cmdline()[-1] for each in services) == [
        *("envd", "envd", "gateway", "registry", "sandboxd", "sandboxd", "scheduler", "worker")
    ]
    for process in services:
        status = dict(
            line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
        )
        assert set(status["Uid"].split()) == {"10001"}
        assert [int(status[name], 16) for name in ("CapPrm", "CapAmb", "NoNewPrivs")] == [0, 0, 1]


async def test_the_metric_that_the_manual_scales_on_is_served(main):
    [scheduler] = main.pods("scheduler").values()
    port = main.node.publish(scheduler["status"]["podIP"], 9100)
    metrics = await Caller(f"http://127.0.0.1:{port}").get("/metrics")
    assert 'arena_queue_jobs{queue="league_heat",state="waiting"}' in metrics.text


async def disturbed(main, *start):
    """Begins with one worker, goes on with two, and loses one of them in the middle of a heat."""
    await main.scale(1)
    round_id = main.admin(*start)["id"]

    async def playing_in(count):
        assert await main.sql("SELECT FROM scheduler.rounds WHERE id = $1 AND live", round_id)
        return len(sandboxes := main.sandboxes()) == count and sandboxes

    await eventually(lambda: playing_in(1))
    # However long the second pod takes to start, there must be heats left for it.
    hold = (
        "UPDATE pgqueuer SET execute_after = now() + $1::text::interval WHERE status = 'queued' RETURNING id"
    )
    assert len(await main.sql(hold, "1 day")) >= 2
    pods = await main.scale(2)

    async def both_are_listed():
        return (
            sorted(each["name"] for each in main.admin("workers", "list")["workers"] if each["live"]) == pods
        )

    await eventually(both_are_listed)
    await main.sql(hold, "0")
    (victim, its_cpus), (_, other_cpus) = (await eventually(lambda: playing_in(2), pause=0.3)).items()
    main.kubectl("delete", "pod", victim, "--wait=false")
    assert (len(its_cpus), len(other_cpus), its_cpus & other_cpus) == (1, 1, set())

    await main.staff.follow(round_id)
    heats = await main.sql("SELECT attempt, errors FROM scheduler.heats WHERE round_id = $1", round_id)
    assert max(attempt for attempt, _ in heats) > 1
    assert {errors for _, errors in heats} == {0}
    return await outcome(main, round_id)


async def test_scaling_and_losing_a_pod_change_no_result(tmp_path, main, before_the_rounds):
    starts = ("rounds", "start"), ("final", "start", "--yes", "--override")
    played = [await disturbed(main, *start) for start in starts]
    for standings, _ in played:
        assert sorted(row["handle"] for row in standings) == sorted(AGENTS)
        assert sum(row["wins"] for row in standings) > 0

    # The pods got the final by themselves, and no file of theirs has it.
    given = await main.sql("SELECT details->>'worker' FROM audit_log WHERE action = 'final.hand_over'")
    assert len(set(given)) >= 2
    found = main.node.files_with(json.loads(small_final())["salt"])
    assert [path.name for path in found] == ["final.json"]  # on the main envd's volume

    await look_at_matches(main)
    for step in ("publish", "reveal"):
        main.admin("final", step, "--yes")
    main.admin("final", "bundle", tmp_path / "bundle.zip")
    verdict = json.loads(arena("verify", tmp_path / "bundle.zip", "--commitment", main.commitment, "--json"))
    assert verdict["verified"], verdict
    assert sorted(row["points"] for row in verdict["standings"]) == sorted(
        row["points"] for row in played[1][0]
    )

    arena("restore", before_the_rounds, "--home", tmp_path / "home")
    (tmp_path / "home" / "arena.toml").write_text(LIMITS)  # `forward` has the cluster's admin_address
    async with arena_up(tmp_path / "home", head_start=False) as calm:
        rounds = [calm.admin_json(*start, "--follow")["id"] for start in starts]
        assert await calm.sql("SELECT DISTINCT attempt FROM scheduler.heats") == [(1,)]
        assert [await outcome(calm, round_id) for round_id in rounds] == played


async def test_a_worker_that_cannot_have_its_cores_says_so(main):
    workers = await main.scale(2)
    main.install("--set=worker.cpus=4096", "--wait=false")

    async def complaint():
        for name, pod in main.pods("worker").items():
            for container in pod["status"].get("initContainerStatuses", ()) if name not in workers else ():
                if said := container["lastState"].get("terminated", {}).get("message"):
                    return said
        return None

    assert "lower claim_cpus (in the Helm chart, worker.cpus)" in await eventually(complaint, pause=1)


async def test_an_upgrade_migrates_and_keeps_the_data_the_final_and_the_workers(
    tmp_path, main, images, students, before_the_rounds
):
    rounds, uploads = main.admin("rounds", "list"), (await students[0].get("submissions")).json
    main.kubectl("scale", "deployment/worker", "--replicas=2")
    main.use_images(main.node.next_release, images["POSTGRES_IMAGE"])
    arena("deploy", "prepare", main.path)
    main.install()
    assert len(main.pods("worker")) == 2
    pods = [pod for name, pod in main.pods().items() if name != "postgres-0"]
    assert {pod["spec"]["containers"][0]["image"] for pod in pods} == {main.node.next_release}
    assert await main.sql("SELECT count(*) FROM scheduler.next_release") == [(0,)]
    assert main.admin("rounds", "list") == rounds
    assert (await students[0].get("submissions")).json == uploads
    saved = json.loads(arena("deploy", "backup", main.path, tmp_path / "after.zip", "--json"))
    assert (saved["commitment"], saved["migrations"][-1]) == (main.commitment, f"scheduler/{NEXT_MIGRATION}")
    await main.scale(0)


async def test_another_folder_cannot_replace_the_arena_in_a_namespace(tmp_path, main):
    other = Cluster(tmp_path / "other")
    other.prepare()
    with pytest.raises(AssertionError, match="has another folder's arena"):
        main.node.run("helm", "upgrade", *other.helm_arguments, "--set=image=other:1")
    assert "does not answer" in one_line_error(cli("deploy", "first-account", other.path))


async def test_a_backup_is_restored_into_a_new_namespace(tmp_path, main, images, students, before_the_rounds):
    assert "restoring=true" in one_line_error(cli("deploy", "restore", main.path, before_the_rounds))
    await main.scale(0)
    async with prepared(tmp_path / "copy", "copy", main.node, images, settings()) as copy:
        copy.install("--set=restoring=true")
        assert set(copy.pods()) == {"postgres-0", "envd-0"}
        arena("deploy", "restore", copy.path, before_the_rounds)
        copy.install()
        async with copy.reached():
            assert (await Caller(copy.url, token=students[0].token).submit(FIRST))["status"] == "passed"
        saved = json.loads(arena("deploy", "backup", copy.path, tmp_path / "again.zip", "--json"))
        assert saved["commitment"] == main.commitment
        assert "budget = 4" in copy.settings_file.read_text()
        await copy.scale(0)


async def test_workers_alone_play_the_final_of_an_arena_under_compose(tmp_path, node, images):
    with project(tmp_path / "home", main_settings(LIMITS), images, NO_WAY_OUT) as home:
        home.keep_final(small_final())
        arena("deploy", "prepare", home.path)
        home.compose("up", "--detach", "gateway", "registry", "scheduler", "envd")
        await eventually(home.is_healthy)
        arena("deploy", "first-account", home.path)
        for name in ("REGISTRY_PORT", "SCHEDULER_PORT", "DATABASE_PORT"):
            node.admit(int(home.variables()[name]))
        arena("deploy", "add-machine", home.path, tmp_path / "rented", "--main-ip", NODE_IP)
        async with prepared(tmp_path / "rented", "rented", node, images) as rented:
            rented.install()
            assert set(rented.pods()) == set(rented.pods("worker"))
            for handle in ("first", "last"):
                student = Caller(home.url, token=home.admin("accounts", "add", handle, "--approved")["token"])
                upload = await student.submit(AGENTS[handle])
                assert upload["status"] == "passed"
                home.admin("submissions", "mark-read", upload["id"])
            home.admin("final", "draw")
            assert home.admin("final", "start", "--yes", "--override", "--follow")["status"] == "finished"
