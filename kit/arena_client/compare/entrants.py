"""From what a student calls an agent to the code that would be uploaded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena_client.console import ToolError
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.offline.matches import opponent_code
from arena_client.play.opponents import OPPONENTS
from arena_client.screen.bundle import AgentCode, pack
from arena_client.screen.findings import REJECTED
from arena_client.screen.upload import LONE_ENTRY, Screened, screen_path
from arena_client.tools.staging import stage

KIT = Path(__file__).parents[2]
MY_AGENT = "my_agent.py"
BUILT_IN = ("random", *OPPONENTS)
AGENT_HELP = f"a module's name, a .py file, a folder, a zip, or one of {', '.join(BUILT_IN)}"

RANDOM_AGENT = b"""import random
class Agent:
    def act(self, obs, mask):
        return random.choice([cell for cell, legal in enumerate(mask) if legal])
"""


@dataclass(frozen=True)
class Entrant:
    """`given` is what the student typed. A built-in opponent has no `code`, as that depends on the board."""

    name: str
    given: str
    code: AgentCode | None

    def code_for(self, environment: Environment, seed: int) -> AgentCode:
        if self.code:
            return self.code
        if self.given in OPPONENTS:
            return opponent_code(self.given, environment, seed)
        return AgentCode(pack({LONE_ENTRY: RANDOM_AGENT}), LONE_ENTRY)


def load_entrants(given: Sequence[str], limits: Limits) -> list[Entrant]:
    """An agent that is given twice enters twice, with a number after its name."""
    entrants = []
    for place, each in enumerate(given):
        name = f"{each} ({given[: place + 1].count(each)})" if given.count(each) > 1 else each
        code = None if each in BUILT_IN else load_agent(each, limits, f"An agent is {AGENT_HELP}.")
        entrants.append(Entrant(name, each, code))
    return entrants


def find_agent(name: str, advice: str = "Give your agent's file, folder or zip.") -> Path:
    """For a copy of the kit it is my_agent.py, since the tools and tests there are not the agent's."""
    spellings = (f"{name}.py", name, f"{name.replace('.', '/')}.py")
    places = [folder / spelling for folder in (Path(), KIT) for spelling in spellings]
    path = next((place for place in places if place.exists()), None)
    if path is None:
        raise ToolError(f"There is no {name} or {name}.py here. {advice}")
    return path / MY_AGENT if (path / MY_AGENT).is_file() else path


def load_agent(name: str, limits: Limits, *advice: str) -> AgentCode:
    """As it would be uploaded, so that what works here works on the server."""
    screened = _screen(find_agent(name, *advice), limits)
    if screened.code is None:
        reasons = "\n".join(str(finding) for finding in screened.findings if finding.severity == REJECTED)
        raise ToolError(f"The arena would refuse {name}. {reasons}")
    return screened.code


def _screen(path: Path, limits: Limits) -> Screened:
    if path.suffix != ".py":
        return screen_path(path, limits)
    staged = stage(path, limits)
    if staged.code is None and path.resolve().parent != KIT.resolve():
        alone = screen_path(path, limits)  # its folder may be full of things that are not its own
        return alone if alone.code else staged
    return staged
