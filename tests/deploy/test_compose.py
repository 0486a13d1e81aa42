"""The shipped Compose files, for real: a main machine, an added one, and a third that is restored."""

import asyncio
import json
import os
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import asyncpg
import pytest

from arena_ops.deploy.folder import PASSWORDS
from tests.deploy.compose import NO_WAY_OUT, arena, main_settings, project
from tests.deploy.rounds import HEATS, LIMITS, outcome, shorten_the_ladder_and_fix_its_key
from tests.support.agents import FIRST, LAST
from tests.support.arena import Caller, cli, eventually, one_line_error
from tests.support.machine.sandboxes import TEST_IMAGE

pytestmark = pytest.mark.long

CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else [0]
CAP_NET_ADMIN = 1 << 12
OAUTH_SECRET = "planted-oauth-secret"
SETTINGS = f"""\
cores = [{CORES[0]}]
github_client_id = "client"
github_client_secret = "{OAUTH_SECRET}"

{LIMITS}"""


@pytest.fixture(scope="module")
async def main(tmp_path_factory, images):
    with project(tmp_path_factory.mktemp("main"), main_settings(SETTINGS), images, NO_WAY_OUT) as main:
        main.compose("up", "--detach")
        await eventually(main.is_healthy)
        main.first_account = json.loads(arena("deploy", "first-account", main.path, "--json"))
        main.admin("final", "draw")
        yield main


@pytest.fixture(scope="module")
async def added(tmp_path_factory, images, main):
    """The main machine's `database` network stands in for the one between machines."""
    path, uplink = tmp_path_factory.mktemp("added") / "machine", f"{main.name}_database"
    arena("deploy", "add-machine", main.path, path, "--main-ip", "127.0.0.1")
    hosts = {
        name: main.containers()[name]["NetworkSettings"]["Networks"][uplink]["IPAddress"]
        for name in ("postgres", "registry", "scheduler")
    }
    override = {
        "services": {"worker": {"extra_hosts": hosts}},
        "networks": {"uplink": {"external": True, "name": uplink}},
    }
    with project(path, f'cores = [{CORES[-1]}]\ngrader_image = "{TEST_IMAGE}"\n', images, override) as added:
        added.uplink = uplink
        added.compose("up", "--detach")
        yield added


@pytest.fixture(scope="module")
async def students(main, added):
    students = []
    for handle in ("first", "last"):
        account = main.admin("accounts", "add", handle, "--approved")
        students.append(Caller(main.url, handle, account["token"]))
    uploads = await asyncio.gather(students[0].submit(FIRST), students[1].submit(LAST))
    assert [upload["status"] for upload in uploads] == ["passed", "passed"]
    return students


def networks_of(container):
    return {name.rpartition("_")[2] for name in container["NetworkSettings"]["Networks"]}


def mounts_of(container, folder):
    """Each thing of the host's that it sees, and whether it may write there."""
    return {
        mount["Destination" if mount["Type"] == "volume" else "Source"].removeprefix(f"{folder}/"): mount[
            "RW"
        ]
        for mount in container["Mounts"]
        if mount["Type"] != "tmpfs"
    }


async def test_the_first_account_has_a_link_and_is_made_once(main):
    link = main.first_account["sign_in_url"]
    assert link.startswith(f"{main.url}/")
    async with aiohttp.request("GET", link) as page:
        assert page.status == 200
    assert "accounts link" in one_line_error(cli("deploy", "first-account", main.path))


def test_each_container_is_on_only_the_networks_that_it_needs(main, added):
    assert {name: networks_of(each) for name, each in main.containers().items() if name != "migrate"} == {
        "postgres": {"database", "private"},
        "gateway": {"site", "public"},
        "registry": {"site", "database", "private"},
        "scheduler": {"site", "database", "referee", "private"},
        "worker": {"database", "referee", "sandboxes"},
        "envd": {"referee"},
        "sandboxd": {"sandboxes"},
    }
    assert {name: networks_of(each) for name, each in added.containers().items()} == {
        "worker": {"database", "referee", "sandboxes"},
        "envd": {"referee"},
        "sandboxd": {"sandboxes"},
    }
    inner = [f"{machine.name}_{name}" for machine in (main, added) for name in ("referee", "sandboxes")]
    for name in (*inner, f"{main.name}_site", f"{main.name}_database"):
        assert main.api.inspect_network(name)["Internal"], name
    published = {
        name: [binding["HostIp"] for bindings in ports.values() for binding in bindings]
        for machine in (main, added)
        for name, each in machine.containers().items()
        if (ports := each["HostConfig"]["PortBindings"])
    }
    ports = {"postgres": 1, "gateway": 1, "registry": 2, "scheduler": 2}  # the second is for staff_address
    assert published == {name: count * ["127.0.0.1"] for name, count in ports.items()}


