-- name: students()
SELECT * FROM roster ORDER BY position;

-- name: clear()!
DELETE FROM roster;

-- name: add_students*!
INSERT INTO roster (position, student_id, id_kind, canvas_id, lti_id, name, email, username, section, handle, github_login, account)
VALUES (:position, :student_id, :id_kind, :canvas_id, :lti_id, :name, :email, :username, :section, :handle, :github_login, :account);

-- name: link(student_id, account)!
UPDATE roster SET account = :account WHERE student_id = :student_id;

-- name: uploaders()
SELECT handle, bool_or(may_count AND NOT late) AS has_on_time FROM submissions JOIN lateness USING (id, handle) GROUP BY handle ORDER BY handle;

-- name: decisions()
SELECT student_id, account, linked FROM link_decisions;

-- name: forget_decisions()!
DELETE FROM link_decisions;

-- name: withdraw_decisions(student_id, account)!
DELETE FROM link_decisions WHERE linked AND (student_id = :student_id OR account = :account);

-- name: decide(student_id, account, linked)!
INSERT INTO link_decisions (student_id, account, linked) VALUES (:student_id, :account, :linked)
ON CONFLICT (student_id, account) DO UPDATE SET linked = excluded.linked;
