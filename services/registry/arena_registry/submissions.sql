-- name: add_submission(handle, filename, entry, findings, has_warnings, received_at)$
INSERT INTO submissions (handle, filename, entry, findings, has_warnings, created_at)
VALUES (:handle, :filename, :entry, :findings, :has_warnings, :received_at)
RETURNING id;

-- name: add_bundle(id, zip)!
INSERT INTO bundles (submission_id, zip) VALUES (:id, :zip);

-- name: submission(id)^
SELECT * FROM submissions WHERE id = CAST(:id AS bigint);

-- name: submissions(handle)
SELECT * FROM submissions WHERE handle = :handle ORDER BY id DESC;

-- name: active_submission(handle)^
SELECT * FROM submissions WHERE handle = :handle AND active;

-- name: code(id)^
SELECT entry, zip FROM submissions JOIN bundles ON submission_id = id WHERE id = :id;

-- name: candidates()
-- Each account with its active submission, or else its newest, or else none.
SELECT accounts.handle AS account, accounts.status AS account_status, accounts.staff, best.*,
       (SELECT max(id) FROM submissions WHERE handle = accounts.handle AND status = 'testing') AS testing_id
FROM accounts
LEFT JOIN LATERAL (
    SELECT * FROM submissions WHERE handle = accounts.handle ORDER BY active DESC, id DESC LIMIT 1
) AS best ON true
ORDER BY lower(accounts.handle);

-- name: lock_owner(id)$
-- Every change to which submission is active happens under this lock.
SELECT handle FROM accounts WHERE handle = (SELECT handle FROM submissions WHERE id = :id) FOR NO KEY UPDATE;

-- name: is_newest_that_may_be_active(id, handle)$
SELECT max(id) = :id FROM submissions WHERE handle = :handle AND may_be_active;

-- name: deactivate(handle)!
UPDATE submissions SET active = false WHERE handle = :handle AND active;

-- name: activate(id)!
UPDATE submissions SET active = true WHERE id = :id;

-- name: acknowledge(id)$
UPDATE submissions SET acknowledged = true WHERE id = :id AND has_warnings AND NOT acknowledged RETURNING true;

-- name: mark_read(id, actor)!
UPDATE submissions SET read_by = :actor WHERE id = :id;

-- name: unread(ids)$
SELECT coalesce(array_agg(id), '{}') FROM submissions WHERE id = ANY(:ids) AND read_by IS NULL;

-- name: testing()$
SELECT coalesce(array_agg(id ORDER BY id), '{}') FROM submissions WHERE status = 'testing';

-- name: begin_smoke_test(id)$
UPDATE submissions SET smoke_attempt = smoke_attempt + 1 WHERE id = :id AND status = 'testing'
RETURNING smoke_attempt;

-- name: end_smoke_test(id, attempt, status, smoke)$
UPDATE submissions SET status = :status, smoke = :smoke
WHERE id = :id AND status = 'testing' AND smoke_attempt = :attempt
RETURNING true;

-- name: count_smoke_error(id, attempt)^
-- Ends the attempt too, so that a repeated report counts once.
UPDATE submissions SET smoke_errors = smoke_errors + 1, smoke_attempt = smoke_attempt + 1
WHERE id = :id AND status = 'testing' AND smoke_attempt = :attempt
RETURNING smoke_errors, smoke_attempt;
