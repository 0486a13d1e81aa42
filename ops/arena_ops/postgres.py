"""The private PostgreSQL cluster of an arena that was given no database."""

import asyncio
import os
import pwd
import re
import shutil
import signal
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import asyncpg

from arena_common.database import OUTAGES
from arena_common.errors import ArenaError
from arena_ops.children import Child

OWNER = "arena"

# Packages keep the server's programs off the PATH, in a folder for each version.
_PACKAGE_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)
_VARIABLES = {"LC_ALL": "C"}


class Postgres(Child):
    """It listens only on a socket in a folder that no other user can enter, so it needs no passwords."""

    stop_signal = signal.SIGINT  # "fast": it does not wait for clients to leave

    def __init__(self, data: Path, run_dir: Path, logs: Path, programs: Path | None = None) -> None:
        super().__init__("postgres", logs)
        self._data = data
        self._sockets = run_dir / "postgres"
        self._programs = programs
        self.url = (
            f"postgresql://{OWNER}@/postgres?host={quote(str(self._sockets))}&port=5432&sslmode=disable"
        )

    @property
    def is_listening(self) -> bool:
        return any(self._sockets.glob(".s.PGSQL.*"))

    async def start(self) -> None:
        _, programs = await find_server(self._data, self._programs)
        self._sockets.mkdir(mode=0o700, exist_ok=True)
        if not (self._data / "PG_VERSION").exists():
            await self._create(programs)
        _hand_over(self._data)
        options = ["-D", str(self._data), "-k", f'"{self._sockets}"', "--listen_addresses=", "--jit=off"]
        process = await self.spawn([*_launcher(), str(programs / "postgres"), *options], _VARIABLES)
        while process.returncode is None:
            try:
                return await (await asyncpg.connect(self.url)).close()
            except OUTAGES:
                await asyncio.sleep(0.05)
        raise self.failure()

    async def _create(self, programs: Path) -> None:
        """Builds in a draft folder and renames it, so an interrupted start leaves no partial cluster."""
        draft = self._data.with_name(f"{self._data.name}.new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _hand_over(draft)
        options = ["-D", str(draft), "--username", OWNER, "--auth=trust", "--encoding=UTF8", "--locale=C"]
        process = await self.spawn([*_launcher(), str(programs / "initdb"), *options], _VARIABLES)
        await process.communicate()
        if process.returncode:
            raise self.failure()
        draft.rename(self._data)


async def find_server(data: Path, only_in: Path | None) -> tuple[int, Path]:
    """The version that made the cluster in `data`, or else the newest, and the folder of its programs."""
    versions = await installed_versions("initdb", [only_in] if only_in else program_folders("initdb"))
    stamp = data / "PG_VERSION"
    made_by = stamp.read_text().strip() if stamp.exists() else None
    if made_by and made_by not in map(str, versions):
        raise ArenaError(
            f"This arena's database was made by PostgreSQL {made_by}; {how_to_get_server(made_by, only_in)}."
        )
    if not versions and only_in:
        raise ArenaError(
            f"PostgreSQL's server is not in {only_in}; set postgres_bin to the folder that has initdb, "
            "or remove that setting to use an installed one (`apt-get install postgresql`)."
        )
    if not versions:
        raise ArenaError(
            "PostgreSQL's server is not on this machine; "
            "install it (`apt-get install postgresql`, or run `make setup`), or set database_url."
        )
    version = int(made_by) if made_by else max(versions)
    return version, versions[version]


def how_to_get_server(version: int | str, only_in: Path | None) -> str:
    install = f"install that version's server (`apt-get install postgresql-{version}`)"
    if only_in:
        return f"{install}, and set postgres_bin or ARENA_POSTGRES_BIN to its folder in place of {only_in}"
    return f"{install}, or put its folder on the PATH"


def program_folders(program: str) -> list[Path]:
    """Where one of PostgreSQL's programs may be: anywhere on the PATH, or where packages put it."""
    on_path = [shutil.which(program, path=folder) for folder in os.get_exec_path()]
    folders = [Path(found).resolve().parent for found in reversed(on_path) if found]
    return folders + [folder for pattern in _PACKAGE_FOLDERS for folder in Path("/").glob(pattern)]


async def installed_versions(program: str, folders: Iterable[Path]) -> dict[int, Path]:
    """The folders that have the program, by major version. For equal versions, the later folder wins."""
    return {await _version(folder / program): folder for folder in folders if (folder / program).exists()}


async def _version(program: Path) -> int:
    process = await asyncio.create_subprocess_exec(program, "--version", stdout=asyncio.subprocess.PIPE)
    found = re.search(rb"\d+", (await process.communicate())[0])
    return int(found[0]) if found else 0


def _launcher() -> list[str]:
    """A command prefix that ends the server when we exit. PostgreSQL refuses root, so root uses nobody."""
    setpriv = shutil.which("setpriv")
    if os.geteuid() != 0:
        return [setpriv, "--pdeathsig=INT"] if setpriv else []
    if setpriv is None:
        raise ArenaError(
            "As root, PostgreSQL is started through setpriv; install util-linux, or run as another user."
        )
    nobody = pwd.getpwnam("nobody")
    identity = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    # The home may be under a folder that only root can enter.
    return [setpriv, "--pdeathsig=INT", *identity, "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]


def _hand_over(data: Path) -> None:
    """PostgreSQL requires that it owns its folder, with mode 700. A copied home may have lost both."""
    data.chmod(0o700)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        if data.stat().st_uid != nobody.pw_uid:
            for path in (*data.rglob("*"), data):
                os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
