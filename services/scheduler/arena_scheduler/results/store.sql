-- name: scored_trials(round_id)
SELECT definition, trials.* FROM trials JOIN heats ON heats.id = heat_id JOIN environments ON environments.id = environment_id
WHERE round_id = :round_id ORDER BY heats.position;

-- name: trials_of_runs(round_ids)
SELECT round_id, trials.* FROM trials JOIN heats ON heats.id = heat_id WHERE round_id = ANY(:round_ids) ORDER BY position;

-- name: heat_ids(round_id)$
SELECT array_agg(id ORDER BY position) FROM heats WHERE round_id = :round_id;

-- name: heat_trials(heat_id)
SELECT * FROM trials WHERE heat_id = :heat_id ORDER BY handle;

-- name: league_games(heat_id, handles)^
-- The games between those entrants, each side given by its place among them.
WITH places AS (
    SELECT id, place FROM unnest(CAST(:handles AS text[])) WITH ORDINALITY AS given (handle, place) JOIN players USING (handle)
)
SELECT array_agg(firsts.place) || array_agg(seconds.place), array_agg(seconds.place) || array_agg(firsts.place),
       array_agg(winner_1) || array_agg(winner_2),
       array_agg(coalesce(black_illegal_1, 0)) || array_agg(coalesce(black_illegal_2, 0)),
       array_agg(coalesce(white_illegal_1, 0)) || array_agg(coalesce(white_illegal_2, 0))
FROM pairings JOIN places AS firsts ON firsts.id = first_player JOIN places AS seconds ON seconds.id = second_player
WHERE heat_id = :heat_id
HAVING count(*) > 0;

-- name: disqualified()$
SELECT coalesce(array_agg(handle), '{}') FROM disqualified;

-- name: struck_out(round_id)$
SELECT coalesce(array_agg(handle), '{}') FROM struck_out WHERE round_id = :round_id;

-- name: forfeits(heat_id, handles)
SELECT handle, opponent FROM forfeits
WHERE heat_id = :heat_id AND replaced_by IS NULL AND handle = ANY(:handles) AND opponent = ANY(:handles);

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

-- name: standings_before_reruns(round_id)
-- A re-run that has taken effect holds the old standings.
SELECT round_id AS rerun_id, rank, handle, points, wins, draws, losses, sae, zero_shot, illegal_moves, faults,
       sae_low, sae_high, curve
FROM standings
WHERE (round_id, handle) IN (SELECT rerun_id, handle FROM reruns WHERE :round_id IN (round_id, rerun_id));

-- name: head_to_head(round_id, handles)
SELECT handle, head_to_head FROM standings WHERE round_id = :round_id AND handle = ANY(:handles);

-- name: public_heat_results(round_id, handles)
-- The join leaves out a secret environment, which is not in that table or is hidden there.
SELECT environment_id, heat_results.*
FROM heat_results JOIN heats ON heats.id = heat_id JOIN environments ON environments.id = environment_id
WHERE round_id = :round_id AND handle = ANY(:handles) AND tier <> 'hidden'
ORDER BY heats.position;
