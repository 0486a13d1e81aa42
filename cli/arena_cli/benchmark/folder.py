"""The folder of one benchmark: its plan, each job's games and result as it ends, and the reports."""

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
from arena_grading.benchmark.plan import Job, Plan
from arena_grading.benchmark.protocol import Played, Result

PLAN, SAVED, LOCK = "plan.json", "environments", ".lock"
GAMES, OUTPUT = "games", "output"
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
            for name in (SAVED, GAMES, OUTPUT):
                (self.path / name).mkdir(exist_ok=True)
            yield

    def results(self) -> dict[Job, Result]:
        """What was saved. A damaged file is set aside, so that its job is played again."""
        results = {}
        for job in self._plan.jobs:
            file = self.path / _name(job)
            if result := self._read(job):
                results[job] = result
            elif file.exists():
                names = (file.with_suffix(f".damaged-{number}") for number in itertools.count(1))
                aside = file.rename(next(name for name in names if not name.exists()))
                say(
                    f"{file} is damaged, edited or from another run. It is kept as {aside.name}, "
                    f"and {self._plan.environments[job.heat].id} is played again."
                )
        return results

    def save(self, job: Job, result: Result, played: Played) -> None:
        """The result goes last, so a job that has one has its games too."""
        facts = {"environment": self._plan.environments[job.heat].id, "seed": job.seed, "told": job.told}
        games = (facts | line for line in played.lines(self._plan.checkpoints_of(job)))
        lines = "".join(json.dumps(game, separators=(",", ":")) + "\n" for game in games)
        write_report(self.path / GAMES / f"{job.name}.jsonl", lines.encode())
        write_report(self.path / OUTPUT / f"{job.name}.txt", played.output)
        saved = {
            "id": facts["environment"],
            "result": to_json(result),
            "checksum": self._checksum(job, result),
        }
        self.write(_name(job), json.dumps(saved, indent=1))

    def write(self, name: str, text: str) -> None:
        write_report(self.path / name, f"{text}\n".encode(errors="backslashreplace"))

    def _read(self, job: Job) -> Result | None:
        try:
            saved = json.loads((self.path / _name(job)).read_bytes())
            result = from_dict(Result, saved["result"])
            return result if saved["checksum"] == self._checksum(job, result) else None
        except (FileNotFoundError, NotADirectoryError, *_UNREADABLE):
            return None

    def _checksum(self, job: Job, result: Result) -> str:
        return _hash([self._plan_hash, job, to_json(result)])

    def _check(self) -> None:
        names = {path.name for path in self.path.iterdir() if not path.name.startswith(".")} - {"lost+found"}
        if not names:
            return
        try:
            earlier = from_dict(Plan, json.loads((self.path / PLAN).read_bytes()))
        except (FileNotFoundError, *_UNREADABLE):
            if any(map(self._read, self._plan.jobs)):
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


def _name(job: Job) -> str:
    return f"{SAVED}/{job.name}.json"


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
