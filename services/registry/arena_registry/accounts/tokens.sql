-- name: lock_account(handle)!
SELECT FROM accounts WHERE handle = :handle FOR NO KEY UPDATE;

-- name: tokens(handle)
SELECT id, name, created_at, last_used_at FROM credentials WHERE handle = :handle AND kind = 'token' ORDER BY id DESC;

-- name: revoke(handle, id)$
DELETE FROM credentials WHERE id = :id::bigint AND handle = :handle AND kind = 'token' RETURNING name;
