"""Particular versions of PostgreSQL, for the tests that mix them."""

import sys
from pathlib import Path


def find(version):
    """The folder with its server and its clients, from Debian's package or from .ci/run, or None."""
    folders = (Path(f"/usr/lib/postgresql/{version}/bin"), Path(sys.prefix, f"postgresql{version}", "bin"))
    return next((folder for folder in folders if (folder / "initdb").exists()), None)
