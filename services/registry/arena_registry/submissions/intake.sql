-- name: share_intake_lock()!
-- Uploads and choices share this lock. The final's start takes it exclusively.
SELECT pg_advisory_xact_lock_shared(hashtext('registry.intake'));

-- name: take_intake_lock()!
SELECT pg_advisory_xact_lock(hashtext('registry.intake'));

-- name: add_submission(handle, filename, received_at)$
-- A submission has no entry file until it has passed the screen.
INSERT INTO submissions (handle, filename, created_at, entry, findings, has_warnings)
VALUES (:handle, :filename, :received_at, '', '[]', false)
RETURNING id;

-- name: unscreened()$
SELECT coalesce(array_agg(id ORDER BY id), '{}') FROM arrivals JOIN submissions ON id = submission_id
WHERE status = 'testing';

-- name: arrival(id)^
SELECT request, octet_length(data) AS size, handle, smoke_attempt FROM arrivals JOIN submissions ON id = submission_id
WHERE id = :id AND status = 'testing';

-- name: piece_of_arrival(id, start, length)$
SELECT substr(data, :start, :length) FROM arrivals WHERE submission_id = :id;

-- name: end_screen(id, entry, findings, has_warnings)$
WITH taken AS (DELETE FROM arrivals WHERE submission_id = :id RETURNING submission_id)
UPDATE submissions SET entry = :entry, findings = :findings, has_warnings = :has_warnings, smoke_errors = 0
FROM taken WHERE id = submission_id
RETURNING true;

-- name: forget(id)!
DELETE FROM submissions WHERE id = :id;
