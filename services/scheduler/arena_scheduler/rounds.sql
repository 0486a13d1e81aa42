-- name: add_round(kind, tier, started_by, limits, mover_key)$
INSERT INTO rounds (kind, tier, started_by, limits, mover_key)
VALUES (:kind, :tier, :started_by, :limits, :mover_key)
RETURNING id;

-- name: add_entrants(round_id, handle, submission_id)*!
INSERT INTO entrants (round_id, handle, submission_id) VALUES (:round_id, :handle, :submission_id);

-- name: environment_ids(tier)$
SELECT array_agg(id ORDER BY position) FROM environments WHERE tier = :tier;

-- name: add_heats(round_id, environment_ids)!
INSERT INTO heats (round_id, position, environment_id)
SELECT :round_id, place - 1, id FROM unnest(CAST(:environment_ids AS text[])) WITH ORDINALITY AS given (id, place)
ORDER BY place;

-- name: unplayed_heats(round_id)
-- Of every live round where the id is null.
SELECT kind, array_agg(heats.id ORDER BY heats.id) AS ids
FROM heats JOIN rounds ON rounds.id = round_id
WHERE live AND heats.status <> 'done' AND (CAST(:round_id AS integer) IS NULL OR round_id = :round_id)
GROUP BY kind;

-- name: round(id)^
SELECT * FROM described_rounds WHERE id = CAST(:id AS bigint);

-- name: rounds()
SELECT * FROM described_rounds ORDER BY id DESC;

-- name: published_rounds()
SELECT * FROM described_rounds WHERE published_at IS NOT NULL ORDER BY tier = 'final' DESC, id DESC;

-- name: newest_published()$
-- Nothing displaces the final.
SELECT id FROM rounds WHERE published_at IS NOT NULL ORDER BY tier = 'final' DESC, id DESC LIMIT 1;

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
