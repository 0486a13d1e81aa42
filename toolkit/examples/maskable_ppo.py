"""Trains sb3-contrib's MaskablePPO against the random mover, and prints its mean reward before and after.

pip install sb3-contrib
python toolkit/examples/maskable_ppo.py
"""

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

env = gymnasium.make("expanded_othello:ExpandedOthello-v0", board_size=6, n_turns=8)
model = MaskablePPO("MlpPolicy", env, seed=0)
print(evaluate_policy(model, model.get_env(), n_eval_episodes=300, deterministic=False)[0])
model.learn(20_000)
print(evaluate_policy(model, model.get_env(), n_eval_episodes=300)[0])
