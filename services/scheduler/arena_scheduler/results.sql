-- name: trials(round_id)
SELECT environment_id, trials.* FROM trials JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id ORDER BY position, handle;

-- name: scored_trials(round_id)
SELECT definition, trials.* FROM trials JOIN heats ON heats.id = heat_id JOIN environments ON environments.id = environment_id
WHERE round_id = :round_id ORDER BY heats.position;

-- name: league_games(heat_id)
SELECT black, white, winner, black_illegal, white_illegal FROM games WHERE heat_id = :heat_id AND checkpoint IS NULL;

-- name: games(round_id)
SELECT environment_id, games.* FROM games JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id ORDER BY heat_id, games.id;

-- name: disqualified()$
SELECT coalesce(array_agg(handle), '{}') FROM disqualified;

-- name: forget_standings(round_id)!
WITH forgotten AS (DELETE FROM standings WHERE round_id = :round_id)
DELETE FROM heat_results WHERE heat_id IN (SELECT id FROM heats WHERE round_id = :round_id);

-- name: add_heat_results(heat_id, handle, sae, wins, draws, losses)*!
INSERT INTO heat_results (heat_id, handle, sae, wins, draws, losses)
VALUES (:heat_id, :handle, :sae, :wins, :draws, :losses);

-- name: add_standings(round_id, handle, rank, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults, sae_low, sae_high, curve, head_to_head)*!
INSERT INTO standings (round_id, handle, rank, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults,
                       sae_low, sae_high, curve, head_to_head)
VALUES (:round_id, :handle, :rank, :points, :wins, :draws, :losses, :sae, :zero_shot, :illegal_moves, :faults,
        :sae_low, :sae_high, :curve, :head_to_head);

-- name: standings(round_id)
SELECT rank, handle, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults, sae_low, sae_high, curve
FROM standings WHERE round_id = :round_id ORDER BY rank, lower(handle);

-- name: head_to_head(round_id, handles)
SELECT handle, head_to_head FROM standings WHERE round_id = :round_id AND handle = ANY(:handles);

-- name: public_heat_results(round_id, handles)
-- The join leaves out a secret environment, which is not in that table or is hidden there.
SELECT environment_id, heat_results.*
FROM heat_results JOIN heats ON heats.id = heat_id JOIN environments ON environments.id = environment_id
WHERE round_id = :round_id AND handle = ANY(:handles) AND tier <> 'hidden'
ORDER BY heats.position;
