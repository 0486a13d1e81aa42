import random

import numpy

from arena_client.boards.open_set import public_set
from expanded_othello import BatchEnv, OthelloEnv, make_env, open_suite


def test_every_kind_of_environment_judges_the_open_suite_as_the_kit_does():
    chance, winners = random.Random(0), set()
    for environment, arguments in list(zip(public_set(), open_suite(), strict=True))[:24]:
        plain, aec, batch = OthelloEnv(**arguments), make_env(**arguments), BatchEnv(1, **arguments)
        aec.reset()
        batch.reset()
        position = environment.rules.start()
        while not position.is_over:
            action = chance.choice(position.moves())
            plain.current_player = position.player
            assert plain.step(*divmod(action, environment.cols))
            aec.step(action)
            step, position = batch.step(numpy.array([action])), position.play(action)
        assert plain.get_winner() == aec.winner == step.winners[0] == environment.winner(position)
        winners.add(aec.winner)
    assert winners == {1, 0, -1}


def test_fresh_environments_come_from_the_seed():
    assert open_suite(1, seed=3) == open_suite(1, seed=3) != open_suite(1, seed=4)
