"""A deployment on Kubernetes. Its folder holds the Helm chart and the chart's values."""

import json
import re
import shlex
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import ClassVar

from arena_common.errors import ArenaError, UsageError
from arena_common.files import installed_folder, write_private
from arena_common.net.certificates import AUTHORITY, DATABASE
from arena_common.settings import Settings, admin_addresses
from arena_ops.deploy.folder import ADMIN_ADDRESS, PASSWORDS, Folder, service_variables
from arena_ops.deploy.kubectl import LOOPBACK, run_in_pod, tunnel

NAMESPACE = "KUBERNETES_NAMESPACE"  # in .env, where it marks the folder as a cluster's
DEFAULT_NAMESPACE = "arena"

_SET_BY_THE_CHART = ("metrics_host", "metrics_port", "worker_name")
_PORTS = {"registry": "REGISTRY_PORT", "scheduler": "SCHEDULER_PORT", "postgres": "DATABASE_PORT"}
_VALUES = """\
# Your changes to chart/values.yaml. The arena's own settings are in arena.toml.

# What `arena deploy image` built, where the nodes can pull it. Give each release a new tag.
image: ""
"""
_KEEP_FINAL = """\
import sys
from arena_common.files import write_private
from arena_common.settings import Settings
from arena_grading.record.sealed import FILE_NAME
write_private(Settings().secret_dir / FILE_NAME, sys.stdin.buffer.read())
"""


class Cluster(Folder):
    runner = "Kubernetes"
    refused_settings: ClassVar[Mapping[str, str]] = {
        **Folder.refused_settings,
        "cores": "each worker claims its own, as many as worker.cpus in values.yaml says",
        "staff_address": "staff use the console, or `arena deploy forward`",
        "ladder_network": "only Docker sandboxes can have a network, and a pod's are bubblewrap's",
    }
    start_only_postgres = "install it with `--set restoring=true`"
    choose_postgres = "set postgres.image to postgres:{version} in its values.yaml before installing it"

    def __init__(self, path: Path, namespace: str | None = None) -> None:
        super().__init__(path)
        self.namespace = namespace or self.variables().get(NAMESPACE, DEFAULT_NAMESPACE)
        if not re.fullmatch("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", self.namespace):
            raise UsageError(
                f"A namespace can't be called {self.namespace!r}; use up to 63 of a-z, 0-9 and inner hyphens."
            )

    @property
    def helm_arguments(self) -> list[str]:
        """The release's name, the chart, the namespace and the values files."""
        values = (f"--values={self.path / name}" for name in ("prepared.json", "values.yaml"))
        return ["arena", str(self.path / "chart"), f"--namespace={self.namespace}", *values]

    @property
    def start_command(self) -> str:
        return f"helm upgrade --install {shlex.join(self.helm_arguments)} --create-namespace --wait"

    @property
    def postgres_log_command(self) -> str:
        return f"kubectl --namespace {self.namespace} logs postgres-0"

    @asynccontextmanager
    async def reach_database(self) -> AsyncIterator[str]:
        self._main_variables()
        async with tunnel(self.namespace, "postgres") as address:
            yield self._owner_url(address)

    @asynccontextmanager
    async def reach_services(self) -> AsyncIterator[Settings]:
        self._main_variables()
        async with (
            tunnel(self.namespace, "registry") as registry,
            tunnel(self.namespace, "scheduler") as scheduler,
        ):
            addresses = {"registry": registry, "scheduler": scheduler}
            yield Settings.model_construct(tls_dir=self.tls / "admin", addresses=addresses)

    @asynccontextmanager
    async def forwarded(self, report: Callable[[str], None]) -> AsyncIterator[dict[str, str]]:
        """The site, the registry and the scheduler, on loopback at the ports that arena.toml names."""
        self._main_variables()
        settings = self._checked_settings()
        private = admin_addresses(settings.admin_address or ADMIN_ADDRESS)
        ports = {name: int(address.rpartition(":")[2]) for name, address in private.items()}
        async with AsyncExitStack() as stack:
            yield {
                name: await stack.enter_async_context(tunnel(self.namespace, name, port, report))
                for name, port in {"gateway": settings.port, **ports}.items()
            }

    def keep_final(self, content: bytes) -> None:
        try:
            run_in_pod(self.namespace, "envd-0", ["python", "-c", _KEEP_FINAL], content)
        except ArenaError as error:
            raise ArenaError(
                f"The database was restored, but not the final's secret. {error} "
                f"Then delete the namespace {self.namespace}, and install and restore again."
            ) from error

    def _refuse_a_folder_in_other_use(self) -> None:
        super()._refuse_a_folder_in_other_use()
        if "COMPOSE_PROJECT_NAME" in self.variables():
            raise UsageError(
                f"{self.path} is for Compose; to move its arena, restore a backup into a new folder."
            )

    def _with_own_variables(
        self, variables: dict[str, str], settings: Settings, *, added: bool
    ) -> dict[str, str]:
        return variables | {NAMESPACE: self.namespace}

    def _write_files(self, settings: Settings, *, added: bool) -> None:
        variables = self.variables()
        settings = settings.model_copy(update={"host": LOOPBACK})  # where `forward` puts the site
        told = service_variables(settings, added=added, left_out=_SET_BY_THE_CHART)
        # The owner's key, in tls/admin, never goes to the cluster.
        tls = {holder: self._tls_files(holder) for holder in (*told, *(() if added else (DATABASE,)))}
        passwords = {
            name.partition("_")[0].lower(): variables[name] for name in PASSWORDS if name in variables
        }
        prepared = {"namespace": self.namespace, "settings": told, "tls": tls, "passwords": passwords}
        if added:
            ports = {service: variables[name] for service, name in _PORTS.items()}
            prepared["main"] = {"ip": variables["MAIN_IP"], "ports": ports}
        else:
            tls["migrate"] = {f"{AUTHORITY}.crt": tls[DATABASE][f"{AUTHORITY}.crt"]}
        write_private(self.path / "prepared.json", json.dumps({"prepared": prepared}, indent=1).encode())
        shutil.rmtree(self.path / "chart", ignore_errors=True)
        shutil.copytree(installed_folder("arena_deploy") / "chart", self.path / "chart")
        if not (self.path / "values.yaml").exists():
            write_private(self.path / "values.yaml", _VALUES.encode())

    def _tls_files(self, holder: str) -> dict[str, str]:
        names = (f"{AUTHORITY}.crt", f"{holder}.crt", f"{holder}.key")
        return {name: (self.tls / holder / name).read_text() for name in names}
