import pytest

from arena_client import play_local, preset
from arena_client.engine import Position, count_cells
from arena_client.environment import Environment
from arena_client.play.opponents import Greedy, Oracle


def test_greedy_flips_the_most_even_through_obstacles():
    environment = Environment("jumps", preset(5).board, 1.01, capture_through_obstacles=True)
    rules, shortfalls = environment.rules, []

    class Watched(Greedy):
        def act(self, obs, action_mask):
            action, position = super().act(obs, action_mask), Position.from_obs(obs, rules)
            flips = {
                move: count_cells(rules.flips(position.mover, position.other, move))
                for move in position.moves()
            }
            shortfalls.append(max(flips.values()) - flips[action])
            assert position.moves() == list(action_mask.nonzero()[0])
            return action

    play_local(Watched(environment.rule_fields, 1.01, 0), environment, 6)
    assert set(shortfalls) == {0}


@pytest.mark.parametrize("number", [0, 7, 21, 28, 49])
def test_the_oracle_knows_what_wins(number):
    environment = preset(number)
    result = play_local(Oracle(environment.rule_fields, environment.k, 0), environment, 6)
    assert result.win_rate > 3 * (1 - result.win_rate - result.draw_rate)
    assert result.win_rate >= 0.5


def test_an_opponent_is_named_and_repeats_for_a_seed():
    def against_oracle(seed):
        return play_local(Greedy(preset(5).rule_fields, 1.01, 0), preset(5), 2, seed=seed, opponent="oracle")

    first, again, other = map(against_oracle, (1, 1, 2))
    assert first == again != other
    assert first.win_rate < 0.5
