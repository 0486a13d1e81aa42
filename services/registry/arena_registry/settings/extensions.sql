-- name: counting_uploads(handle)
-- A null handle selects every student's uploads.
SELECT handle, id, days_late FROM submissions JOIN lateness USING (id, handle)
WHERE (CAST(:handle AS text) IS NULL OR handle = :handle) AND may_count AND NOT late
    AND handle IN (SELECT handle FROM accounts WHERE NOT staff AND NOT erased)
ORDER BY id;

-- name: counting_choices(handle)
-- Each time that a student reactivated an earlier upload before their deadline.
SELECT choices.id, handle, submission_id FROM choices JOIN submissions ON submissions.id = submission_id
WHERE (CAST(:handle AS text) IS NULL OR handle = :handle) AND NOT is_late(handle, at)
    AND handle IN (SELECT handle FROM accounts WHERE NOT staff AND NOT erased)
ORDER BY choices.id;

-- name: any_section_deadline()$
SELECT EXISTS (SELECT FROM section_deadlines);

-- name: usual_deadline(handle)^
SELECT * FROM usual_deadlines WHERE handle = :handle;

-- name: own_deadline(handle)^
SELECT * FROM deadlines WHERE handle = :handle;

-- name: extensions()
SELECT handle, last_second, local FROM extensions ORDER BY lower(handle);

-- name: extend(handle, last_second, local)!
INSERT INTO extensions (handle, last_second, local) VALUES (:handle, :last_second, :local)
ON CONFLICT (handle) DO UPDATE SET last_second = excluded.last_second, local = excluded.local;

-- name: remove_extension(handle)$
DELETE FROM extensions WHERE handle = :handle RETURNING true;

-- name: sections()
SELECT section, coalesce(students, 0) AS students, last_second, local
FROM (SELECT section, count(*) AS students FROM roster WHERE section <> '' GROUP BY section) AS listed
FULL JOIN section_deadlines USING (section)
ORDER BY section;

-- name: set_section_deadline(section, last_second, local)!
INSERT INTO section_deadlines (section, last_second, local) VALUES (:section, :last_second, :local)
ON CONFLICT (section) DO UPDATE SET last_second = excluded.last_second, local = excluded.local;

-- name: remove_section_deadline(section)!
DELETE FROM section_deadlines WHERE section = :section;
