"""Real sandboxes, with less work before the agent's first line. Each of SHORTCUTS gives a patch.

test_probe.py and every `arena_up` that is not `forked` have none of them.
"""

import functools
import hashlib
import marshal
import os
import re
import shutil
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from unittest.mock import patch

from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_sandboxd.backends import bubblewrap, choice
from arena_sandboxd.backends.child_sandbox import ChildSandbox
from arena_sandboxd.folders import CODE, HOST, KEEPER
from arena_sandboxd.sandbox import Sandbox
from tests.support.session import one_process_at_a_time, shared_folder

SIGNATURE = b"def act(self, obs, mask):"
IDIOMS = re.compile(rb"len\(mask\)|mask\.(argmax\(\)|nonzero\(\)|sum\(\)|size)|obs\[:2\]\.sum\(\)")


def staging_once():
    def stage(place, real=bubblewrap._stage):
        with one_process_at_a_time("runtime") as staged:
            if not staged.exists():
                real(draft := shared_folder() / f"runtime-{os.getpid()}")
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


def compiling_once():
    """Python knows bytecode by its first bytes, under any name. An image may have another Python."""

    def keeper_arguments(sandbox, *rest):
        for script in (KEEPER, HOST):
            path = sandbox.folder.view / script
            source = path.read_bytes()
            path.unlink()
            path.write_bytes(_bytecode(source, script))
            path.chmod(0o444)
        return Sandbox.keeper_arguments(sandbox, *rest)

    return patch.object(ChildSandbox, "keeper_arguments", keeper_arguments)


@functools.cache
def _bytecode(source, name):
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(compile(source, name, "exec"))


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
    return bool(re.search(rb"\b(act|obs|mask|numpy)\b", rest))


SHORTCUTS = staging_once, probing_once, compiling_once, numpy_only_where_needed
