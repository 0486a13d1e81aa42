-- name: pending()
SELECT * FROM accounts WHERE status = 'pending' ORDER BY created_at, handle;

-- name: unlink_github(handle)^
WITH signed_out AS (DELETE FROM credentials WHERE handle = :handle AND kind = 'session')
UPDATE accounts SET github_id = NULL, github_login = NULL WHERE handle = :handle RETURNING *;

-- name: audit_entries(by, action, about, since, most)
SELECT * FROM (
    SELECT * FROM public.audit_entries
    WHERE (:by = '' OR lower(actor) = lower(:by))
        AND (:action = '' OR starts_with(action || '.', lower(:action) || '.'))
        AND (:about = '' OR lower(details ->> 'handle') = lower(:about))
        AND at >= :since
    ORDER BY id DESC LIMIT :most
) AS latest ORDER BY id;
