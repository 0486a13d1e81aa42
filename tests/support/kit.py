"""The kit as a student has it: unzipped into a folder of its own, with no package installed."""

import os
import subprocess
import sys

from arena_client.bundle import unpack
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_gateway.kit import build_kit

LADDER = [
    Environment(f"ladder-{number:02}", ["......"] * 5 + ["#....."], k)
    for number, k in enumerate((0.57, -0.01))
]


def unzipped_kit(folder, limits=Limits()):  # noqa: B008 (it is frozen)
    unpack(build_kit("http://127.0.0.1:1", limits, LADDER).zip, folder / "mes études")
    return folder / "mes études" / "client"


def local(kit, *arguments, python=(sys.executable,), status=0, **variables):
    command = [*python, "-m", "arena_client.local", *map(str, arguments)]
    result = subprocess.run(command, cwd=kit, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    assert status == 0 or "Traceback" not in result.stderr
    return result
