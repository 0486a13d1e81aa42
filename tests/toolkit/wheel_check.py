"""A program that holds an installed wheel's C engine to the rules in Python. It needs only the toolkit."""

import random

import gymnasium

from arena_client.environment import Environment
from arena_engine._native import by_kernel
from arena_engine.environments import native_rules

chance = random.Random(0)
for rows, cols in (4, 16), (8, 8), (12, 10), (16, 16):
    environment = Environment("any", ("#" + "." * (cols - 1), *["." * cols] * (rows - 1)), 0.8)
    for kernel, rules in by_kernel(native_rules(environment)).items():
        in_c, in_python = rules.start(), environment.rules.start()
        while not in_python.is_over:
            assert in_c.moves() == in_python.moves(), kernel
            action = chance.choice(in_c.moves())
            in_c, in_python = in_c.play(action), in_python.play(action)
        assert (in_c.counts(), in_c.winner()) == (in_python.counts(), environment.winner(in_python)), kernel
        print(f"Kernel {kernel} plays {rows}x{cols} by the rules.")

envs = gymnasium.make_vec("expanded_othello:ExpandedOthello-v0", num_envs=8, color="black")
_, info = envs.reset(seed=0)
observations, *_ = envs.step(info["action_mask"].argmax(axis=1))
assert observations.sum(axis=(1, 2, 3)).tolist() == [6] * 8
