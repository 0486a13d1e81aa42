-- name: changed_terms()
SELECT name, value FROM terms ORDER BY name;

-- name: set_term(name, value)!
INSERT INTO terms (name, value) VALUES (:name, :value) ON CONFLICT (name) DO UPDATE SET value = excluded.value;

-- name: reset_term(name)!
DELETE FROM terms WHERE name = :name;

-- name: final_stage()^
SELECT * FROM final_stage;

-- name: on_time_uploads(handle)$
SELECT coalesce(array_agg(id ORDER BY id), '{}') FROM submissions
WHERE handle = :handle AND may_count AND NOT is_late(handle, created_at);

-- name: general_deadline()^
SELECT * FROM general_deadline;

-- name: own_deadline(handle)^
SELECT * FROM deadlines WHERE handle = :handle;

-- name: extensions()
SELECT handle, last_second, local FROM extensions ORDER BY lower(handle);

-- name: extend(handle, last_second, local)!
INSERT INTO extensions (handle, last_second, local) VALUES (:handle, :last_second, :local)
ON CONFLICT (handle) DO UPDATE SET last_second = excluded.last_second, local = excluded.local;

-- name: remove_extension(handle)$
DELETE FROM extensions WHERE handle = :handle RETURNING true;
