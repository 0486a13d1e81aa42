-- name: lock_rounds_of(handle, kinds)
-- Unfinished ones too, so that none stores its standings between the change and the recount.
SELECT id, kind, status FROM rounds
WHERE kind = ANY(:kinds) AND id IN (SELECT round_id FROM entrants WHERE handle = :handle)
ORDER BY id FOR NO KEY UPDATE;

-- name: lock_matches_of(handle)
-- Those that its agent is playing against a person.
SELECT id FROM rounds JOIN matches ON round_id = id
WHERE person IS NOT NULL AND finished_at IS NULL AND id IN (SELECT round_id FROM entrants WHERE handle = :handle)
ORDER BY id FOR NO KEY UPDATE OF rounds;

-- name: disqualify(handle, publicly)!
INSERT INTO disqualified (handle, publicly) VALUES (:handle, :publicly)
ON CONFLICT (handle) DO UPDATE SET publicly = disqualified.publicly OR excluded.publicly;

-- name: struck_out_of(handle)$
SELECT coalesce(array_agg(round_id), '{}') FROM struck_out WHERE handle = :handle;

-- name: reinstate(handle)!
DELETE FROM disqualified WHERE handle = :handle;

-- name: submission_in_published_final(handle)$
SELECT submission_id FROM entrants JOIN final_round ON id = round_id
WHERE published_at IS NOT NULL AND lower(handle) = lower(:handle);
