-- name: open_opponent(handle, submission_id, playoff_id, environment_ids, time_control)$
INSERT INTO opponents (handle, submission_id, playoff_id, environment_ids, time_control)
VALUES (:handle, :submission_id, :playoff_id, :environment_ids, :time_control)
ON CONFLICT (submission_id) DO UPDATE
SET playoff_id = excluded.playoff_id, environment_ids = excluded.environment_ids, time_control = excluded.time_control
RETURNING id;

-- name: close_opponent(id)^
DELETE FROM opponents WHERE id = CAST(:id AS bigint) RETURNING handle, submission_id;

-- name: opponents()
SELECT *, (
    SELECT json_agg(definition ORDER BY array_position(environment_ids, environments.id))
    FROM environments WHERE environments.id = ANY(environment_ids)
) AS environments
FROM opponents WHERE handle NOT IN (SELECT handle FROM disqualified) ORDER BY id;

-- name: lock_friendlies_against(submission_id, kind)
SELECT id FROM rounds
WHERE kind = :kind AND finished_at IS NULL AND id IN (SELECT round_id FROM entrants WHERE submission_id = :submission_id)
ORDER BY id FOR NO KEY UPDATE;

-- name: friendlies_of(handle, limit, kind)
SELECT *, created_at > now() - interval '24 hours' AS is_recent FROM rounds JOIN matches ON round_id = id
WHERE kind = :kind AND started_by = :handle ORDER BY id DESC LIMIT :limit;
