"""Where an agent's fault or first illegal move happened, and the file from which it is played again."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from arena_client.console import ToolError
from arena_client.engine import BLACK, Position
from arena_client.environment import Environment
from arena_client.limits import GAMES_PER_CHECKPOINT
from arena_client.play.faults import Fault
from arena_client.play.games import LOST_TURN
from arena_client.play.journal import EXAM, FREEZING, LEARNING, STARTING, Episode
from arena_client.play.referee import RefereedAgent
from arena_client.play.smoke import debug_command
from arena_client.tools.agent_folder import SCRATCH

_BOARD_FIELDS = ("id", "board", "turn_limit", "capture_through_obstacles", "turn_rule")


@dataclass(frozen=True)
class Trouble:
    """The call that went wrong is the last one of `episodes`."""

    environment: Environment
    budget: int
    episodes: list[Episode]

    @classmethod
    def of(cls, agent: RefereedAgent, fault: Fault | None) -> Trouble | None:
        """`agent.broke_down` is false where the fault was its opponent's."""
        is_own = fault and (agent.broke_down or fault.kind == "out_of_memory")
        episodes = agent.journal.episodes if is_own else agent.journal.up_to_first_illegal
        return cls(agent.environment, agent.limits.budget, episodes) if episodes else None

    @property
    def call(self) -> str:
        last = self.episodes[-1]
        if last.phase in (STARTING, FREEZING):
            return last.phase
        return "observe_outcome" if last.outcome else "act"

    @property
    def position(self) -> Position:
        position = self.environment.rules.start()
        for action in self.episodes[-1].actions:
            position = after(position, action)
        return position

    def __str__(self) -> str:
        last, counts = self.episodes[-1], Counter(each.phase for each in self.episodes)
        place = f"In {self.environment.id} ({self.environment.rows}x{self.environment.cols})"
        if last.phase == STARTING:
            return f"{place}, while importing or in prepare."
        if last.phase == FREEZING:
            return f"{place}, in freeze, after {counts[LEARNING]} games of self-play."
        game = f"{last.phase} game {counts[last.phase]}"
        if last.phase == EXAM:
            number = (counts[EXAM] - 1) % GAMES_PER_CHECKPOINT + 1
            game = f"game {number} of the exam after {counts[LEARNING]} games of self-play"
        game += ", frozen" if counts[FREEZING] else ""
        side = "black" if self.position.player == BLACK else "white"
        turn = f"in act on turn {len(last.actions) + 1}, as {side}"
        if self.call != "act":
            return f"{place}, {game}, in observe_outcome."
        return f"{place}, {game}, {turn} (black is X, and * is a legal move):\n{self.position}"

    def save(self, agent: str) -> str:
        """Gives a path that any shell takes as it is."""
        name = re.sub(r"[^A-Za-z0-9_]+", "-", f"fault-{Path(agent).stem}-{self.environment.id}")
        file = Path(SCRATCH, f"{name}.json")
        file.parent.mkdir(exist_ok=True)
        content = {
            "environment": {name: getattr(self.environment, name) for name in _BOARD_FIELDS},
            "budget": self.budget,
            "episodes": [[each.phase, each.colors, each.actions, each.outcome] for each in self.episodes],
        }
        file.write_text(json.dumps(content), encoding="utf-8")
        return file.as_posix()

    @classmethod
    def read(cls, file: Path) -> Trouble:
        """K is not in it, since the outcomes are."""
        try:
            content = json.loads(file.read_bytes())
            environment = Environment(k=1.01, **content["environment"])
            trouble = cls(
                environment, int(content["budget"]), [Episode(*each) for each in content["episodes"]]
            )
            str(trouble)
        except OSError as error:
            raise ToolError(
                f"{file} can't be read: {error.strerror}. Run the command that found the fault again."
            ) from None
        except (ValueError, TypeError, LookupError):
            raise ToolError(
                f"{file} is not a fault that this kit saved; run the command that found it again."
            ) from None
        return trouble


def after(position: Position, action: int) -> Position:
    return position.lose_turn() if action == LOST_TURN else position.play(action)


def show(trouble: Trouble | None, agent: str) -> None:
    """`agent` is what the student called it."""
    if trouble is None:
        return
    other = None if agent == "my_agent" else agent
    try:
        last = "To play up to it in your own process: " + debug_command("", other, trouble.save(agent))
    except OSError as error:
        last = f"It can't be saved in {SCRATCH}/ to play again: {error.strerror}."
    print(textwrap.indent(f"{trouble}\n{last}", "  "), flush=True)
