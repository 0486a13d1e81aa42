"""Whether a loss on time may have been the machine's fault.

Time that other processes take from an agent is not charged to it. A core that merely runs slowly can't be
corrected for in that way, so its speed is sampled during play and compared with the machine's usual speed.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace

from arena_client.play.games import OUT_OF_TIME, Game
from arena_proto.v1.wire_pb2 import Conditions

MAX_REPLAYS = 2  # of one trial, smoke test or league game
# A slow core must explain this share of the charged time, so that an agent gains nothing by sleeping.
MIN_SHARE_LOST = 0.15
STEPS_PER_DOUBLING = 32

TIME_FAULTS = ("call_timeout", "clock_exhausted")
TOO_SLOW = "too_slow"


@dataclass(frozen=True)
class Timing:
    """The timing of a period of play. A slowdown of 1 is the machine's usual speed.

    `loss` is one of TIME_FAULTS, TOO_SLOW for a lost turn, "out_of_time" for a lost game, or None.
    """

    loss: str | None
    excused_seconds: float
    slowdown: float
    disturbed: bool
    share_lost: float = 0  # the share of the charged time that the slow core caused

    def earns_a_replay(self, replays_so_far: int) -> bool:
        """A lost turn never earns a replay: play continued after it, so a replay would be a second chance."""
        return self.loss not in (None, TOO_SLOW) and self.disturbed and replays_so_far < MAX_REPLAYS


def with_time_back(game: Game, since: Game, timing: Timing) -> Game:
    """Refunds the side that ran out of time with what the slow core cost it after position `since`."""
    if game.ending != OUT_OF_TIME:
        return game
    if game.black_seconds > game.white_seconds:
        lost = timing.share_lost * (game.black_seconds - since.black_seconds)
        return replace(game, black_seconds=game.black_seconds - lost)
    lost = timing.share_lost * (game.white_seconds - since.white_seconds)
    return replace(game, white_seconds=game.white_seconds - lost)


class MachineSpeed:
    """The usual time of a probe is the median of all that this process has seen, on any core."""

    def __init__(self) -> None:
        self._probes: Counter[int] = Counter()

    def note(self, before: Conditions, after: Conditions) -> None:
        if seconds := _probe_seconds(before, after):
            self._probes[round(STEPS_PER_DOUBLING * math.log2(seconds))] += after.probes - before.probes

    def timing(self, loss: str | None, before: Conditions, after: Conditions, clock_seconds: float) -> Timing:
        """`clock_seconds` is what the agent was charged between `before` and `after`."""
        seconds = _probe_seconds(before, after)
        slowdown = seconds / self._usual() if seconds else 1
        computing = min(after.cpu_seconds - before.cpu_seconds, clock_seconds)
        lost = max(0, computing * (1 - 1 / slowdown))
        disturbed = lost > MIN_SHARE_LOST * clock_seconds or after.starved
        return Timing(
            loss, after.excused_seconds - before.excused_seconds, slowdown, disturbed, lost / clock_seconds
        )

    def _usual(self) -> float:
        to_pass = self._probes.total() / 2
        for step in sorted(self._probes):
            to_pass -= self._probes[step]
            if to_pass <= 0:
                break
        return math.exp2(step / STEPS_PER_DOUBLING)


def _probe_seconds(before: Conditions, after: Conditions) -> float:
    """The mean time of the probes between `before` and `after`, or 0 if there were none."""
    probes, seconds = after.probes - before.probes, after.probe_seconds - before.probe_seconds
    return seconds / probes if probes > 0 and 0 < seconds < math.inf else 0
