-- name: heats(round_id)
SELECT environment_id AS environment, status, errors, last_error,
       (SELECT count(*) FROM trials WHERE heat_id = heats.id) AS trials_done,
       (SELECT 2 * count(*) FROM pairings WHERE heat_id = heats.id AND checkpoint IS NULL) AS league_games
FROM heats WHERE round_id = :round_id ORDER BY position;

-- name: faults(round_id)
-- A re-run starts with copies of the opponents' faults. Those have no output, and are left out.
SELECT handle, environment_id AS environment, coalesce(fault, league_fault) AS kind, fault IS NULL AS after_trial
FROM trials JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id AND coalesce(fault, league_fault) IS NOT NULL AND (
    NOT EXISTS (SELECT FROM reruns WHERE rerun_id = :round_id)
    OR EXISTS (SELECT FROM agent_output AS output WHERE (output.played_in, output.handle) = (trials.played_in, trials.handle))
)
ORDER BY lower(handle), position;

-- name: time_losses(round_id)
SELECT lost.handle, environment_id AS environment, kind, count(*), max(slowdown) AS slowdown,
       coalesce(bool_or(disturbed), false) AS disturbed
FROM time_losses AS lost JOIN heats ON heats.id = lost.heat_id
LEFT JOIN LATERAL (
    SELECT slowdown, disturbed FROM timings
    WHERE (timings.heat_id, timings.handle, loss) = (lost.heat_id, lost.handle, kind) AND NOT replayed
      AND (lost.opponent IS NULL OR timings.opponent = lost.opponent)
    ORDER BY id DESC LIMIT 1
) AS latest ON true
WHERE round_id = :round_id
GROUP BY lost.handle, position, environment_id, kind ORDER BY lower(lost.handle), position, kind;

-- name: machine(round_id)^
SELECT sum(excused_seconds) AS excused_seconds, max(slowdown) AS worst_slowdown,
       count(*) FILTER (WHERE opponent IS NULL) AS trainings,
       count(*) FILTER (WHERE opponent IS NULL AND disturbed) AS disturbed_trainings,
       count(*) FILTER (WHERE replayed) AS replays
FROM timings JOIN heats ON heats.id = heat_id WHERE round_id = :round_id HAVING count(*) > 0;

-- name: forfeits(round_id)
SELECT handle, environment_id AS environment, fault AS kind, true AS after_trial
FROM forfeits JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id AND replaced_by IS NULL ORDER BY lower(handle), position;

-- name: reruns(round_id)
SELECT rerun_heats.*, status FROM rerun_heats JOIN rounds ON rounds.id = rerun_id
WHERE :round_id IN (round_id, rerun_id) ORDER BY rerun_id, heat_id;

-- name: trials_of(round_id, handle)
SELECT played_in, environment_id AS environment, coalesce(fault, league_fault) AS fault,
       EXISTS (SELECT FROM agent_output AS output WHERE output.played_in = trials.played_in AND handle = :handle) AS wrote
FROM trials JOIN heats ON heats.id = heat_id
WHERE round_id = :round_id AND handle = :handle ORDER BY position;

-- name: output(played_in, handle)
SELECT fault_detail, stderr_head, stderr_dropped_bytes, stderr_tail FROM agent_output
WHERE played_in = :played_in AND handle = :handle ORDER BY id;

-- name: games(round_id)
-- Sorting heat by heat means that the first game comes without a sort of the whole round.
SELECT environment_id, games.*
FROM (SELECT id, environment_id FROM heats WHERE round_id = :round_id ORDER BY id) AS heats,
     LATERAL (SELECT * FROM games WHERE heat_id = heats.id ORDER BY id) AS games;

-- name: plays_the_final(round_id)$
-- The final itself, or a re-run of its heats.
SELECT EXISTS (SELECT FROM heats JOIN final ON environment_id = ANY(environment_ids) WHERE round_id = :round_id);
