-- name: regrades(handle)
-- A null handle selects all students' requests.
SELECT * FROM regrades WHERE CAST(:handle AS text) IS NULL OR handle = :handle ORDER BY id;

-- name: ask(handle, text)$
INSERT INTO regrades (handle, text) VALUES (:handle, :text) ON CONFLICT DO NOTHING RETURNING id;

-- name: lock(id)^
SELECT * FROM regrades WHERE id = CAST(:id AS bigint) FOR UPDATE;

-- name: answer(id, answer, actor)^
UPDATE regrades SET answer = :answer, answered_by = :actor, answered_at = now() WHERE id = :id RETURNING *;

-- name: count_open()$
SELECT count(*) FROM regrades WHERE answer IS NULL;
