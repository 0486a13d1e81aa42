-- name: trials(round_id)
SELECT environment_id, trials.* FROM trials JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id ORDER BY position, handle;

-- name: league_games(heat_id)
SELECT black, white, winner, black_illegal, white_illegal FROM games WHERE heat_id = :heat_id AND checkpoint IS NULL;

-- name: games(round_id)
SELECT environment_id, games.* FROM games JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id ORDER BY heat_id, games.id;

-- name: add_standings(round_id, handle, rank, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults)*!
INSERT INTO standings (round_id, handle, rank, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults)
VALUES (:round_id, :handle, :rank, :points, :wins, :draws, :losses, :sae, :zero_shot, :illegal_moves, :faults);

-- name: standings(round_id)
SELECT rank, handle, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults
FROM standings WHERE round_id = :round_id ORDER BY rank, lower(handle);
