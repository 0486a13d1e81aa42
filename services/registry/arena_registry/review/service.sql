-- name: uploads(handle, only_active, only_unread)
-- A null handle selects everyone's uploads.
SELECT id, handle, filename, submissions.status, active, submissions.created_at, has_warnings, read_by, needs_answer,
       may_be_active, entry, arena_failed, files_removed,
       late, staff AS from_staff
FROM submissions JOIN lateness USING (id, handle) JOIN accounts USING (handle)
WHERE (CAST(:handle AS text) IS NULL OR handle = :handle)
  AND NOT erased AND (active OR NOT :only_active)
  AND (read_by IS NULL OR NOT :only_unread)
ORDER BY id DESC;

-- name: queue(also_ids)
SELECT submissions.*, late, staff AS from_staff
FROM submissions JOIN lateness USING (id, handle) JOIN accounts USING (handle)
WHERE read_by IS NULL AND (active OR id = ANY(CAST(:also_ids AS bigint[])))
ORDER BY needs_answer, (active AND has_warnings) DESC, id;

-- name: upload(id)^
SELECT submissions.*, late, staff AS from_staff
FROM submissions JOIN lateness USING (id, handle) JOIN accounts USING (handle)
WHERE id = CAST(:id AS bigint);

-- name: bundle(id)$
SELECT zip FROM bundles WHERE submission_id = :id;

-- name: previous(handle, id)^
SELECT id, entry, zip FROM submissions JOIN bundles ON submission_id = id WHERE handle = :handle AND id < :id ORDER BY id DESC LIMIT 1;
