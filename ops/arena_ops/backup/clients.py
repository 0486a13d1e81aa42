"""Running pg_dump, pg_restore and psql."""

import asyncio
import errno
import os
import re
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from arena_common.errors import ArenaError
from arena_ops.backup.archive import PIECE_BYTES
from arena_ops.postgres import installed_versions, program_folders


def or_newer(version: int) -> range:
    return range(version, sys.maxsize)


class ClientFailure(ArenaError):
    """The message is only the cause. Whoever catches it adds the remedy."""


@dataclass(frozen=True)
class Clients:
    folder: Path
    version: int

    @classmethod
    async def find(cls, program: str, also_in: Path | None, versions: range, purpose: str) -> "Clients":
        """The folder with the oldest `program` among `versions`. `purpose` starts the error message.

        The folder must have psql too, since an older psql may not know the commands that the program writes.
        """
        folders = [*program_folders(program), *([also_in] if also_in else [])]
        installed = await installed_versions(program, (each for each in folders if (each / "psql").exists()))
        if usable := [version for version in installed if version in versions]:
            return cls(installed[min(usable)], min(usable))
        found = f"only version {' and '.join(map(str, sorted(installed)))}" if installed else "none"
        raise ArenaError(
            f"{purpose} needs {program} {versions.start} with its psql, and this machine has {found}; "
            f"install them (`apt-get install postgresql-client-{versions.start}`), "
            "or put their folder on the PATH."
        )

    @asynccontextmanager
    async def run(
        self, program: str, *options: str, url: str | None = None
    ) -> AsyncIterator[tuple[asyncio.StreamWriter, AsyncIterator[bytes]]]:
        """Yields the program's stdin and stdout. Raises if it fails, and kills it if the block fails."""
        with _login(url) as (login, secrets):
            inherited = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
            process = await asyncio.create_subprocess_exec(
                self.folder / program,
                *options,
                *login,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=inherited | secrets | {"LC_ALL": "C"},
                start_new_session=True,  # Ctrl-C is ours to handle
            )
            assert process.stdin
            assert process.stdout
            assert process.stderr
            complaints = asyncio.create_task(process.stderr.read())
            try:
                yield process.stdin, _pieces(process.stdout)
                process.stdin.close()
                await process.stdout.read()
                await process.wait()
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        # process.kill() may reap it, and asyncio then warns
                        os.kill(process.pid, signal.SIGKILL)
                await process.stdout.read()  # wait() would hang on a full pipe
                await process.wait()
                said = (await complaints).decode(errors="replace")
            if process.returncode:
                cause = re.search(r"(?:error|ERROR|FATAL|PANIC): +(.*)", said)
                reason = cause[1][:300].rstrip(".") if cause else f"status {process.returncode}"
                if "Check free disk space" in said:  # all that the server says after a short write
                    reason = os.strerror(errno.ENOSPC)
                if "invalid command \\restrict" in said:
                    raise ArenaError(
                        f"{self.folder / program} is too old to read this backup, so nothing was restored; "
                        f"update it to the latest release of PostgreSQL {self.version}."
                    )
                raise ClientFailure(f"{program} failed ({reason})")


async def _pieces(stream: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while piece := await stream.read(PIECE_BYTES):
        yield piece


@contextmanager
def _login(url: str | None) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Login options and variables. Passwords go in the variables, since any user can read the options."""
    if url is None:
        yield [], {}
        return
    parts = urlsplit(url)
    credentials, at, hosts = parts.netloc.rpartition("@")
    user, _, password = credentials.partition(":")
    query = dict(parse_qsl(parts.query))
    in_query, key_password = query.pop("password", ""), query.pop("sslpassword", "")
    variables = {"PGPASSWORD": unquote(password) or in_query, "PGCONNECT_TIMEOUT": "10"}
    public = f"postgresql://{user}{at}{hosts}{parts.path}?{urlencode(query, quote_via=quote)}".rstrip("?")
    options = ["--no-password", f"--dbname={public}"]
    if not key_password:
        yield options, variables
        return
    with tempfile.NamedTemporaryFile("w") as service:  # libpq has no variable for sslpassword
        print(f"[arena]\nsslpassword={key_password}", file=service, flush=True)
        yield options, variables | {"PGSERVICEFILE": service.name, "PGSERVICE": "arena"}
