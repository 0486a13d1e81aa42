-- name: person(handle, pseudonym)$
SELECT json_build_object(
    'handle', accounts.handle, 'pseudonym', CAST(:pseudonym AS text), 'student_ids', ids,
    'names', ids || array_remove(ARRAY[
        name, email, username, canvas_id, accounts.github_login, roster.github_login,
        regexp_replace(name, '^(.+), (.+)$', '\2 \1')
    ], NULL)
)
FROM accounts LEFT JOIN roster ON account = accounts.handle, LATERAL (
    -- A student who has left the roster is still in the log, by the id that they were last linked to.
    SELECT array_remove(ARRAY[student_id, (
        SELECT details ->> 'student_id' FROM public.audit_entries
        WHERE action = 'roster.link' AND details ->> 'handle' = accounts.handle
            AND details ->> 'student_id' NOT IN (SELECT student_id FROM roster) ORDER BY id DESC LIMIT 1
    )], NULL) AS ids
) AS known
WHERE accounts.handle = :handle;

-- name: wait_only_briefly()!
SET LOCAL lock_timeout = '3s';

-- name: is_being_tested(handle)$
SELECT EXISTS (SELECT FROM submissions WHERE handle = :handle AND status = 'testing');

-- name: erase_from_results(person)$
SELECT public.erase_from_results(CAST(CAST(:person AS json) AS jsonb));

-- name: erase_from_campus(handle)!
WITH own_rows AS (SELECT student_id, lti_id FROM roster WHERE account = :handle),
    users AS (DELETE FROM campus_users WHERE handle = :handle RETURNING issuer, subject),
    sent AS (DELETE FROM lti_deliveries WHERE lti_id IN (SELECT lti_id FROM own_rows UNION SELECT subject FROM users)),
    waiting AS (
        DELETE FROM tickets WHERE student_id IN (SELECT student_id FROM own_rows)
            OR (campus_user ->> 'issuer', campus_user ->> 'subject') IN (SELECT * FROM users)
    )
UPDATE accounts SET campus_ways = '{}', vouched = '{}' WHERE handle = :handle;

-- name: erase_account(person)!
SELECT erase_account(CAST(CAST(:person AS json) AS jsonb)), public.erase_from_log(CAST(CAST(:person AS json) AS jsonb));

-- name: own_data(handle)$
-- Staff's actions appear without details, and nothing reveals the final or an unreleased grade.
SELECT jsonb_pretty(jsonb_build_object(
    'account', (SELECT to_jsonb(own) FROM (
        SELECT handle, status, role, created_at, github_id, github_login FROM accounts WHERE handle = :handle
    ) AS own),
    'roster', (SELECT to_jsonb(roster) - 'position' FROM roster WHERE account = :handle),
    'campus_sign_ins', ARRAY(SELECT to_jsonb(campus_users) - 'handle' FROM campus_users WHERE handle = :handle ORDER BY way),
    'extension', (SELECT local FROM extensions WHERE handle = :handle),
    'tokens_and_sessions', ARRAY(SELECT to_jsonb(credentials) - 'secret_sha256' FROM credentials WHERE handle = :handle ORDER BY id),
    'uploads', ARRAY(SELECT to_jsonb(own) FROM (
        SELECT id, filename, created_at, status, active, acknowledged, files_removed, late, days_late, findings, smoke, ARRAY(
            SELECT jsonb_build_object('kind', kind, 'text', text, 'at', at) FROM review_notes
            WHERE submission_id = submissions.id AND kind <> 'note' ORDER BY id
        ) AS questions_and_answers
        FROM submissions JOIN lateness USING (id, handle) WHERE handle = :handle ORDER BY id
    ) AS own),
    'log', ARRAY(
        SELECT jsonb_build_object('at', at, 'action', action, 'by', CASE WHEN actor = :handle THEN actor ELSE 'staff' END,
                                  'details', CASE WHEN actor = :handle AND coalesce(details ->> 'handle', actor) = actor THEN details END)
        FROM public.audit_entries
        WHERE (actor = :handle OR details ->> 'handle' = :handle AND action ~ '^(account|roster|deadline)\.')
            AND (actor, action) <> (:handle, 'account.download')
        ORDER BY id
    )
));

-- name: own_bundles(handle)
SELECT id, octet_length(zip) AS size FROM submissions JOIN bundles ON submission_id = id WHERE handle = :handle ORDER BY id;
