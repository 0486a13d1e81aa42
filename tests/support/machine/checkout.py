"""The checkout as a stranger gets it."""

import shutil
import subprocess

from tests.support.agents import ROOT


def published(folder):
    """A copy with nothing built, and a git URL that has the same files."""
    built = (".git", ".venv", ".*_cache", "*.egg-info", "*.so", "*_pb2*", "from_arena", "build")
    source = shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(*built))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=all"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    subprocess.run([*git, "clone", "--bare", source, folder / "arena.git"], check=True)
    return source, f"git+{(folder / 'arena.git').as_uri()}"
