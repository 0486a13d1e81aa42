-- name: submission(id)^
SELECT * FROM submissions JOIN lateness USING (id, handle) WHERE id = CAST(:id AS bigint);

-- name: submissions(handle)
SELECT * FROM submissions JOIN lateness USING (id, handle) WHERE handle = :handle ORDER BY id DESC;

-- name: active_submission(handle)^
SELECT * FROM submissions JOIN lateness USING (id, handle) WHERE handle = :handle AND active;

-- name: code(id)^
SELECT entry, octet_length(zip) AS size FROM submissions JOIN bundles ON submission_id = id WHERE id = :id;

-- name: piece_of_code(id, start, length)$
SELECT substr(zip, :start, :length) FROM bundles WHERE submission_id = :id;

-- name: candidates()
-- Each account with its active submission, or else its newest, or else none.
SELECT accounts.handle AS account, accounts.status AS account_status, accounts.staff, best.*,
       (SELECT max(id) FROM submissions WHERE handle = accounts.handle AND status = 'testing') AS testing_id
FROM accounts
LEFT JOIN LATERAL (
    SELECT * FROM submissions WHERE handle = accounts.handle ORDER BY active DESC, id DESC LIMIT 1
) AS best ON true
WHERE NOT erased
ORDER BY lower(accounts.handle);

-- name: lock_owner(id)$
-- Every change to which submission is active happens under this lock.
SELECT handle FROM accounts WHERE handle = (SELECT handle FROM submissions WHERE id = :id) FOR NO KEY UPDATE;

-- name: is_newest_that_may_be_active(id, handle)$
SELECT max(id) = :id FROM submissions WHERE handle = :handle AND may_be_active;

-- name: deactivate(handle)!
UPDATE submissions SET active = false, active_until = now() WHERE handle = :handle AND active;

-- name: activate(id)!
UPDATE submissions SET active = true WHERE id = :id;

-- name: add_choice(id, handle, at)!
INSERT INTO choices (submission_id, newest_id, at)
SELECT :id, max(id), :at FROM submissions WHERE handle = :handle AND may_be_active;

-- name: acknowledge(id)$
UPDATE submissions SET acknowledged = true WHERE id = :id AND has_warnings AND NOT acknowledged RETURNING true;

-- name: mark_read(id, actor)!
UPDATE submissions SET read_by = :actor, needs_answer = false WHERE id = :id;

-- name: note_publication()!
WITH settled AS (UPDATE submissions SET settled_days_late = days_late FROM lateness WHERE lateness.id = submissions.id)
UPDATE final_stage SET published = true;

-- name: unread(ids)$
SELECT coalesce(array_agg(id), '{}') FROM submissions WHERE id = ANY(:ids) AND read_by IS NULL;

-- name: next_to_test(handle)$
-- Each student's oldest untested upload, if it has passed the screen. A null handle selects all students.
SELECT coalesce(array_agg(id ORDER BY id), '{}') FROM (
    SELECT DISTINCT ON (handle) id, entry FROM submissions
    WHERE status = 'testing' AND (CAST(:handle AS text) IS NULL OR handle = :handle)
    ORDER BY handle, id
) AS oldest
WHERE entry <> '';

-- name: begin_smoke_test(id)$
UPDATE submissions SET smoke_attempt = smoke_attempt + 1
WHERE id = :id AND status = 'testing' AND id NOT IN (SELECT submission_id FROM arrivals)
RETURNING smoke_attempt;

-- name: end_smoke_test(id, attempt, status, smoke, arena_failed)$
UPDATE submissions SET status = :status, smoke = :smoke, arena_failed = :arena_failed
WHERE id = :id AND status = 'testing' AND smoke_attempt = :attempt
RETURNING true;

-- name: count_smoke_error(id, attempt)^
-- Ends the attempt too, so that a repeated report counts once.
UPDATE submissions SET smoke_errors = smoke_errors + 1, smoke_attempt = smoke_attempt + 1
WHERE id = :id AND status = 'testing' AND smoke_attempt = :attempt
RETURNING smoke_errors, smoke_attempt;

-- name: retest(id)$
UPDATE submissions SET status = 'testing', smoke = NULL, smoke_errors = 0, arena_failed = false
WHERE id = :id AND status = 'failed'
RETURNING true;
