-- name: lock_account(handle)!
SELECT FROM accounts WHERE handle = :handle FOR NO KEY UPDATE;

-- name: tokens(handle)
SELECT id, name, created_at, last_used_at, expires_at FROM credentials
WHERE handle = :handle AND kind = 'token' AND (expires_at IS NULL OR expires_at > now()) ORDER BY id DESC;

-- name: revoke(handle, id)$
DELETE FROM credentials WHERE id = :id::bigint AND handle = :handle AND kind = 'token' RETURNING name;

-- name: revoke_all(handle)!
DELETE FROM credentials WHERE handle = :handle;
