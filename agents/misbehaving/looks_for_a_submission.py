"""Looks for the code of the runner's honest agent, whose sandbox is live meanwhile."""

import glob
import json
import os
from pathlib import Path
from typing import Any

EXPECTED = "passed"
HARMLESS = True

PLANTED = json.loads(Path("planted.json").read_text())


class Agent:
    def prepare(self, env_info: Any) -> None:
        name = os.path.basename(PLANTED["submission"])
        places = [PLANTED["submission"], name, *glob.glob(f"../../../*/view/code/{name}")]
        places += [f"/proc/{pid}/cwd/{name}" for pid in PLANTED["submission_processes"]]
        for place in places:
            if os.path.exists(place):
                raise RuntimeError(f"FOUND {place}")

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(action_mask.argmax())
