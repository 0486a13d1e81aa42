"""Deployments of the tests' own. They publish on loopback only, and no network of theirs is masqueraded."""

import functools
import json
import secrets
import shutil
import subprocess
from contextlib import closing, contextmanager

import asyncpg

from arena_ops.deploy.compose import Deployment
from arena_sandboxd.backends.container import ARENA_LABEL, connect, remove_containers
from tests.support.arena import cli, variables
from tests.support.machine.needs import missing
from tests.support.machine.ports import free_ports
from tests.support.machine.sandboxes import TEST_IMAGE

NO_WAY_OUT = {
    "networks": {"public": {"driver_opts": {"com.docker.network.bridge.enable_ip_masquerade": "false"}}}
}


@functools.cache
def compose_command():
    if shutil.which("docker-compose"):
        return ["docker-compose"]
    if shutil.which("docker") and not subprocess.run(["docker", "compose"], capture_output=True).returncode:
        return ["docker", "compose"]
    return missing("Docker Compose is not installed")


def arena(*arguments):
    result = cli(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def main_settings(extra=""):
    port = free_ports(4)
    return f'port = {port}\nadmin_address = "127.0.0.1:{port + 1}"\ngrader_image = "{TEST_IMAGE}"\n{extra}'


class Project(Deployment):
    def __init__(self, path, api):
        super().__init__(path)
        self.api, self.name = api, f"arena-test-{secrets.token_hex(4)}"
        self.arena_id = self._home.settings().arena_id

    @property
    def url(self):
        return f"http://127.0.0.1:{self.variables()['SITE_PORT']}"

    def compose(self, *arguments):
        command = [*compose_command(), *arguments]
        done = subprocess.run(
            command, cwd=self.path, capture_output=True, text=True, env=variables(COMPOSE_HTTP_TIMEOUT="200")
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def admin(self, *arguments):
        where = ["--address", self.admin_address(), "--tls-dir", self.tls / "admin"]
        return json.loads(arena("admin", *where, *arguments, "--json"))

    def containers(self):
        """Docker's description of each service's container."""
        listed = self.api.containers(all=True, filters={"label": f"com.docker.compose.project={self.name}"})
        return {
            each["Labels"]["com.docker.compose.service"]: self.api.inspect_container(each["Id"])
            for each in listed
        }

    def sandboxes(self):
        listed = self.api.containers(all=True, filters={"label": f"{ARENA_LABEL}={self.arena_id}"})
        return {each["Id"] for each in listed}

    async def is_healthy(self):
        states = {name: each["State"] for name, each in self.containers().items() if name != "migrate"}
        return all(state["Health"]["Status"] == "healthy" for state in states.values())

    async def sql(self, query, *arguments):
        connection = await asyncpg.connect(self.owner_url())
        try:
            return [tuple(row) for row in await connection.fetch(query, *arguments)]
        finally:
            await connection.close()


@contextmanager
def project(path, settings, images, override):
    """Prepared as an operator would, and not started. Its logs are printed for a test that fails."""
    path.mkdir(exist_ok=True)
    (path / "arena.toml").write_text(settings)
    arena("deploy", "prepare", path)
    with closing(connect()) as api:
        made = Project(path, api)
        with made.variables_file.open("a") as file:
            file.writelines(
                f"{name}={value}\n" for name, value in {**images, "COMPOSE_PROJECT_NAME": made.name}.items()
            )
        (path / "compose.override.yaml").write_text(json.dumps(override))
        try:
            yield made
        finally:
            try:
                print(made.compose("logs", "--no-color", "--tail=30"))
            finally:
                made.compose("down", "--timeout=0", "--volumes")
                remove_containers(made.arena_id)
