-- name: add_round(kind, tier, started_by, limits, mover_key)$
INSERT INTO rounds (kind, tier, started_by, limits, mover_key)
VALUES (:kind, :tier, :started_by, :limits, :mover_key)
RETURNING id;

-- name: add_entrants(round_id, handle, submission_id)*!
INSERT INTO entrants (round_id, handle, submission_id) VALUES (:round_id, :handle, :submission_id);

-- name: add_heats(round_id, tier)!
INSERT INTO heats (round_id, position, environment_id)
SELECT :round_id, position, id FROM environments WHERE tier = :tier ORDER BY position;

-- name: unplayed_heats(round_id)
-- Of every live round where the id is null.
SELECT kind, array_agg(heats.id ORDER BY heats.id) AS ids
FROM heats JOIN rounds ON rounds.id = round_id
WHERE live AND heats.status <> 'done' AND (CAST(:round_id AS integer) IS NULL OR round_id = :round_id)
GROUP BY kind;

-- name: round(id)^
SELECT * FROM rounds WHERE id = CAST(:id AS bigint);

-- name: rounds(id)
-- All of them where the id is null.
SELECT rounds.*, progress.*
FROM rounds, LATERAL (
    SELECT count(*) AS heats,
           count(*) FILTER (WHERE heats.status = 'done') AS heats_done,
           count(*) * (SELECT count(*) FROM entrants WHERE round_id = rounds.id) AS trials,
           CAST(sum((SELECT count(*) FROM trials WHERE heat_id = heats.id)) AS bigint) AS trials_done
    FROM heats WHERE round_id = rounds.id
) AS progress
WHERE CAST(:id AS bigint) IS NULL OR rounds.id = :id
ORDER BY rounds.id DESC;

-- name: newest_published()$
SELECT max(id) FROM rounds WHERE published_at IS NOT NULL;

-- name: lock_round(id)^
-- Every change to a round or its heats takes this lock first.
SELECT * FROM rounds WHERE id = :id FOR NO KEY UPDATE;

-- name: set_status(id, status)!
UPDATE rounds
SET status = :status, finished_at = CASE WHEN :status IN ('finished', 'failed', 'cancelled') THEN now() END
WHERE id = :id;

-- name: outdate_attempts(round_id)!
UPDATE heats SET status = 'waiting', attempt = attempt + 1 WHERE round_id = :round_id AND status = 'running';

-- name: forgive_errors(round_id)!
UPDATE heats SET errors = 0 WHERE round_id = :round_id;

-- name: publish(id)!
UPDATE rounds SET published_at = coalesce(published_at, now()) WHERE id = :id;

-- name: lock_quota(handle)!
SELECT pg_advisory_xact_lock(hashtextextended(:handle, 0));

-- name: live_run(handle)$
SELECT id FROM rounds WHERE kind = 'scored' AND live AND started_by = :handle;

-- name: spent_runs(handle)$
-- When each run that counts against the quota frees. Hours, since a day has 23 or 25 when the clocks change.
SELECT coalesce(array_agg(created_at + interval '168 hours' ORDER BY created_at), '{}')
FROM rounds
WHERE kind = 'scored' AND started_by = :handle AND status <> 'failed' AND created_at + interval '168 hours' > now();
