"""A new student downloads the kit from a running arena and types what its README says."""

import os
import re
import shlex
import subprocess
import zipfile

import aiohttp
import pytest

from tests.support.arena import arena_up
from tests.support.kit import UNHURRIED
from tests.support.machine import pythons
from tests.support.machine.needs import missing


@pytest.fixture(scope="module")
async def arena(tmp_path_factory):
    clock = {"ARENA_LIMITS__TRIAL_SECONDS": str(UNHURRIED.trial_seconds)}
    async with arena_up(tmp_path_factory.mktemp("journey"), budget=2000, **clock) as arena:
        yield arena


def newest_python():
    return next(filter(None, (pythons.find(f"3.{minor}") for minor in range(20, 11, -1))), None)


def blocks(kit, language):
    return re.findall(rf"```{language}\n(.*?)```", (kit / "README.md").read_text(encoding="utf-8"), re.DOTALL)


class Student:
    """Has a bare Python, a console that is not UTF-8, and a token to paste."""

    def __init__(self, python, folder, token):
        subprocess.run([python, "-m", "venv", "--without-pip", folder / "python"], check=True)
        self.kit, self.token = folder / "Mes études (2)" / "client", token
        path = f"{folder / 'python' / 'bin'}{os.pathsep}{os.defpath}"
        self.variables = {"PATH": path, "HOME": str(folder), "PYTHONIOENCODING": "ascii"}

    def types(self, command, status=0):
        typed = f"{self.token}\n".encode()
        result = subprocess.run(command, cwd=self.kit, env=self.variables, input=typed, capture_output=True)
        assert result.returncode == status, (command, result.stdout.decode(), result.stderr.decode())
        assert b"Traceback" not in result.stderr
        return result.stdout.decode("ascii")


@pytest.mark.long
@pytest.mark.parametrize(
    "version", ["3.9", *(pytest.param(each, marks=pytest.mark.extra) for each in ("3.11", "newest"))]
)
async def test_every_command_and_example_in_the_readme_works(arena, tmp_path, version):
    python = newest_python() if version == "newest" else pythons.find(version)
    if python is None:
        missing(f"Python {version} is not installed")
    account = await arena.student()
    student = Student(python, tmp_path, account.token)
    async with aiohttp.request(
        "GET", f"{arena.url}/kit", headers={"Authorization": f"Bearer {account.token}"}
    ) as reply:
        (tmp_path / "kit.zip").write_bytes(await reply.read())
    with zipfile.ZipFile(tmp_path / "kit.zip") as download:
        download.extractall(student.kit.parent)

    said = {
        line: student.types(shlex.split(line))
        for block in blocks(student.kit, "sh")
        for line in block.splitlines()
    }
    served_version = (await arena.visitor.get("/kit/version")).text.strip()
    assert served_version in said["python check.py --setup"].splitlines()[0]
    assert said["python check.py"].endswith("PASS\n")
    assert ("Not judged here: Python" in said["python check.py"]) == (version != "3.11")
    assert "out of date" not in said["python submit.py"]
    uploads = (await account.get("submissions"))["submissions"]
    assert [(upload["status"], upload["active"]) for upload in uploads] == [
        ("passed", True),
        ("passed", False),
    ]
    with zipfile.ZipFile(student.kit / "submission.zip") as packaged:
        assert packaged.namelist() == ["agent.py"]
    assert (student.kit / "report.html").is_file()

    minimal, searching, experiment = blocks(student.kit, "python")
    assert len(student.types(["python", "-c", experiment]).splitlines()) == 2
    for example, files in ((minimal, 1), (searching, 3)):
        (student.kit / "my_agent.py").write_text(example, encoding="utf-8")
        assert "is active" in student.types(["python", "submit.py"])
        student.types(["python", "package.py"])
        with zipfile.ZipFile(student.kit / "submission.zip") as packaged:
            assert len(packaged.namelist()) == files
