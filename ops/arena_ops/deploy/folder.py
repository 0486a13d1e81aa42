"""A deployment's folder: everything that Compose reads, and everything that the containers keep."""

import os
import secrets
import shutil
import socket
from collections.abc import Mapping
from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import quote

import tomlkit
from dotenv import dotenv_values

from arena_common.errors import ArenaError, UsageError
from arena_common.files import installed_folder, write_private
from arena_common.net.certificates import issue_role_folders
from arena_common.settings import Settings
from arena_grading.record import sealed
from arena_ops.backup.rules import remember_rules
from arena_ops.home import SETTINGS_TEMPLATE, Home
from arena_ops.serve import SERVICES

ADMIN_ADDRESS = "127.0.0.1:7400"
USER_FOR_ROOT = 10001  # the containers run as whoever prepares the folder, but never as root
MACHINE_ROLES = ("worker", "envd", "sandboxd")
PASSWORDS = ("OWNER_PASSWORD", "REGISTRY_PASSWORD", "SCHEDULER_PASSWORD")
FOR_MACHINES = ("SCHEDULER_PASSWORD", "REGISTRY_PORT", "DATABASE_PORT")

_FOR_EVERY_SERVICE = ("log_level", "metrics_host", "metrics_port")
_SET_BY_COMPOSE = (
    "host",
    "port",
    "admin_address",
    "staff_address",
    "database_url",
    "secret_dir",
    "spool_dir",
    "sandbox",
)
NOT_IN_CONTAINERS = {
    "database_url": "the deployment has a PostgreSQL of its own",
    "relay_address": "each envd shares a machine with its sandboxd",
}
_MACHINE_SETTINGS = """\
# This machine's own settings. The rest are the main machine's.

# cores = [2, 3]
"""


