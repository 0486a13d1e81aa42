"""A deployment under Compose. Its folder holds Compose's files and the containers' data."""

import os
import shlex
import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import IPv4Address
from pathlib import Path

import tomlkit

from arena_common.errors import ArenaError, UsageError
from arena_common.files import installed_folder, write_private
from arena_common.settings import Settings
from arena_grading.record import sealed
from arena_ops.deploy.folder import ADMIN_ADDRESS, MACHINE_ROLES, Folder, service_variables, write_variables
from arena_ops.remote import remote_settings

USER_FOR_ROOT = 10001  # the containers run as whoever prepares the folder, but never as root
FOR_MACHINES = ("SCHEDULER_PASSWORD", "REGISTRY_PORT", "DATABASE_PORT")

_MACHINE_SETTINGS = """\
# This machine's own settings. The rest are the main machine's.

# cores = [2, 3]
"""


class Deployment(Folder):
    runner = "Compose"
    start_only_postgres = "start only its postgres"
    choose_postgres = "add POSTGRES_IMAGE=postgres:{version} to its .env before starting its postgres"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.secret = self._home.secret

    @property
    def start_command(self) -> str:
        return f"cd {shlex.quote(str(self.path))} && docker compose up -d"

    @property
    def postgres_log_command(self) -> str:
        return "docker compose logs postgres"

    def add_machine(self, machine: Folder, main_ip: str) -> None:
        variables = self._main_variables()
        try:
            address = IPv4Address(main_ip)
        except ValueError:
            raise UsageError(f"--main-ip can't be {main_ip!r}; give an address such as 10.0.0.5.") from None
        if machine.path.exists():
            raise ArenaError(f"{machine.path} exists; give a new folder.")
        machine.path.mkdir(mode=0o700, parents=True)
        shared = {name: variables[name] for name in FOR_MACHINES}
        write_variables(machine.variables_file, {"MAIN_IP": str(address), **shared})
        # Copy the network settings, so that a ladder heat is the same on every machine.
        names = {"ladder_network", "ladder_blocked_ranges"}
        alike = self._home.settings().model_dump(mode="json", include=names, exclude_defaults=True)
        write_private(machine.settings_file, (_MACHINE_SETTINGS + tomlkit.dumps(alike)).encode())
        for role in MACHINE_ROLES:
            shutil.copytree(self.tls / role, machine.tls / role)

    def keep_final(self, content: bytes) -> None:
        self.secret.mkdir(mode=0o700, exist_ok=True)
        write_private(self.secret / sealed.FILE_NAME, content)

    def admin_address(self) -> str:
        return self._reached_at("REGISTRY_PORT")

    def owner_url(self) -> str:
        return self._owner_url(self._reached_at("DATABASE_PORT"))

    @asynccontextmanager
    async def reach_database(self) -> AsyncIterator[str]:
        yield self.owner_url()

    @asynccontextmanager
    async def reach_services(self) -> AsyncIterator[Settings]:
        yield remote_settings(self.admin_address(), self.tls / "admin")

    def _reached_at(self, port: str) -> str:
        variables = self._main_variables()
        host = variables["PRIVATE_IP"]
        return f"{'127.0.0.1' if host == '0.0.0.0' else host}:{variables[port]}"

    def _refuse_a_folder_in_other_use(self) -> None:
        if set(str(self.path)) & set(":'$\\\n"):
            raise UsageError(f"Compose can't mount {self.path}; choose a path with none of : ' $ \\ in it.")
        super()._refuse_a_folder_in_other_use()

    def _with_own_variables(
        self, variables: dict[str, str], settings: Settings, *, added: bool
    ) -> dict[str, str]:
        user, group = _containers_user()
        return {
            "COMPOSE_PROJECT_NAME": f"arena-{settings.arena_id}",
            **variables,
            **({} if added else _published(settings)),
            "RUN_UID": str(user),
            "RUN_GID": str(group),
            "RUN_DIR": str(self.path / "run"),
            "SANDBOXD_FILE": "ladder-network.yaml" if settings.ladder_network else "common.yaml",
            **_docker_socket(),
        }

    def _write_files(self, settings: Settings, *, added: bool) -> None:
        name = settings.worker_name or socket.gethostname()  # a container's own hostname is meaningless
        settings = settings.model_copy(update={"worker_name": name})
        (self.path / "settings").mkdir(mode=0o700, exist_ok=True)
        for service, variables in service_variables(settings, added=added).items():
            write_variables(self.path / "settings" / f"{service}.env", variables)
        sources = installed_folder("arena_deploy")
        for name in ("common.yaml", "ladder-network.yaml"):
            shutil.copyfile(sources / name, self.path / name)
        shutil.copyfile(sources / ("machine.yaml" if added else "compose.yaml"), self.path / "compose.yaml")
        for name in ("run", "secret", "sockets", *(() if added else ("postgres",))):
            (self.path / name).mkdir(mode=0o700, exist_ok=True)
            os.chown(self.path / name, *_containers_user())
        for path in (*self.tls.rglob("*"), *self.secret.iterdir()):
            os.chown(path, *_containers_user(), follow_symlinks=False)


def _containers_user() -> tuple[int, int]:
    return (os.getuid(), os.getgid()) if os.getuid() else (USER_FOR_ROOT, USER_FOR_ROOT)


def _published(settings: Settings) -> dict[str, str]:
    """The scheduler has the port after the registry's, where `arena admin` looks for it."""
    host, _, port = (settings.admin_address or ADMIN_ADDRESS).rpartition(":")
    for_staff = (settings.staff_address or ADMIN_ADDRESS).rpartition(":")[0]
    for name, address in (("host", settings.host), ("admin_address", host), ("staff_address", for_staff)):
        try:
            IPv4Address(address)
        except ValueError:
            raise ArenaError(
                f"Docker can't publish on {address}; give the setting {name} an IPv4 address of this machine."
            ) from None
    if IPv4Address(host).is_unspecified:
        raise ArenaError(
            f"With admin_address on {host}, Docker would publish the database on every network, past the "
            "firewall; give this machine's private address, or remove the setting and use an SSH tunnel."
        )
    if int(port) + 2 >= 2**16:
        raise ArenaError("A deployment takes three ports from admin_address up; set a lower one.")
    return {
        "SITE_IP": settings.host,
        "SITE_PORT": str(settings.port),
        "PRIVATE_IP": host,
        "REGISTRY_PORT": port,
        "SCHEDULER_PORT": str(int(port) + 1),
        "DATABASE_PORT": str(int(port) + 2),
        **_published_for_staff(settings.staff_address),
    }


def _published_for_staff(address: str | None) -> dict[str, str]:
    """Compose can't omit a port mapping, so with no address it gets a dummy one on loopback."""
    if address is None:
        return {
            "STAFF_ADDRESS": "",
            "STAFF_REGISTRY_PORTS": "127.0.0.1::1",
            "STAFF_SCHEDULER_PORTS": "127.0.0.1::1",
        }
    host, _, port = address.rpartition(":")
    return {
        "STAFF_ADDRESS": f"0.0.0.0:{port}",
        "STAFF_REGISTRY_PORTS": f"{host}:{port}:{port}",
        "STAFF_SCHEDULER_PORTS": f"{host}:{int(port) + 1}:{int(port) + 1}",
    }


def _docker_socket() -> dict[str, str]:
    socket = Path(os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://"))
    if not socket.is_socket():
        raise ArenaError(f"Docker has no socket at {socket}; start it, or point DOCKER_HOST at its socket.")
    return {"DOCKER_SOCKET": str(socket), "DOCKER_GROUP": str(socket.stat().st_gid)}
