-- name: lock_people()!
SELECT pg_advisory_xact_lock(hashtext('registry.people'));

-- name: set_status(handle, status)^
UPDATE accounts SET status = :status, status_before = CASE WHEN :status = 'disqualified' THEN status END
WHERE handle = :handle RETURNING *;

-- name: set_staff(handle, staff, assistant)^
UPDATE accounts SET staff = :staff, assistant = :assistant WHERE handle = :handle RETURNING *;

-- name: any_instructor()$
SELECT EXISTS (SELECT FROM accounts WHERE role = 'instructor' AND status = 'approved');
