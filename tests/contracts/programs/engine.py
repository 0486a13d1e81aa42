"""A program written for 0.1.0, on the two classes whose arguments Python can't inspect."""

from arena_engine import Rules

by_place = Rules(8, 8, bytes([20]), 600_000, 10, False, False)
by_name = Rules(
    rows=8,
    cols=8,
    obstacles=bytes([20]),
    k_millionths=600_000,
    turn_limit=10,
    capture_through_obstacles=False,
    fewer_consecutive=False,
)
for rules in (by_place, by_name):
    assert [rules.winner(black, 60 - black) for black in (35, 36, 25)] == [1, 0, -1]
    position = rules.start()
    assert (list(position.moves()), position.perft(1)) == ([29, 34, 43], 3)
    assert position.lose_turn().player == -1
    while not position.is_over:
        position = position.play(position.moves()[0])
    assert sum(position.counts()) == 14
