"""Time controls as Arimaa's match rules write them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_TIME = r"(\d{1,3}(?::[0-5]\d)?)"
_CONTROL = re.compile(rf"{_TIME}/{_TIME}(?:/(\d{{1,3}})(?:/{_TIME}(?:/{_TIME})?)?)?", re.ASCII)


@dataclass(frozen=True)
class TimeControl:
    """All times are in seconds."""

    move: float
    reserve: float
    percent: int = 100
    most_reserve: float = math.inf
    game: float = math.inf

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError with a message that says how to fix the text."""
        found = _CONTROL.fullmatch(text)
        if not found:
            raise ValueError(
                f"{text[:40]!r} is not a time control; write one like 3/3/100/15/8 or 0:30/2, which is "
                "minutes a move/minutes of reserve/% of unused time kept/the reserve's cap/hours a game."
            )
        move, reserve, percent, cap, game = found.groups()
        control = cls(
            _sixtieths(move),
            _sixtieths(reserve),
            int(percent or 100),
            _sixtieths(cap or "0") or math.inf,
            60 * _sixtieths(game or "0") or math.inf,
        )
        if not 0 < control.move <= 3600 or control.percent > 100 or control.reserve > control.most_reserve:
            raise ValueError(
                f"The time control {text} can't be kept; give a move from 0:01 to 60 minutes, "
                "at most 100%, and a reserve that starts within its cap."
            )
        return control

    def reserve_after(self, moves: Iterable[float]) -> float:
        """`moves` holds the seconds that one side took for each of its moves."""
        reserve = self.reserve
        for seconds in moves:
            unused = self.move - seconds
            reserve += unused * self.percent / 100 if unused > 0 else unused
            reserve = min(max(reserve, 0), self.most_reserve)
        return reserve


def _sixtieths(text: str) -> int:
    whole, _, rest = text.partition(":")
    return 60 * int(whole) + int(rest or 0)
