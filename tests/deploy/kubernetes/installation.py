"""The chart on the tests' cluster, installed and reached as the manual says."""

import asyncio
import json
import shlex
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import asyncpg
import psutil

from arena_ops.deploy.cluster import Cluster
from arena_ops.remote import remote_settings
from arena_ops.staff import connect
from tests.deploy.compose import arena
from tests.support.arena import ARENA, eventually, variables

# The node has two CPUs in all, so the scheduler is told that the pods need almost none.
CONTAINERS = ("gateway", "registry", "scheduler", "postgres", "migrate", "envd", "worker", "sandboxd")
VALUES = {"worker": {"cpus": 1, "memoryMib": 1024}, "requests": {name: {"cpu": "20m"} for name in CONTAINERS}}


class Installation(Cluster):
    def __init__(self, path, node):
        super().__init__(path)
        self.node = node

    def use_images(self, services, postgres):
        (self.path / "values.yaml").write_text(
            json.dumps(VALUES | {"image": services, "postgres": {"image": postgres}})
        )

    def install(self, *more):
        self.node.run(*shlex.split(self.start_command), "--timeout=5m", *more)

    def kubectl(self, *arguments):
        return self.node.run("kubectl", f"--namespace={self.namespace}", *arguments)

    def pods(self, component=None):
        only = [f"--selector=app.kubernetes.io/component={component}"] if component else []
        listed = json.loads(self.kubectl("get", "pods", "--output=json", *only))["items"]
        return {pod["metadata"]["name"]: pod for pod in listed}

    async def scale(self, workers):
        """Gives their names, once they are ready and no other is left."""
        self.kubectl("scale", "deployment/worker", f"--replicas={workers}")

        async def settled():
            pods = self.pods("worker")
            return len(pods) == workers and all(map(_is_ready, pods.values())) and [sorted(pods)]

        return (await eventually(settled, pause=1))[0]

    def sandboxes(self):
        """The CPUs that each pod's sandboxes are on now."""
        cpus = {}
        for first in self.node.processes("arena_sandboxd.pod"):
            with suppress(psutil.Error):
                for process in first.children(recursive=True):
                    if "/sandbox/agent_host.py" in process.cmdline()[:3]:
                        cpus.setdefault(first.environ()["HOSTNAME"], set()).update(process.cpu_affinity())
        return cpus

    def published(self, service):
        """For the test's many small requests. Through `forward`, each would start a kubectl."""
        spec = json.loads(self.kubectl("get", "service", service, "--output=json"))["spec"]
        return f"127.0.0.1:{self.node.publish(spec['clusterIP'], spec['ports'][0]['port'])}"

    def admin(self, *arguments):
        return json.loads(arena("admin", *self._way_in, *arguments, "--json"))

    async def sql(self, query, *arguments):
        connection = await asyncpg.connect(self._database_url)
        try:
            return [tuple(row) for row in await connection.fetch(query, *arguments)]
        finally:
            await connection.close()

    @asynccontextmanager
    async def reached(self):
        command = [*ARENA, "deploy", "forward", self.path]
        forward = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, env=variables())
        async with AsyncExitStack() as stack:
            stack.push_async_callback(forward.wait)
            stack.callback(forward.terminate)
            assert b"The site is at" in await forward.stdout.readline()
            words = shlex.split((await forward.stdout.readline()).decode())
            address, tls = (word.partition("=")[2] for word in words[1:])
            self._way_in = ["--address", address, "--tls-dir", tls]
            self._database_url = self._owner_url(self.published("postgres"))
            self.url = f"http://{self.published('gateway')}"
            self.staff = await stack.enter_async_context(
                connect(remote_settings(address, self.tls / "admin"))
            )
            yield self


def _is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", ())}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]


@asynccontextmanager
async def prepared(path, namespace, node, images, settings=None):
    """Not installed yet. Its logs are printed for a test that fails."""
    path.mkdir(exist_ok=True)
    if settings:
        (path / "arena.toml").write_text(settings)
    arena("deploy", "prepare", path, "--kubernetes", "--namespace", namespace)
    made = Installation(path, node)
    made.use_images(images["SERVICES_IMAGE"], images["POSTGRES_IMAGE"])
    try:
        yield made
    finally:
        print(made.kubectl("get", "pods,events"))
        for pod in made.pods():
            with suppress(AssertionError):  # it has not started
                print(made.kubectl("logs", pod, "--all-containers", "--prefix", "--tail=20"))
        node.run("kubectl", "delete", "namespace", namespace, "--ignore-not-found", "--wait=false")
