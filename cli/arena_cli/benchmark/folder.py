"""The folder of one benchmark: its plan, each environment's result as it ends, and the reports."""

import fcntl
import hashlib
import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from arena_cli.new_files import write_report
from arena_cli.output import say
from arena_common.errors import ArenaError, UsageError
from arena_common.net.messages import from_dict, to_json
from arena_grading.benchmark.plan import Plan
from arena_grading.benchmark.protocol import Result

PLAN, SAVED, LOCK = "plan.json", "environments", ".lock"
JSON, TABLES, FIGURE = "results.json", "results.md", "curves.svg"

_UNREADABLE = (ValueError, LookupError, TypeError, RecursionError)


class Folder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path
        self._plan = plan
        self._plan_hash = _hash(asdict(plan))

    @contextmanager
    def occupied(self) -> Iterator[None]:
        """Make it if need be, and keep other runs out. One that is refused is left as it was."""
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"{self.path} is a file; give --out a new folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        self._check()
        with (self.path / LOCK).open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ArenaError(
                    f"A benchmark is already running in {self.path}; wait for it, or choose another --out."
                ) from None
            self._check()  # another run may have ended since
            self.write(PLAN, json.dumps(asdict(self._plan), indent=1))
            (self.path / SAVED).mkdir(exist_ok=True)
            yield

    def results(self) -> dict[int, Result]:
        """What was saved, by heat. A damaged file is set aside, so that its environment is played again."""
        results = {}
        for heat, environment in self._plan.environments.items():
            file = self.path / _name(heat)
            if result := self._read(heat):
                results[heat] = result
            elif file.exists():
                names = (file.with_suffix(f".damaged-{number}") for number in itertools.count(1))
                aside = file.rename(next(name for name in names if not name.exists()))
                say(
                    f"{file} is damaged, edited or from another run. "
                    f"It is kept as {aside.name}, and {environment.id} is played again."
                )
        return results

    def save(self, heat: int, result: Result) -> None:
        saved = {"id": self._plan.environments[heat].id, "result": to_json(result)}
        self.write(_name(heat), json.dumps({**saved, "checksum": self._checksum(heat, result)}, indent=1))

    def write(self, name: str, text: str) -> None:
        write_report(self.path / name, f"{text}\n".encode(errors="backslashreplace"))

    def _read(self, heat: int) -> Result | None:
        try:
            saved = json.loads((self.path / _name(heat)).read_bytes())
            result = from_dict(Result, saved["result"])
            return result if saved["checksum"] == self._checksum(heat, result) else None
        except (FileNotFoundError, NotADirectoryError, *_UNREADABLE):
            return None

    def _checksum(self, heat: int, result: Result) -> str:
        return _hash([self._plan_hash, heat, to_json(result)])

    def _check(self) -> None:
        names = {path.name for path in self.path.iterdir() if not path.name.startswith(".")} - {"lost+found"}
        if not names:
            return
        try:
            earlier = from_dict(Plan, json.loads((self.path / PLAN).read_bytes()))
        except (FileNotFoundError, *_UNREADABLE):
            if any(map(self._read, self._plan.environments)):
                return  # a checksum shows that the lost plan was this one
            raise UsageError(
                f"{self.path} holds other files, and no benchmark's {PLAN} that can be read; "
                "give --out a new folder."
            ) from None
        has_results = names & {JSON, TABLES, FIGURE} or any((self.path / SAVED).glob("*.json"))
        if has_results and (differences := earlier.differences(self._plan)):
            raise UsageError(
                f"{self.path} holds the results of another benchmark: {'; '.join(differences)}. "
                "Give the same agent and options to continue that one, or another --out for this one."
            )


def _name(heat: int) -> str:
    return f"{SAVED}/{heat:03}.json"


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
