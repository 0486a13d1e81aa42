-- name: lock_quota(handle)!
SELECT pg_advisory_xact_lock(hashtextextended(:handle, 0));

-- name: live_run(handle)$
SELECT id FROM rounds WHERE kind = 'scored' AND live AND started_by = :handle;

-- name: spent_runs(handle)$
-- When each run that counts against the quota frees. Hours, since a day has 23 or 25 when the clocks change.
SELECT coalesce(array_agg(created_at + interval '168 hours' ORDER BY created_at), '{}')
FROM rounds
WHERE kind = 'scored' AND started_by = :handle AND status <> 'failed' AND created_at + interval '168 hours' > now();

-- name: runs(handle)
SELECT * FROM described_rounds WHERE kind = 'scored' AND started_by = :handle ORDER BY id DESC;
