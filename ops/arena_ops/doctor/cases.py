"""The misbehaving agents, each with the verdict that its own file expects."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from arena_client.limits import Limits
from arena_client.play.trial import Trial
from arena_common.files import installed_folder

HONEST = "honest"
BUDGET = 4
_DECLARATIONS = ("EXPECTED", "DETAIL", "LIMITS", "HARMLESS")


@dataclass(frozen=True)
class Case:
    """`expected` and `detail` are regular expressions, for the verdict and for the fault's message."""

    name: str
    source: bytes
    expected: str
    detail: str
    limits: Limits
    harmless: bool

    def accepts(self, verdict: str, detail: str) -> bool:
        return bool(re.fullmatch(self.expected, verdict) and re.search(self.detail, detail))


def read_cases() -> dict[str, Case]:
    """In the order of play, which is that of their names."""
    return {path.stem: _read(path) for path in sorted(installed_folder("arena_misbehaving").glob("*.py"))}


def verdict_of(trial: Trial) -> str:
    if trial.fault:
        return "found_it" if "RuntimeError: FOUND" in trial.fault.detail else trial.fault.kind
    return "illegal_moves" if any(trial.usage.illegal.values()) else "passed"


def _read(path: Path) -> Case:
    """The file is parsed and never imported: it may only run in a sandbox."""
    source = path.read_bytes()
    declared = {
        name: ast.literal_eval(statement.value)
        for statement in ast.parse(source).body
        if isinstance(statement, ast.Assign) and (name := ast.unparse(statement.targets[0])) in _DECLARATIONS
    }
    # A slow machine must not change a verdict. Speed has a check of its own.
    patient = Limits(budget=BUDGET, act_soft_seconds=10, call_hard_seconds=10)
    return Case(
        name=path.stem,
        source=source,
        expected=declared["EXPECTED"],
        detail=declared.get("DETAIL", ""),
        limits=patient.changed(declared.get("LIMITS", {})),
        harmless=declared.get("HARMLESS", False),
    )
