-- name: add_account(handle, status, staff)^
INSERT INTO accounts (handle, status, staff) VALUES (:handle, :status, :staff)
ON CONFLICT DO NOTHING
RETURNING *;

-- name: any_account()$
SELECT EXISTS (SELECT FROM accounts);

-- name: account(handle)^
SELECT * FROM accounts WHERE lower(handle) = lower(:handle);

-- name: accounts()
SELECT * FROM accounts ORDER BY lower(handle);

-- name: approve(handle)^
UPDATE accounts SET status = 'approved' WHERE handle = :handle RETURNING *;

-- name: add_credential(secret_sha256, kind, handle, lifetime)!
INSERT INTO credentials (secret_sha256, kind, handle, expires_at)
VALUES (:secret_sha256, :kind, :handle, now() + :lifetime);

-- name: holder(secret_sha256, kind)^
SELECT accounts.* FROM credentials JOIN accounts USING (handle)
WHERE secret_sha256 = :secret_sha256 AND kind = :kind AND (expires_at IS NULL OR expires_at > now());

-- name: spend_link(secret_sha256)$
DELETE FROM credentials WHERE secret_sha256 = :secret_sha256 AND kind = 'link' AND expires_at > now()
RETURNING handle;
