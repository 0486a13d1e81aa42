"""A stand-in for the official PostgreSQL image, from this machine's Debian packages."""

import re
import shutil
import subprocess
from pathlib import Path

from arena_ops.deploy.images import import_image
from tests.support.machine.needs import missing

# What the official entry point does with the variables that compose.yaml sets.
ENTRY_POINT = """\
set -eu
if [ ! -s "$PGDATA/PG_VERSION" ]; then
    echo "$POSTGRES_PASSWORD" >/tmp/password
    initdb --username="$POSTGRES_USER" --pwfile=/tmp/password $POSTGRES_INITDB_ARGS --no-sync
    echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
    echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
    echo "CREATE DATABASE $POSTGRES_USER" | postgres --single postgres
fi
exec "$@"
"""


def build_postgres_image(tag, root, user):
    """`user` gets a name, which initdb insists on and the official image makes up with nss_wrapper."""
    servers = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(servers, key=lambda path: int(path.parts[-3]), default=None)
    if initdb is None:
        missing("Debian's postgresql package is not installed")
    programs, version = initdb.parent, initdb.parts[-3]
    files = [Path("/bin/sh"), Path("/bin/sleep")]
    files += [programs / name for name in ("initdb", "postgres", "pg_isready")]
    files += [programs.parent / "lib" / name for name in ("plpgsql.so", "dict_snowball.so")]
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True, check=True).stdout
    for path in {*files, *map(Path, re.findall(r"(/\S+) \(0x", listing)), Path("/usr/share/zoneinfo/UTC")}:
        (root / path.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path.relative_to("/"))
    shared = f"usr/share/postgresql/{version}"
    shutil.copytree(f"/{shared}", root / shared, ignore=shutil.ignore_patterns("man"))
    (root / "etc").mkdir()
    (root / "etc/passwd").write_text(f"postgres:x:{user}::/tmp:/bin/sh\n")
    (root / "entry.sh").write_text(ENTRY_POINT)
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)
    # The default of the official images from 18 on. Nothing is mounted there.
    variables = f"ENV PATH={programs}:/bin PGDATA=/var/lib/postgresql/{version}/docker"
    import_image(root, tag, variables, 'ENTRYPOINT ["/bin/sh", "/entry.sh"]')
