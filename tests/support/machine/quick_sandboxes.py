"""Real sandboxes, with less work before the agent's first line. Each function gives a patch.

tests/services/sandboxd tests the real staging and probe, and every agent that needs numpy gets the real one.
"""

import atexit
import functools
import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_sandboxd.backends import bubblewrap, choice
from arena_sandboxd.folders import CODE
from arena_sandboxd.sandbox import Sandbox

SIGNATURE = b"def act(self, obs, mask):"
IDIOMS = re.compile(rb"len\(mask\)|mask\.(argmax\(\)|nonzero\(\)|sum\(\)|size)|obs\[:2\]\.sum\(\)")


@functools.cache
def shared_folder():
    """The processes that are forked after the first call have the same one."""
    folder = Path(tempfile.mkdtemp(prefix="arena-shared-", dir="/tmp"))
    folder.chmod(0o711)
    atexit.register(shutil.rmtree, folder)
    return folder


def staging_once():
    def stage(place, real=bubblewrap._stage):
        staged = shared_folder() / "runtime"
        if not staged.exists():
            draft = shared_folder() / str(os.getpid())
            real(draft)
            with suppress(OSError):  # another sandboxd was first
                draft.rename(staged)
        place.mkdir()
        place.chmod(0o755)
        for part in staged.iterdir():
            (place / part.name).symlink_to(part)

    return patch.object(bubblewrap, "_stage", stage)


def probing_once():
    async def probe(backend, work, cores, real=choice.probe):
        if backend.name == "docker":  # the image decides, and tests change it
            return await real(backend, work, cores)
        facts = backend.name, getattr(backend, "bwrap", ""), backend.unenforced, backend.limits_remedy
        found = shared_folder() / hashlib.sha256(repr(facts).encode()).hexdigest()
        if not found.exists():
            draft = found.with_suffix(f".{os.getpid()}")
            draft.write_bytes((await real(backend, work, cores)).SerializeToString())
            draft.rename(found)
        runtime = Runtime.FromString(found.read_bytes())
        runtime.cores = len(cores)
        return runtime

    return patch.object(choice, "probe", probe)


def numpy_only_where_needed():
    """Its import is half of a sandbox's start. With none at all, every move would pay for making lists."""

    def keeper_arguments(sandbox, view, numpy_folder, *rest, real=Sandbox.keeper_arguments):
        if not _needs_numpy(sandbox.folder.view / CODE):
            stand_in = sandbox.folder.view / "numpy.py"
            shutil.copyfile(Path(__file__).with_name("small_numpy.py"), stand_in)
            stand_in.chmod(0o444)
            numpy_folder = str(view)
        return real(sandbox, view, numpy_folder, *rest)

    return patch.object(Sandbox, "keeper_arguments", keeper_arguments)


def _needs_numpy(code):
    source = b"\n".join(file.read_bytes() for file in code.rglob("*.py") if file.is_file())
    rest = IDIOMS.sub(b"", source.replace(SIGNATURE, b""))
    return SIGNATURE not in source or bool(re.search(rb"\b(obs|mask|numpy)\b", rest))
