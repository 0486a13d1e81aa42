-- name: open_rerun(round_id)$
SELECT id FROM rounds WHERE student IS NULL AND rerun_of = :round_id AND finished_at IS NULL;

-- name: rerunnable_heats(round_id, handle)
SELECT environment_id, position FROM heats JOIN rerunnable ON heat_id = heats.id
WHERE round_id = :round_id AND handle = :handle;

-- name: add_reruns(round_id, rerun_id, handle, actor, reason)!
INSERT INTO reruns (rerun_id, round_id, handle, heat_id, old_fault, actor, reason, opponents)
SELECT :rerun_id, round_id, handle, heat_id, cause, :actor, :reason, CASE WHEN cause = 'out_of_time' THEN ARRAY(
    SELECT opponent FROM time_losses WHERE time_losses.heat_id = heats.id AND time_losses.handle = :handle
) END
FROM heats JOIN rerunnable ON heat_id = heats.id
WHERE round_id = :round_id AND handle = :handle;

-- name: add_reruns_of_all_heats(round_id, rerun_id, handle, actor, reason)!
INSERT INTO reruns (rerun_id, round_id, handle, heat_id, actor, reason)
SELECT :rerun_id, round_id, :handle, id, :actor, :reason FROM heats WHERE round_id = :round_id;

-- name: carry_over_trials(rerun_id)!
-- Whoever has a trial in a heat is trained only for its games, and not at all if it has a fault. That goes for the
-- opponents, and for an entrant whose trial was sound: its SAE stays that of the first training.
INSERT INTO trials (played_in, handle, curve, fault, league_fault, moves, illegal, play_seconds, clock_seconds)
SELECT twin_id, trials.handle, curve, fault, CASE WHEN trials.handle <> rerun_heats.handle THEN league_fault END,
       moves, illegal, play_seconds, clock_seconds
FROM rerun_heats JOIN trials USING (heat_id)
WHERE rerun_id = :rerun_id AND (trials.handle <> rerun_heats.handle OR (fault IS NULL AND old_fault <> 'too_slow'));
