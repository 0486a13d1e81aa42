-- name: students()
SELECT * FROM roster ORDER BY position;

-- name: clear()!
DELETE FROM roster;

-- name: add_students*!
INSERT INTO roster (position, student_id, name, email, username, section, handle, github_login, account)
VALUES (:position, :student_id, :name, :email, :username, :section, :handle, :github_login, :account);

-- name: link(student_id, account)!
UPDATE roster SET account = :account WHERE student_id = :student_id;
