"""Arguments for the toolkit's environments."""

from arena_client.engine import TURN_RULES

# Every pair of rule variants, on boards of one, two and three machine words.
VARIANTS = [
    {
        "board_size": size,
        "obstacles": [(0, 0), (1, 3), (3, 0), (4, 4)],
        "win_cond": k,
        "n_turns": n_turns,
        "capture_through_obstacles": through,
        "turn_rule": turn_rule,
    }
    for size, k, n_turns in [((13, 11), 0.6, 15), ((9, 9), -0.01, 20), ((5, 7), 0.8, -1)]
    for through in (False, True)
    for turn_rule in TURN_RULES
]


def arguments_of(game):
    """For a game of tests/reference."""
    return {
        "board_size": (game["rows"], game["cols"]),
        "obstacles": [divmod(cell, game["cols"]) for cell in game["obstacles"]],
        "win_cond": game["k"],
        "n_turns": game["turn_limit"] or -1,
        "turn_rule": game["turn_rule"],
    }
