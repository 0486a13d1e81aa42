"""An agent written for 0.1.0. It fails if anything that it was promised is missing."""


def read(record, names):
    assert all(getattr(record, name) == record[name] for name in names.split())
    return [record[name] for name in names.split()]


class Agent:
    def prepare(self, env_info):
        self.rows, self.cols, obstacles, self.budget, index, count = read(
            env_info, "rows cols obstacles interaction_budget env_index n_envs"
        )
        self.obstacles = sorted([row, col] for row, col in obstacles)
        assert (index, count) == (0, 1)
        self.games = 0

    def act(self, obs, action_mask):
        assert (obs.shape, obs.dtype.name) == ((3, self.rows, self.cols), "float32")
        assert (action_mask.shape, action_mask.dtype.name) == ((self.rows * self.cols,), "int8")
        assert [list(cell) for cell in zip(*obs[2].nonzero(), strict=True)] == self.obstacles
        return action_mask.argmax()

    def observe_outcome(self, outcome):
        self.games += 1
        winner, black, white, color, used, budget = read(
            outcome, "winner black_discs white_discs my_color games_used budget"
        )
        assert winner in (1, 0, -1)
        assert 0 < black + white <= self.rows * self.cols
        assert (abs(color), used, budget) == (1, self.games, self.budget)

    def freeze(self):
        assert self.games == self.budget
