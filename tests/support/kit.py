"""The kit as a student has it: unzipped into a folder of its own, with no package installed."""

import functools
import importlib.util
import io
import os
import py_compile
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from arena_client import check
from arena_client.console import run_tool
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline import process_seat
from arena_client.offline.upload_seats import local_smoke_test
from arena_client.screen.bundle import unpack
from arena_client.stamp import STAMP_FILE, Stamp
from arena_client.tools import package, submit
from arena_gateway.kit import build_kit
from tests.support.agents import ROOT, agent

LADDER = [
    Environment(f"ladder-{number:02}", ["...."] * 3 + ["#..."], k) for number, k in enumerate((0.57, -0.01))
]
# For tests that are not about time, so that no machine is too slow for them.
UNHURRIED = Limits(trial_seconds=30_000)
BARE = (sys.executable, "-S")  # neither numpy nor the full package
TOOLS = {"check.py": check, "package.py": package, "submit.py": submit}


def bare_agent(*arguments, **bodies):
    """As `agent`, but it needs no numpy, which is most of the CPU time of a host's start."""
    return agent(*arguments, **bodies).replace("int(mask.argmax())", "list(mask).index(1)")


def _on_one_board(code, limits, presets, load):
    return local_smoke_test(code, limits, presets[:1] or [0], load)


@functools.cache
def _bytecode(name):
    """Python checks it against a hash of the source, so a test may still edit its copy."""
    with tempfile.TemporaryDirectory() as folder:
        compiled, checked = Path(folder, "compiled"), py_compile.PycInvalidationMode.CHECKED_HASH
        py_compile.compile(ROOT / "kit" / name, compiled, doraise=True, invalidation_mode=checked)
        return compiled.read_bytes()


def _add_bytecode(kit):
    """Compiling the library would be most of the CPU time of each copy's first command."""
    for source in list(kit.glob("arena_client/**/*.py")):
        compiled = Path(importlib.util.cache_from_source(source))
        compiled.parent.mkdir(parents=True, exist_ok=True)
        compiled.write_bytes(_bytecode(source.relative_to(kit)))


def unzipped_kit(folder, limits=Limits()):  # noqa: B008 (it is frozen)
    unpack(build_kit("http://127.0.0.1:1", limits, LADDER).zip, folder / "mes études")
    kit = folder / "mes études" / "client"
    _add_bytecode(kit)
    return kit


def local(kit, *arguments, python=(sys.executable,), status=0, **variables):
    command = [*python, "-m", "arena_client.local", *map(str, arguments)]
    result = subprocess.run(command, cwd=kit, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    assert status == 0 or "Traceback" not in result.stderr
    return result


@dataclass
class Result:
    """`text` has stdout and stderr together, as a terminal shows them."""

    status: int
    text: str

    @property
    def lines(self):
        return self.text.splitlines()

    @property
    def last(self):
        return self.lines[-1]


class Kit:
    """A copy of the kit at an awkward path, run from outside its folder."""

    def __init__(self, parent):
        self.folder = parent / "Zoë's cours d'été" / "client"
        ignored = shutil.ignore_patterns("__pycache__", "submission.zip", ".arena-token")
        shutil.copytree(ROOT / "kit", self.folder, ignore=ignored)
        _add_bytecode(self.folder)
        self.stamp()

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def stamp(self, limits=UNHURRIED, **fields):
        self._stamp = Stamp(limits=limits, **fields)
        self.write({f"arena_client/{STAMP_FILE}": self._stamp.encode()})

    def run(self, tool, *arguments, python=(sys.executable,), typed="", **variables):
        done = subprocess.run(
            [*python, self.folder / tool, *arguments],
            cwd=self.folder.parent,
            env=_environment(variables),
            input=typed.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        return Result(done.returncode, done.stdout.decode("utf-8", "replace"))

    def call(self, tool, *arguments, typed="", **variables):
        """A cheaper `run`: in this process, on one board, with no numpy and without what the agent prints."""
        own = {"KIT_FOLDER": self.folder, "MY_AGENT": self.folder / "my_agent.py", "STAMP": self._stamp}
        said = io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(said), redirect_stderr(said):
            for module in TOOLS.values():
                for name in own.keys() & vars(module):
                    patch.setattr(module, name, own[name])
            patch.setattr(check, "local_smoke_test", _on_one_board)
            patch.setattr(process_seat, "numpy_folder", lambda: None)
            patch.setattr(sys, "argv", [tool, *map(str, arguments)])
            patch.setattr(sys, "stdin", io.StringIO(typed))
            with (
                mock.patch.dict(os.environ, _environment(variables), clear=True),
                pytest.raises(SystemExit) as end,
            ):
                run_tool(TOOLS[tool].main)
        return Result(end.value.code, said.getvalue())


def _environment(variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
    return {**inherited, "no_proxy": "*", **variables}
