-- name: account_of_github_user(github_id)^
SELECT * FROM accounts WHERE github_id = :github_id;

-- name: rename_github_user(github_id, github_login)$
UPDATE accounts SET github_login = :github_login WHERE github_id = :github_id AND github_login <> :github_login
RETURNING handle;

-- name: link_github_user(handle, github_id, github_login)^
UPDATE accounts SET github_id = :github_id, github_login = :github_login
WHERE handle = :handle AND (github_id IS NULL OR github_id = :github_id)
RETURNING *;
