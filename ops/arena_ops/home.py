"""An arena's home: the folder that holds everything that it keeps."""

import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena_client.limits import Limits
from arena_common.errors import ArenaError, UsageError
from arena_common.settings import Settings, load_settings

DEMO_MARKER = "demo-only"  # this file marks a home that has only demo data
RUN_PREFIX = "arena-"
# A Unix socket's path is limited to about 100 characters. Only Linux can shorten a sandbox socket's path.
LONGEST_RUN_PARENT = 60 if sys.platform == "linux" else 36

SETTINGS_TEMPLATE = """\
# This arena's settings, with their defaults. Remove a "#" to change one. Then restart `arena up`;
# or in containers, run `arena deploy prepare` and the command that it prints.

# host = "127.0.0.1"
# port = 8000
# public_url = "https://arena.example.edu"
# sandbox = "auto"
# runs_per_week = 3

# For signing in with GitHub: an OAuth app whose callback URL is public_url + "/github/callback".
# github_client_id = ""
# github_client_secret = ""

# For signing in at the campus: an OpenID client whose redirect URI is public_url + "/oidc/callback".
# oidc_issuer = "https://login.example.edu"
# oidc_client_id = ""
# oidc_client_secret = ""

# Put any other setting above this line. Only limits go below it.
[limits]
"""


class HomeInUse(ArenaError):
    """Another process holds the home's lock."""


def checked_settings(file: Path | None = None, **flags: Any) -> Settings:
    settings = load_settings(file, **flags)
    try:
        Limits().changed(settings.limits)
    except ValueError as error:
        places = f"under [limits] in {file}, or as " if file else "as "
        raise ArenaError(f"{error} Limits are set {places}ARENA_LIMITS__NAME.") from error
    return settings


@contextmanager
def run_folder() -> Iterator[Path]:
    """A short path for sockets and sandboxes. Sandbox users may pass through it, but not list it."""
    parent = tempfile.gettempdir()
    folder = Path(
        tempfile.mkdtemp(prefix=RUN_PREFIX, dir=parent if len(parent) < LONGEST_RUN_PARENT else "/tmp")
    )
    folder.chmod(0o711)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Home:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.expanduser(path)).resolve()
        self.settings_file = self.path / "arena.toml"
        self.logs = self.path / "logs"
        self.database = self.path / "postgres"
        self.secret = self.path / "secret"
        self.lock = self.path / "lock"
        self._run_link = self.path / "run"

    def settings(self, **flags: Any) -> Settings:
        wiring = {
            "arena_id": hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12],
            "run_dir": self._run_link.resolve(),
            "tls_dir": self.path / "tls",
            "secret_dir": self.secret,
            "spool_dir": self.path,
        }
        return checked_settings(
            self.settings_file if self.settings_file.exists() else None, **wiring, **flags
        )

    @property
    def is_made(self) -> bool:
        return self.lock.is_file() and self.settings_file.is_file() and self.logs.is_dir()

    @property
    def is_running(self) -> bool:
        return self._run_link.exists()

    @property
    def is_locked(self) -> bool:
        """Unlike `is_running`, it is false once an arena has been killed, which leaves its run folder."""
        if self.lock.is_file():
            with self.lock.open() as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
        return False

    @contextmanager
    def occupied(self) -> Iterator[Path]:
        """Creates the home if needed, and locks it against other arenas. Yields a new run folder."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._refuse_a_folder_in_other_use()
        with self.lock.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HomeInUse(
                    f"An arena is already running in {self.path}; stop it, or choose another --home."
                ) from None
            self.logs.mkdir(mode=0o700, exist_ok=True)
            if not self.settings_file.exists():
                limits = "".join(f"# {name} = {value:g}\n" for name, value in Limits().as_dict().items())
                self.settings_file.write_text(SETTINGS_TEMPLATE + limits)
            self._forget_run_folder()
            with run_folder() as folder:
                self._run_link.symlink_to(folder)
                (folder / "home").symlink_to(self.path)
                try:
                    yield folder
                finally:
                    self._run_link.unlink(missing_ok=True)

    def _refuse_a_folder_in_other_use(self) -> None:
        names = {path.name for path in self.path.iterdir() if not path.name.startswith(".")}
        if not self.is_made and names - {"arena.toml", "lock", "logs", DEMO_MARKER, "lost+found"}:
            raise UsageError(
                f"{self.path} holds other files and is no arena's home; give --home a new folder."
            )

    def _forget_run_folder(self) -> None:
        """A stale link remains only if the last start was killed, or this home is a copy of a running one."""
        stale = self._run_link.resolve()
        self._run_link.unlink(missing_ok=True)
        if stale.name.startswith(RUN_PREFIX) and (stale / "home").resolve() == self.path:
            shutil.rmtree(stale, ignore_errors=True)
