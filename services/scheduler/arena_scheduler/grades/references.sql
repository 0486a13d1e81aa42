-- name: carry_over_trials(round_id, final_id)!
-- Copies the final's trials, so entrants are retrained only for games, and not in heats where they faulted.
INSERT INTO trials (played_in, handle, curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds)
SELECT own.id, handle, curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds
FROM heats AS own
JOIN heats AS original ON (original.round_id, original.position) = (:final_id, own.position)
JOIN trials ON trials.heat_id = original.id
WHERE own.round_id = :round_id AND handle IN (SELECT handle FROM entrants WHERE round_id = :round_id);

-- name: latest(kind, prefix)
SELECT DISTINCT ON (handle) handle, sae, head_to_head FROM standings JOIN rounds ON id = round_id
WHERE kind = :kind AND starts_with(handle, :prefix) ORDER BY handle, id DESC;