class Deployment:
    def __init__(self, path: Path) -> None:
        self._home = Home(path)
        self.path = self._home.path
        self.settings_file = self._home.settings_file
        self.secret = self._home.secret
        self.tls = self.path / "tls"
        self.variables_file = self.path / ".env"

    def variables(self) -> dict[str, str]:
        return {name: value for name, value in dotenv_values(self.variables_file).items() if value}

    def prepare(self) -> None:
        """Keeps the passwords, the certificates, the data, and whatever else the operator put in .env."""
        self._refuse_a_folder_in_other_use()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)
        if not self.settings_file.exists():
            write_private(self.settings_file, SETTINGS_TEMPLATE.encode())
        settings, variables = self._checked_settings(), self.variables()
        added = "MAIN_IP" in variables
        if added:
            variables["SCHEDULER_PORT"] = str(int(variables["REGISTRY_PORT"]) + 1)
        else:
            passwords = {name: secrets.token_hex(24) for name in PASSWORDS}
            variables = passwords | variables | _published(settings)
        user, group = (os.getuid(), os.getgid()) if os.getuid() else (USER_FOR_ROOT, USER_FOR_ROOT)
        variables.setdefault("COMPOSE_PROJECT_NAME", f"arena-{settings.arena_id}")
        variables |= {
            "RUN_UID": str(user),
            "RUN_GID": str(group),
            "RUN_DIR": str(self.path / "run"),
            "SANDBOXD_FILE": "ladder-network.yaml" if settings.ladder_network else "common.yaml",
            **_docker_socket(),
        }
        _write_variables(self.variables_file, variables)

        if not added:
            issue_role_folders(self.tls)
        self._write_settings(settings, MACHINE_ROLES if added else tuple(SERVICES))
        remember_rules(self.settings_file)
        sources = installed_folder("arena_deploy")
        for name in ("common.yaml", "ladder-network.yaml"):
            shutil.copyfile(sources / name, self.path / name)
        shutil.copyfile(sources / ("machine.yaml" if added else "compose.yaml"), self.path / "compose.yaml")
        for name in ("run", "secret", "sockets", *(() if added else ("postgres",))):
            (self.path / name).mkdir(mode=0o700, exist_ok=True)
            os.chown(self.path / name, user, group)
        for path in (*self.tls.rglob("*"), *self.secret.iterdir()):
            os.chown(path, user, group, follow_symlinks=False)

    def add_machine(self, machine: "Deployment", main_ip: str) -> None:
        variables = self._main_variables()
        try:
            address = IPv4Address(main_ip)
        except ValueError:
            raise UsageError(f"--main-ip can't be {main_ip!r}; give an address such as 10.0.0.5.") from None
        if machine.path.exists():
            raise ArenaError(f"{machine.path} exists; give a new folder.")
        machine.path.mkdir(mode=0o700, parents=True)
        shared = {name: variables[name] for name in FOR_MACHINES}
        _write_variables(machine.variables_file, {"MAIN_IP": str(address), **shared})
        # A ladder heat must be the same game wherever it is played.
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
        password = self._main_variables()["OWNER_PASSWORD"]
        tls = f"sslmode=verify-ca&sslrootcert={quote(str(self.tls / 'admin' / 'authority.crt'))}"
        return f"postgresql://arena:{password}@{self._reached_at('DATABASE_PORT')}/arena?{tls}"

    def postgres_bin(self) -> Path | None:
        return self._home.settings().postgres_bin

    def _reached_at(self, port: str) -> str:
        variables = self._main_variables()
        host = variables["PRIVATE_IP"]
        return f"{'127.0.0.1' if host == '0.0.0.0' else host}:{variables[port]}"

    def _main_variables(self) -> dict[str, str]:
        variables = self.variables()
        if "OWNER_PASSWORD" not in variables:
            raise ArenaError(
                f"{self.path} is not a main machine's deployment; "
                "give the folder that `arena deploy prepare` made there."
            )
        return variables

    def _refuse_a_folder_in_other_use(self) -> None:
        if set(str(self.path)) & set(":'$\\\n"):
            raise UsageError(f"Compose can't mount {self.path}; choose a path with none of : ' $ \\ in it.")
        names = {path.name for path in self.path.iterdir()} if self.path.exists() else set()
        if names - {"arena.toml", "lost+found"} and "SCHEDULER_PASSWORD" not in self.variables():
            raise UsageError(f"{self.path} holds other files and is no deployment; give a new folder.")

    def _checked_settings(self) -> Settings:
        settings = self._home.settings()
        for name, reason in NOT_IN_CONTAINERS.items():
            if getattr(settings, name):
                raise ArenaError(
                    f"The setting {name} does not work under Compose: {reason}. "
                    f"Remove it from {self.settings_file} and the ARENA_ variables."
                )
        return settings

    def _write_settings(self, settings: Settings, services: tuple[str, ...]) -> None:
        """As under `arena up`, a service is told only the settings that are its own."""
        name = settings.worker_name or socket.gethostname()  # a container's own host name says nothing
        settings = settings.model_copy(update={"public_url": settings.site_url, "worker_name": name})
        (self.path / "settings").mkdir(mode=0o700, exist_ok=True)
        for service in services:
            names = {*SERVICES[service].settings, *_FOR_EVERY_SERVICE} - set(_SET_BY_COMPOSE)
            _write_variables(self.path / "settings" / f"{service}.env", settings.as_variables(names))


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
    if not settings.port:
        raise ArenaError("Sign-in links must name the site's port; set port to a number other than 0.")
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
    """Compose can't leave a port out. With no address it gets one on loopback that leads nowhere."""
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


def _write_variables(path: Path, variables: Mapping[str, str]) -> None:
    for name, value in variables.items():
        if set(value) & set("'\\\n") or "${" in value:  # the versions of Compose read these differently
            raise ArenaError(f"Compose can't be given {name}; remove any ', \\, ${{ or line break from it.")
    write_private(path, "".join(f"{name}='{value}'\n" for name, value in variables.items()).encode())
