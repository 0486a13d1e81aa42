-- name: add_credential(secret_sha256, kind, handle, name, lifetime, expires_at)^
INSERT INTO credentials (secret_sha256, kind, handle, name, expires_at)
VALUES (:secret_sha256, :kind, :handle, :name, least(now() + :lifetime, :expires_at))
RETURNING id, name, created_at, expires_at;

-- name: holder(secret_sha256, kind)^
-- Updates a token's last use at most once a minute, so that polling causes few writes.
WITH used AS (
    UPDATE credentials SET last_used_at = now()
    WHERE secret_sha256 = :secret_sha256 AND kind = :kind AND kind = 'token'
        AND (last_used_at IS NULL OR last_used_at < now() - interval '1 minute')
)
SELECT accounts.*, CASE WHEN kind = 'token' THEN expires_at END AS token_expires_at FROM credentials JOIN accounts USING (handle)
WHERE secret_sha256 = :secret_sha256 AND kind = :kind AND (expires_at IS NULL OR expires_at > now());

-- name: spend(secret_sha256, kind)$
DELETE FROM credentials WHERE secret_sha256 = :secret_sha256 AND kind = :kind AND expires_at > now()
RETURNING handle;

-- name: clear_expired()!
WITH tickets AS (DELETE FROM tickets WHERE expires_at <= now()),
    codes AS (DELETE FROM campus_codes WHERE expires_at <= now())
DELETE FROM credentials WHERE expires_at <= now();
