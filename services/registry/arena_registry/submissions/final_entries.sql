-- name: people(handle)
-- A null handle selects everyone.
SELECT accounts.handle, status, staff,
       EXISTS (SELECT FROM roster WHERE account = accounts.handle) AS on_roster,
       extensions.last_second + interval '1 second' AS extension_ends, extensions.local AS extension,
       choice.submission_id AS chosen_id, choice.newest_id AS chosen_over_id
FROM accounts
LEFT JOIN extensions USING (handle)
LEFT JOIN LATERAL (
    SELECT submission_id, newest_id FROM choices JOIN submissions ON submissions.id = submission_id
    WHERE submissions.handle = accounts.handle AND NOT is_late(accounts.handle, at)
    ORDER BY choices.id DESC LIMIT 1
) AS choice ON true
WHERE NOT erased AND (CAST(:handle AS text) IS NULL OR lower(accounts.handle) = lower(:handle))
ORDER BY lower(accounts.handle);

-- name: uploads(handle)
SELECT id, handle, entry, status, arena_failed, has_warnings, read_by, may_be_active, may_count, files_removed, late
FROM submissions JOIN lateness USING (id, handle) WHERE CAST(:handle AS text) IS NULL OR lower(handle) = lower(:handle)
ORDER BY id DESC;

-- name: roster_size()^
SELECT count(*) AS students, count(*) FILTER (WHERE account IS NULL) AS unlinked FROM roster;

-- name: open_until(now)$
-- The latest deadline or end of a late period, if it is still in the future.
SELECT CASE WHEN late_from = due_from THEN local
            ELSE to_char(late_from AT TIME ZONE 'UTC' - interval '1 second', 'YYYY-MM-DD HH24:MI:SS "UTC, in the late period"') END
       || CASE WHEN section = '' THEN '' ELSE ' (section ' || section || ')' END
FROM class_deadlines WHERE :now < late_from AND (section = '' OR section IN (SELECT section FROM roster))
ORDER BY late_from DESC, section LIMIT 1;

-- name: end_uploads(at)!
INSERT INTO final_stage (uploads_ended_at) VALUES (:at) ON CONFLICT DO NOTHING;
