"""The agent that measures a core: the same work on every move. Changing it changes the reference."""

import time
from typing import Any


class Agent:
    def __init__(self) -> None:
        self.cpu_seconds = 0.0

    def act(self, obs: Any, action_mask: Any) -> int:
        began = time.process_time()
        bits, seen = 1, {}
        for step in range(10_000):
            bits = (bits << 7 ^ bits >> 9 ^ step) & 0xFFFF_FFFF_FFFF_FFFF
            seen[bits & 1023] = step
        for _ in range(100):
            (obs[0] - obs[1]).sum()
        self.cpu_seconds += time.process_time() - began
        return int(action_mask.argmax())

    def freeze(self) -> None:
        print(self.cpu_seconds)
