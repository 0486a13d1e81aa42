"""Small agents for the tests of the services. The ones that misbehave are bounded."""

import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEMPLATE = ROOT / "kit" / "my_agent.py"


def agent(act="pass", *, top="", prepare="pass", observe="pass", freeze="pass"):
    """Plays the first legal move, after running the given statements."""
    bodies = {
        "prepare(self, info)": f"self.info, self.frozen, self.turns = info, False, 0\n{prepare}",
        "act(self, obs, mask)": f"self.turns += 1\n{act}\nreturn int(mask.argmax())",
        "observe_outcome(self, outcome)": observe,
        "freeze(self)": f"self.frozen = True\n{freeze}",
    }
    methods = "".join(f"    def {head}:\n{textwrap.indent(body, 8 * ' ')}\n" for head, body in bodies.items())
    return f"import os, sys, time\n{top}\nclass Agent:\n{methods}"


FIRST = agent()
LAST = agent("return int(mask.nonzero()[0][-1])")
WARNED = agent(top="import socket")

# The smoke test plays one self-play game, so this passes it and then misbehaves in every trial.
AFTER_SMOKE_TEST = "if outcome.games_used == 2:\n    "
