-- name: add_invitations*!
INSERT INTO tickets (secret_sha256, student_id, expires_at) VALUES (:secret_sha256, :student_id, now() + :lifetime);

-- name: drop_others(ids)!
DELETE FROM tickets WHERE student_id IS NOT NULL AND student_id <> ALL(:ids);

-- name: renumber(old, new)!
UPDATE tickets SET student_id = ids.new FROM unnest(CAST(:old AS text[]), CAST(:new AS text[])) AS ids (old, new)
WHERE student_id = ids.old AND ids.old <> ids.new;

-- name: withdraw(student_id)!
DELETE FROM tickets WHERE student_id = :student_id;
