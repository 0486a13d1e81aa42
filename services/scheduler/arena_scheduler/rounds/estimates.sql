-- name: used(submission_ids)
-- A re-run's rows are copies, or results that were replaced. A gauntlet's time includes its opponents'.
SELECT submission_id, sum(play_seconds) / sum(moves) AS move_seconds, max(peak_memory_bytes) AS peak_memory_bytes
FROM entrants
JOIN heats USING (round_id)
JOIN trials ON heat_id = heats.id AND trials.handle = entrants.handle
WHERE submission_id = ANY(CAST(:submission_ids AS bigint[])) AND moves > 0 AND peak_memory_bytes IS NOT NULL
  AND NOT EXISTS (SELECT FROM reruns WHERE rerun_id = heats.round_id)
  AND NOT EXISTS (SELECT FROM gauntlet_matches WHERE gauntlet_matches.heat_id = heats.id)
GROUP BY submission_id;
