-- name: make_room(days, kept)!
DELETE FROM mysteries
WHERE touched_at < now() - make_interval(days => :days)
    OR touched_at <= (SELECT touched_at FROM mysteries ORDER BY touched_at DESC OFFSET :kept LIMIT 1);

-- name: add(secret, state)!
INSERT INTO mysteries (secret, state) VALUES (:secret, :state);

-- name: lock(secret)$
SELECT state FROM mysteries WHERE secret = :secret FOR UPDATE;

-- name: save(secret, state)!
UPDATE mysteries SET state = :state, touched_at = now() WHERE secret = :secret;
