from arena_gateway.display.templating import TEMPLATES


def test_only_the_cells_that_a_player_is_told_count_are_marked():
    board = TEMPLATES.get_template("matches/play_board.html").module.board
    view = {"rows": ["..", "BW"], "legal": [0], "placed": None}
    assert board(view, [0, 2]).count("data-judged") == 2
    assert "data-judged" not in board(view)
