-- name: add_pairing(heat_id, first, second, checkpoint, number, actions_1, black_discs_1, white_discs_1, winner_1, ending_1, black_illegal_1, white_illegal_1, black_seconds_1, white_seconds_1, actions_2, black_discs_2, white_discs_2, winner_2, ending_2, black_illegal_2, white_illegal_2, black_seconds_2, white_seconds_2)!
INSERT INTO pairings (
    played_in, first_player, second_player, checkpoint, number,
    actions_1, black_discs_1, white_discs_1, winner_1, ending_1, black_illegal_1, white_illegal_1, black_seconds_1, white_seconds_1,
    actions_2, black_discs_2, white_discs_2, winner_2, ending_2, black_illegal_2, white_illegal_2, black_seconds_2, white_seconds_2
) VALUES (
    :heat_id, player_id(:first), player_id(:second), :checkpoint, :number,
    :actions_1, :black_discs_1, :white_discs_1, :winner_1, :ending_1, :black_illegal_1, :white_illegal_1, :black_seconds_1, :white_seconds_1,
    :actions_2, :black_discs_2, :white_discs_2, :winner_2, :ending_2, :black_illegal_2, :white_illegal_2, :black_seconds_2, :white_seconds_2
);