def test_each_container_sees_only_its_own_files_and_has_no_privileges(main, added):
    for machine in (main, added):
        beyond_its_key = {
            "gateway": {"/var/tmp": True},  # a volume of its own, which uploads pass through
            "registry": {"/var/tmp": True},
            "postgres": {"postgres": True},
            "envd": {"secret": True, "run": False},
            "sandboxd": {"run": True, machine.variables()["DOCKER_SOCKET"]: True},
        }
        for name, container in machine.containers().items():
            key = "tls/postgres/authority.crt" if name == "migrate" else f"tls/{name}"
            assert mounts_of(container, machine.path) == {key: False, **beyond_its_key.get(name, {})}, name
            assert all(
                mount["Destination"] == mount["Source"]
                for mount in container["Mounts"]
                if mount["Source"] == str(machine.path / "run")
            )
            confinement = container["HostConfig"]
            assert (confinement["ReadonlyRootfs"], confinement["CapDrop"]) == (True, ["ALL"]), name
            assert confinement["RestartPolicy"]["Name"] == ("no" if name == "migrate" else "unless-stopped")
            assert int(container["Config"]["User"].partition(":")[0]) > 0


def test_each_container_is_told_only_its_own_secrets(main, added):
    planted = {name: main.variables()[name] for name in PASSWORDS} | {"OAUTH": OAUTH_SECRET}
    allowed = {
        "postgres": {"OWNER_PASSWORD"},
        "migrate": set(PASSWORDS),
        "gateway": {"OAUTH"},
        "registry": {"REGISTRY_PASSWORD"},
        "scheduler": {"SCHEDULER_PASSWORD"},
        "worker": {"SCHEDULER_PASSWORD"},
        "envd": set(),
        "sandboxd": set(),
    }
    for machine in (main, added):
        for name, container in machine.containers().items():
            described = json.dumps(container)
            assert {secret for secret, value in planted.items() if value in described} == allowed[name], name


@pytest.mark.parametrize(("own", "other"), [("registry", "scheduler"), ("scheduler", "registry")])
async def test_a_database_login_cannot_become_another(main, own, other):
    owner, password = urlsplit(main.owner_url()), main.variables()[f"{own.upper()}_PASSWORD"]

    def url(user):
        return owner._replace(netloc=f"{user}:{password}@{owner.hostname}:{owner.port}").geturl()

    tables = {"registry": "registry.accounts", "scheduler": "scheduler.rounds"}
    connection = await asyncpg.connect(url(f"arena_{own}"))
    try:
        assert await connection.fetchval(f"SELECT count(*) FROM {tables[own]}") >= 0
        for statement in (f"SET ROLE arena_{other}", "SET ROLE arena", f"SELECT FROM {tables[other]}"):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await connection.execute(statement)
    finally:
        await connection.close()
    for user in (f"arena_{other}", "arena"):
        with pytest.raises(asyncpg.InvalidPasswordError):
            await asyncpg.connect(url(user))


_ASK_FOR_THE_FINAL = """
import asyncio, grpc
from arena_common.net.rpc import open_channel
from arena_common.settings import Settings
from arena_proto.v1 import final_pb2, final_pb2_grpc

async def ask():
    async with open_channel(Settings(), role="worker", to="scheduler") as channel:
        try:
            await final_pb2_grpc.FinalStub(channel).HandOverFinal(final_pb2.HandOverRequest())
        except grpc.aio.AioRpcError as error:
            print(error.details())

asyncio.run(ask())
"""


def test_an_added_machine_has_no_copy_of_the_final_and_its_worker_can_ask_for_it(added):
    assert not list(added.secret.iterdir())
    asking = added.api.exec_create(added.containers()["worker"], ["python", "-c", _ASK_FOR_THE_FINAL])
    assert b"The final has not started" in added.api.exec_start(asking)


