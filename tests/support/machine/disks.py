"""Small file systems of a test's own."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.machine.needs import missing


@contextmanager
def small_disk(mib):
    with tempfile.TemporaryDirectory(prefix="disk-", dir="/tmp") as folder:  # short, for sockets
        mount = ["mount", "-t", "tmpfs", "-o", f"size={mib}m,mode=755", "arena-test", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            missing("only root can mount a small file system")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
