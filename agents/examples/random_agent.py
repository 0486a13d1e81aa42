"""Plays any legal move and learns nothing: the floor that every other agent should clear."""

import random
from typing import Any

import numpy as np


class Agent:
    def act(self, obs: Any, action_mask: Any) -> int:
        return int(random.choice(np.flatnonzero(action_mask)))