async def test_an_upload_is_tested_in_a_sandbox(students):
    assert [each["status"] for each in (await students[0].get("submissions"))["submissions"]] == ["passed"]


@pytest.mark.extra
async def test_cutting_a_worker_off_in_a_round_changes_no_result(main, added, students):
    await shorten_the_ladder_and_fix_its_key(main)
    await eventually(added.is_healthy)
    calm = main.admin("rounds", "start", "--follow")["id"]
    assert await main.sql("SELECT DISTINCT attempt FROM scheduler.heats") == [(1,)]

    seen, worker = set(), added.containers()["worker"]["Id"]

    async def has_stored_a_trial_and_begun_another():
        seen.update(added.sandboxes())  # of its two heats, one is then at its second entrant
        return len(seen) > 2

    async def has_no_sandbox():
        return not added.sandboxes()

    await eventually(has_no_sandbox)
    starting = asyncio.create_task(asyncio.to_thread(main.admin, "rounds", "start"))
    await eventually(has_stored_a_trial_and_begun_another)
    added.api.disconnect_container_from_network(worker, added.uplink)
    disturbed = (await starting)["id"]
    await eventually(lambda: main.sql("SELECT id FROM scheduler.heats WHERE attempt > 1"))
    added.api.connect_container_to_network(worker, added.uplink)
    assert main.admin("rounds", "follow", disturbed)["status"] == "finished"

    # Once the worker that came back has passed an upload by itself, it has had its chance to do harm.
    main.api.stop(main.containers()["worker"])
    assert (await students[0].submit(FIRST + "# again\n"))["status"] == "passed"
    await eventually(has_no_sandbox)
    standings, games = await outcome(main, calm)
    assert [(row["handle"], row["wins"] + row["draws"] + row["losses"]) for row in standings] == [
        ("first", 2 * HEATS),
        ("last", 2 * HEATS),
    ]
    assert await outcome(main, disturbed) == (standings, games)
    assert await main.sql("SELECT DISTINCT status, errors FROM scheduler.heats") == [("done", 0)]


@pytest.mark.extra
async def test_a_backup_is_restored_into_a_new_deployment(tmp_path, images, main, students):
    archive = tmp_path / "term.zip"
    arena("deploy", "backup", main.path, archive)
    assert "replaces nothing" in one_line_error(cli("deploy", "restore", main.path, archive))
    with project(tmp_path / "copy", main_settings(), images, NO_WAY_OUT) as copy:
        copy.compose("up", "--detach", "postgres")
        await eventually(copy.is_healthy)
        arena("deploy", "restore", copy.path, archive)
        copy.compose("up", "--detach", "gateway", "registry", "scheduler")
        await eventually(copy.is_healthy)

        there = await students[1].get("submissions")
        here = await Caller(copy.url, token=students[1].token).get("submissions")
        assert (here.status, here.json) == (200, there.json)
        assert copy.admin("rounds", "list") == main.admin("rounds", "list")
        assert (copy.secret / "final.json").read_bytes() == (main.secret / "final.json").read_bytes()
        assert f"ARENA_GITHUB_CLIENT_SECRET={OAUTH_SECRET}" in copy.containers()["gateway"]["Config"]["Env"]


@pytest.mark.extra
async def test_the_ladder_network_variant_serves_with_one_capability(tmp_path, images, main, added, students):
    """Its sandboxd gets an empty network namespace in place of the host's, whose firewall is not ours."""
    override = json.loads((added.path / "compose.override.yaml").read_text())
    added.compose("down", "--timeout=0")
    main.api.stop(main.containers()["worker"])
    path = tmp_path / "machine"
    arena("deploy", "add-machine", main.path, path, "--main-ip", "127.0.0.1")
    override["services"]["sandboxd"] = {"network_mode": "none"}
    with project(
        path, f'ladder_network = true\ngrader_image = "{TEST_IMAGE}"\n', images, override
    ) as machine:
        assert "network_mode: host" in machine.compose("--file", "compose.yaml", "config")
        machine.compose("up", "--detach")
        assert (await students[1].submit(LAST + "# again\n"))["status"] == "passed"
        pid = machine.containers()["sandboxd"]["State"]["Pid"]
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        assert int(status["CapEff"], 16) == int(status["CapAmb"], 16) == CAP_NET_ADMIN
        assert set(status["Uid"].split()) == {machine.variables()["RUN_UID"]}
