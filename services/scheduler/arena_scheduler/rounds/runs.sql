-- name: lock_quota(handle)!
SELECT pg_advisory_xact_lock(hashtextextended(:handle, 0));

-- name: live_run(handle)$
SELECT id FROM rounds WHERE live AND student = :handle;

-- name: spent_runs(handle)$
-- When each run that counts against the quota frees. Hours, since a day has 23 or 25 when the clocks change.
-- A run and its re-runs share its place and date, and are refunded only if the arena failed them all.
WITH RECURSIVE chains AS (
    SELECT id AS first_id, created_at + interval '168 hours' AS frees_at, id, status FROM rounds
    WHERE student = :handle AND rerun_of IS NULL
    UNION ALL
    SELECT first_id, frees_at, rounds.id, rounds.status FROM chains JOIN rounds ON student IS NOT NULL AND rerun_of = chains.id
)
SELECT coalesce(array_agg(frees_at ORDER BY frees_at), '{}')
FROM (SELECT DISTINCT first_id, frees_at FROM chains WHERE status <> 'failed' AND frees_at > now()) AS spent;

-- name: runs(handle)
SELECT * FROM described_rounds WHERE student = :handle ORDER BY id DESC;
