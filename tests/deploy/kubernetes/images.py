"""The images that a cluster would pull."""

import subprocess

from arena_ops.deploy.images import import_image

PAUSE = "#include <unistd.h>\nint main(void) { for (;;) pause(); }\n"
NEXT_MIGRATION = "9999_next_release"
MIGRATION = """\
-- What a later release might add
-- depends:

-- migrate: apply
CREATE TABLE next_release ();

-- migrate: rollback
"""


def build_pause_image(tag, root):
    root.mkdir()
    subprocess.run(["cc", "-static", "-xc", "-o", root / "pause", "-"], input=PAUSE, text=True, check=True)
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)
    import_image(root, tag, 'ENTRYPOINT ["/pause"]')


def build_next_release(tag, base, folder):
    """The services' image, with one more migration."""
    folder.mkdir()
    migration = folder / f"{NEXT_MIGRATION}.sql"
    migration.write_text(MIGRATION)
    migration.chmod(0o644)
    place = "/opt/arena/lib/python3.11/site-packages/arena_scheduler/migrations/"
    (folder / "Dockerfile").write_text(f"FROM {base}\nCOPY {migration.name} {place}\n")
    subprocess.run(["docker", "build", "--quiet", "--network=none", f"--tag={tag}", folder], check=True)
