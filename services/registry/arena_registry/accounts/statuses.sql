-- name: lock_people()!
SELECT pg_advisory_xact_lock(hashtext('registry.people'));

-- name: set_status(handle, status)^
UPDATE accounts SET status = :status, status_before = CASE WHEN :status = 'disqualified' THEN status END
WHERE handle = :handle RETURNING *;

-- name: set_staff(handle, staff)^
UPDATE accounts SET staff = :staff WHERE handle = :handle RETURNING *;

-- name: any_staff()$
SELECT EXISTS (SELECT FROM accounts WHERE staff AND status = 'approved');
