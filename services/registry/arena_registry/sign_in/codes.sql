-- name: add(kind, secret_sha256, details, expires_at)$
INSERT INTO campus_codes (kind, secret_sha256, details, expires_at) VALUES (:kind, :secret_sha256, :details, :expires_at)
ON CONFLICT DO NOTHING RETURNING true;

-- name: details(kind, secret_sha256)$
SELECT details FROM campus_codes WHERE kind = :kind AND secret_sha256 = :secret_sha256 AND expires_at > now();

-- name: withdraw_all(kind)!
DELETE FROM campus_codes WHERE kind = :kind;
