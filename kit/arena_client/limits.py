"""The limits that an agent plays under. The defaults are written here and nowhere else."""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Mapping
from typing import Any

KIB, MIB = 1024, 1024 * 1024

MAX_STDERR_KIB = 1024

GRADER_PYTHON, GRADER_NUMPY = (3, 11), "2.2.6"

CHECKPOINT_PERCENTS = (0, 5, 25, 50, 100)
GAMES_PER_CHECKPOINT = 20


def games_before(percent: int, budget: int) -> int:
    """How much self-play has been done at the checkpoint that is `percent` of the way."""
    return budget * percent // 100


@dataclasses.dataclass(frozen=True)
class Limits:
    budget: int = 2000
    act_soft_seconds: float = 1.0
    call_hard_seconds: float = 5.0
    start_seconds: float = 30.0
    trial_seconds: float = 300.0
    pairing_seconds: float = 3.0
    illegal_moves: int = 3
    memory_mib: int = 512
    processes: int = 32
    tmp_mib: int = 64
    stderr_kib: int = 64
    upload_mib: int = 20
    unpacked_mib: int = 100
    upload_files: int = 1000
    source_mib: int = 2

    def changed(self, changes: Mapping[str, Any]) -> Limits:
        """A copy with some limits set by name. Raises ValueError, with the fix, for a bad one."""
        return dataclasses.replace(self, **{name: _checked(name, value) for name, value in changes.items()})

    def as_dict(self) -> dict[str, float]:
        return dataclasses.asdict(self)

    def pace(self, cells: int) -> float:
        """The mean seconds a move at which a whole trial fits its clock, on a board of `cells`."""
        games = self.budget + len(CHECKPOINT_PERCENTS) * GAMES_PER_CHECKPOINT
        return self.trial_seconds / (games * cells)


_DEFAULTS = Limits().as_dict()

# The referee keeps a game's turns in a fixed array, and gRPC carries stderr in one message.
_MAXIMUMS = {"illegal_moves": 100, "stderr_kib": MAX_STDERR_KIB}
_DEFAULT_MAXIMUM = 1_000_000
_MINIMUMS = {"memory_mib": 64}  # what Python and numpy need in order to start


def _checked(name: str, value: Any) -> Any:
    if name not in _DEFAULTS:
        close = difflib.get_close_matches(name, _DEFAULTS, n=1)
        fix = f"did you mean {close[0]}?" if close else f"the limits are {', '.join(_DEFAULTS)}."
        raise ValueError(f"There is no limit called {name!r}; {fix}")
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    whole = isinstance(_DEFAULTS[name], int)
    most = _MAXIMUMS.get(name, _DEFAULT_MAXIMUM)
    least = _MINIMUMS.get(name, 1)
    if not 0 < number <= most or (whole and (number < least or not number.is_integer())):
        kind = f"a whole number from {least} to" if whole else "a number above 0 and up to"
        raise ValueError(
            f"The limit {name} must be {kind} {most}, not {value!r}; its default is {_DEFAULTS[name]:g}."
        )
    return int(number) if whole else number
