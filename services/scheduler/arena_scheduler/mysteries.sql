-- name: forget_idle(days)!
DELETE FROM mysteries WHERE touched_at < now() - make_interval(days => :days);

-- name: count()$
SELECT count(*) FROM mysteries;

-- name: add(secret, state)!
INSERT INTO mysteries (secret, state) VALUES (:secret, :state);

-- name: lock(secret)$
SELECT state FROM mysteries WHERE secret = :secret FOR UPDATE;

-- name: save(secret, state)!
UPDATE mysteries SET state = :state, touched_at = now() WHERE secret = :secret;
