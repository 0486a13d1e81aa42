"""Everything that one agent was shown, in order, so that the same calls can be made again."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

STARTING, LEARNING, EXAM, FREEZING = "prepare", "self-play", "exam", "freeze"
LEAGUE, MATCH = "league", "match"


@dataclass
class Episode:
    """A game, or a call between games. `colors` are those that the agent played."""

    phase: str
    colors: tuple[int, ...] = ()
    actions: list[int] = field(default_factory=list)
    outcome: tuple[int, ...] = ()  # if it was told one
    moves: int = 0
    seconds: float = 0.0
    slowest: float = 0.0


class Journal:
    def __init__(self) -> None:
        self.episodes = [Episode(STARTING)]
        self.up_to_first_illegal: list[Episode] = []

    def charge(self, seconds: float) -> None:
        last = self.episodes[-1]
        last.seconds += seconds
        last.slowest = max(last.slowest, seconds)

    def note_illegal(self) -> None:
        if not self.up_to_first_illegal:
            *earlier, last = self.episodes
            self.up_to_first_illegal = [*earlier, replace(last, actions=list(last.actions))]
