-- name: user(way, issuer, subject)^
SELECT handle, role FROM campus_users WHERE (way, issuer, subject) = (:way, :issuer, :subject);

-- name: has_user(handle, way, issuer)$
SELECT EXISTS (SELECT FROM campus_users WHERE (handle, way, issuer) = (:handle, :way, :issuer));

-- name: remember(way, issuer, subject, handle, vouched, role)!
INSERT INTO campus_users (way, issuer, subject, handle, vouched, role)
VALUES (:way, :issuer, :subject, :handle, :vouched, :role)
ON CONFLICT (way, issuer, subject) DO UPDATE SET vouched = excluded.vouched, role = excluded.role;

-- name: sum_up(handle)!
UPDATE accounts SET
    campus_ways = ARRAY(SELECT DISTINCT way FROM campus_users WHERE handle = accounts.handle ORDER BY way),
    vouched = ARRAY(SELECT unnest(vouched) FROM campus_users WHERE handle = accounts.handle)
WHERE handle = coalesce(:handle, handle);

-- name: forget(handle)!
WITH signed_out AS (DELETE FROM credentials WHERE handle = :handle),
    users AS (DELETE FROM campus_users WHERE handle = :handle)
UPDATE roster SET lti_id = '' WHERE account = :handle;

-- name: forget_course()!
WITH users AS (UPDATE campus_users SET vouched = '{}' WHERE way = 'lti'),
    waiting AS (DELETE FROM tickets WHERE campus_user ->> 'way' = 'lti')
UPDATE roster SET lti_id = '';

-- name: vouched_alike(vouched)$
SELECT ARRAY(SELECT handle FROM accounts WHERE vouched && :vouched);

-- name: unenrol(lti_id)$
-- Removes a row that has no uploads, since a Moodle teacher can first appear as a student.
DELETE FROM roster WHERE lti_id = :lti_id AND NOT EXISTS (SELECT FROM submissions WHERE handle = account) RETURNING student_id;

-- name: set_lti_id(student_id, lti_id)!
UPDATE roster SET lti_id = :lti_id WHERE student_id = :student_id;

-- name: next_position()$
SELECT coalesce(max(position) + 1, 0) FROM roster;
