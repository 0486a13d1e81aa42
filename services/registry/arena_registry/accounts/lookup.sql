-- name: add_account(handle, status, staff, assistant, github_id, github_login, signed_up)^
INSERT INTO accounts (handle, status, staff, assistant, github_id, github_login, signed_up)
VALUES (:handle, :status, :staff, :assistant, :github_id, :github_login, :signed_up)
ON CONFLICT DO NOTHING
RETURNING *;

-- name: any_account()$
SELECT EXISTS (SELECT FROM accounts);

-- name: account(handle)^
SELECT * FROM accounts WHERE lower(handle) = lower(:handle) AND NOT erased;

-- name: accounts()
SELECT * FROM accounts WHERE NOT erased ORDER BY lower(handle);
