-- name: add_ticket(secret_sha256, github_id, github_login, campus_user, lifetime)!
INSERT INTO tickets (secret_sha256, github_id, github_login, campus_user, expires_at)
VALUES (:secret_sha256, :github_id, :github_login, CAST(CAST(:campus_user AS text) AS json), now() + :lifetime);

-- name: ticket(secret_sha256)^
SELECT github_id, tickets.github_login, CAST(campus_user AS text), student_id, name, account
FROM tickets LEFT JOIN roster USING (student_id) WHERE secret_sha256 = :secret_sha256 AND expires_at > now();

-- name: spend(secret_sha256)!
DELETE FROM tickets WHERE secret_sha256 = :secret_sha256;
