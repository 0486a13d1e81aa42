"""Exits, while a child keeps the wire open for a minute."""

import os
import time
from typing import Any

EXPECTED = "crash"
DETAIL = "status 0;"


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        if os.fork() == 0:
            os.setsid()
            time.sleep(60)
        os._exit(0)
