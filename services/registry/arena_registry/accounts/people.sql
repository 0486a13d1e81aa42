-- name: pending()
SELECT * FROM accounts WHERE status = 'pending' ORDER BY created_at, handle;

-- name: unlink_github(handle)^
WITH signed_out AS (DELETE FROM credentials WHERE handle = :handle AND kind = 'session')
UPDATE accounts SET github_id = NULL, github_login = NULL WHERE handle = :handle RETURNING *;

-- name: audit_entries(by, action, about, since, limit)
SELECT * FROM (
    SELECT * FROM public.audit_entries
    WHERE (:by = '' OR lower(actor) = lower(:by))
        AND (:action = '' OR starts_with(action || '.', lower(:action) || '.'))
        AND (:about = '' OR lower(details ->> 'handle') = lower(:about))
        AND at >= :since
    ORDER BY id DESC LIMIT :limit
) AS latest ORDER BY id;

-- name: days_late(ids)
SELECT id, days_late FROM lateness WHERE id = ANY(:ids) AND days_late > 0;

-- name: activity()
SELECT accounts.handle, coalesce(uploads, 0) AS uploads, newest.id AS newest_id, newest.status AS newest_status,
       active.id AS active_id, extensions.local AS extension,
       CASE WHEN any_question THEN 'needs an answer'
            WHEN active.read_by IS NOT NULL THEN 'read' WHEN active.id IS NOT NULL THEN 'unread' END AS review
FROM accounts
LEFT JOIN (
    SELECT handle, count(*) AS uploads, max(id) AS newest_id, bool_or(needs_answer) AS any_question FROM submissions GROUP BY handle
) AS counted USING (handle)
LEFT JOIN extensions USING (handle)
LEFT JOIN submissions AS newest ON newest.id = newest_id
LEFT JOIN submissions AS active ON active.handle = accounts.handle AND active.active;
