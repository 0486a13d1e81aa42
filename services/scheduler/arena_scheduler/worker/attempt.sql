-- name: round_of(heat_id)$
SELECT round_id FROM heats WHERE id = :heat_id;

-- name: begin_attempt(heat_id)^
UPDATE heats SET status = 'running', attempt = attempt + 1 WHERE id = :heat_id AND status IN ('waiting', 'running')
RETURNING attempt, position,
          EXISTS (SELECT FROM environments WHERE id = environment_id AND tier NOT IN ('final', 'hidden')) AS network,
          (SELECT definition FROM environments WHERE id = environment_id) AS environment,
          (SELECT commitment FROM final WHERE environment_id = ANY(environment_ids));

-- name: is_current(heat_id, attempt)$
SELECT status = 'running' AND attempt = :attempt FROM heats WHERE id = :heat_id;

-- name: entrants(round_id, heat_id)
-- Games are stored as they are played, so in the final an order by handle would give the aliases away.
SELECT entrants.handle, submission_id, heat_id IS NOT NULL AS has_trial,
       coalesce(fault, league_fault) IS NOT NULL AS faulted
FROM entrants LEFT JOIN trials ON heat_id = :heat_id AND trials.handle = entrants.handle
WHERE round_id = :round_id
ORDER BY coalesce((
    SELECT alias FROM aliases, rounds AS this JOIN final_round ON final_round.id = coalesce(this.rerun_of, this.id)
    WHERE aliases.handle = entrants.handle AND this.id = :round_id
), entrants.handle) COLLATE "C";

-- name: played_pairs(heat_id)
SELECT black, white FROM games WHERE heat_id = :heat_id AND checkpoint IS NULL;

-- name: add_trial(heat_id, handle, curve, fault, moves, illegal, play_seconds, clock_seconds, cpu_seconds, peak_memory_bytes)!
INSERT INTO trials (played_in, handle, curve, fault, moves, illegal, play_seconds, clock_seconds, cpu_seconds, peak_memory_bytes)
VALUES (:heat_id, :handle, :curve, :fault, :moves, :illegal, :play_seconds, :clock_seconds, :cpu_seconds, :peak_memory_bytes);

-- name: end_entry(heat_id, handle, fault, cpu_seconds, peak_memory_bytes)!
UPDATE trials
SET league_fault = CASE WHEN fault IS NULL THEN CAST(:fault AS text) END,
    cpu_seconds = coalesce(cpu_seconds, :cpu_seconds),
    peak_memory_bytes = coalesce(peak_memory_bytes, :peak_memory_bytes)
WHERE played_in = :heat_id AND handle = :handle;

-- name: add_timing(heat_id, handle, opponent, loss, excused_seconds, slowdown, disturbed, replayed)!
INSERT INTO timings (heat_id, handle, opponent, loss, excused_seconds, slowdown, disturbed, replayed)
VALUES (:heat_id, :handle, :opponent, :loss, :excused_seconds, :slowdown, :disturbed, :replayed);

-- name: add_output(heat_id, handle, fault_detail, head, dropped_bytes, tail)!
INSERT INTO agent_output (played_in, handle, fault_detail, stderr_head, stderr_dropped_bytes, stderr_tail)
VALUES (:heat_id, :handle, :fault_detail, :head, :dropped_bytes, :tail);

-- name: end_attempt(heat_id, status, errors, cause)$
UPDATE heats SET status = :status, errors = errors + :errors, last_error = :cause WHERE id = :heat_id RETURNING errors;

-- name: results(heat_id)$
-- How many results are stored. A later attempt need not play those again.
SELECT (SELECT count(*) + count(league_fault) FROM trials WHERE heat_id = :heat_id)
     + (SELECT 2 * count(*) FROM pairings WHERE heat_id = :heat_id)
     + (SELECT count(*) FROM match_games WHERE heat_id = :heat_id AND status NOT IN ('scheduled', 'ready', 'playing'));

-- name: count_lost_attempt(heat_id, results)$
-- Returns null unless the previous attempt is still marked running, which means that its worker was lost.
UPDATE heats
SET lost_attempts = CASE WHEN results_when_lost = :results THEN lost_attempts + 1 ELSE 1 END, results_when_lost = :results
WHERE id = :heat_id AND status = 'running'
RETURNING lost_attempts;

-- name: status_left(heat_id)$
SELECT CASE WHEN count(*) = 0 THEN 'done' WHEN bool_or(awaits_an_agent) THEN 'waiting' ELSE 'idle' END
FROM match_games WHERE heat_id = :heat_id AND status IN ('scheduled', 'ready', 'playing');

-- name: all_done(round_id)$
SELECT bool_and(status = 'done') FROM heats WHERE round_id = :round_id;

-- name: add_matches(heat_id, records)!
INSERT INTO gauntlet_matches (heat_id, records) VALUES (:heat_id, :records);
