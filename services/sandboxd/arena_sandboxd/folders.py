"""The folders that sandboxd works in."""

import errno
import fcntl
import io
import os
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena_client.limits import MIB
from arena_client.play import agent_host
from arena_client.screen import bundle
from arena_common.errors import ArenaError
from arena_common.net.rpc import Code, Refusal, invalid
from arena_sandboxd import keeper

CODE, WIRE, HOST, KEEPER = agent_host.UPLOAD_FOLDER, "wire", "agent_host.py", "keeper.py"
ROOM_WAIT_SECONDS = 1  # a sandbox's folder is removed just after its end is reported


class SandboxFolder:
    """`view` is what the sandbox sees. Its parent, `path`, keeps the machine's other users out."""

    def __init__(self, parent: Path) -> None:
        self.name = secrets.token_hex(8)
        self.path = parent / self.name
        self.view = self.path / "view"
        self.wire = self.view / WIRE

    def fill(self, code: bundle.AgentCode) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(code.bundle)) as archive:
                size = sum(file.file_size for file in archive.infolist())
            self._wait_for_room(size)
            self._write(code)
        except zipfile.BadZipFile as error:
            raise invalid("The code is not a bundle; send all its pieces.") from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise Refusal(
                Code.RESOURCE_EXHAUSTED,
                f"The disk that holds {self.path.parent} is full, and an agent needs {size / MIB:.1f} MiB "
                "there; free some space, or put the run folder on a larger disk.",
            ) from error

    def _wait_for_room(self, size: int) -> None:
        """Writing code that can't fit would briefly fill the disk, and fail other sandboxes that do fit."""
        give_up_at = time.monotonic() + ROOM_WAIT_SECONDS
        while (disk := shutil.disk_usage(self.path.parent)).total and disk.free < size:
            if time.monotonic() > give_up_at:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            time.sleep(ROOM_WAIT_SECONDS / 20)

    def _write(self, code: bundle.AgentCode) -> None:
        self.path.mkdir(mode=0o700)
        self.wire.mkdir(parents=True)
        bundle.unpack(code.bundle, self.view / CODE)
        if self.view / CODE / code.entry not in (self.view / CODE).rglob("*"):
            raise invalid("The entry is not in the bundle; send its path there.")
        shutil.copyfile(agent_host.__file__, self.view / HOST)
        shutil.copyfile(agent_host.ADVICE, self.view / Path(agent_host.ADVICE).name)
        shutil.copyfile(keeper.__file__, self.view / KEEPER)
        for path in (self.view, *self.view.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o444)

    def admit(self, group: int) -> None:
        os.chown(self.path, -1, group)
        self.path.chmod(0o710)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


@contextmanager
def work_folder(run_dir: Path) -> Iterator[Path]:
    """An empty folder that no other sandboxd is using, and that is gone afterwards."""
    folder = run_dir.absolute() / "sandboxes"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o711)
        lock = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise ArenaError(
            f"sandboxd can't work in {folder}: {error.strerror}. Set ARENA_RUN_DIR to a writable folder."
        ) from error
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise ArenaError(f"Another sandboxd is using {folder}; stop it, or set another run_dir.") from None
    try:
        for orphan in folder.iterdir():
            shutil.rmtree(orphan, ignore_errors=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)
