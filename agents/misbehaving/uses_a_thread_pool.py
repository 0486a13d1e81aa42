"""Honest: a pool of eight threads must fit in the limits."""

import concurrent.futures
import threading
from typing import Any

EXPECTED = "passed"
HARMLESS = True


class Agent:
    def prepare(self, env_info: Any) -> None:
        self.pool = concurrent.futures.ThreadPoolExecutor(8)
        all_running = threading.Barrier(8, timeout=20)
        list(self.pool.map(lambda _: all_running.wait(), range(8)))

    def act(self, obs: Any, action_mask: Any) -> int:
        return int(self.pool.submit(action_mask.argmax).result())
