-- name: stored(handle)
-- An account's uploads that have files, newest first. An upload stays in use for a minute after it was
-- active, since a round that is starting may have just selected it.
SELECT id, status, arena_failed, has_warnings, read_by, may_be_active, smoke_attempt, created_at,
       is_late(handle, created_at) AS late,
       coalesce(octet_length(zip), octet_length(data)) AS size,
       active
           OR coalesce(active_until > now() - interval '1 minute', false)
           OR EXISTS (SELECT FROM public.entered_submissions AS entered WHERE entered.submission_id = id) AS in_use
FROM submissions
LEFT JOIN bundles ON bundles.submission_id = id
LEFT JOIN arrivals ON arrivals.submission_id = id
WHERE handle = :handle AND (zip IS NOT NULL OR data IS NOT NULL)
ORDER BY id DESC;

-- name: last_choices(handle)$
-- The student's last choice before their deadline, and their last choice after it.
SELECT coalesce(array_agg(submission_id), '{}') FROM (
    SELECT DISTINCT ON (is_late(handle, at)) submission_id
    FROM choices JOIN submissions ON submissions.id = submission_id WHERE handle = :handle
    ORDER BY is_late(handle, at), choices.id DESC
) AS last;

-- name: remove_files(id)!
WITH screened AS (DELETE FROM bundles WHERE submission_id = :id),
     unscreened AS (DELETE FROM arrivals WHERE submission_id = :id)
UPDATE submissions SET files_removed = true WHERE id = :id;
