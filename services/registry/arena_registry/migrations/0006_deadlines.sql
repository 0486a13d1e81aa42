-- Sections' own deadlines, and a late period
-- depends: 0002_uploads

-- migrate: apply
CREATE TABLE section_deadlines (
    section text PRIMARY KEY CHECK (section <> ''),
    last_second timestamptz NOT NULL,
    local text NOT NULL
);

-- Set when the final is published, so that no later change to the roster or a deadline moves a grade.
ALTER TABLE submissions ADD settled_days_late integer;

DROP VIEW deadlines, general_deadline;

-- One row for each section that has its own deadline, and one, with the section '', for everyone else. There is no
-- row while nothing ends uploads. `due_from` is the first moment after the deadline, and `late_from` the first at
-- which an upload no longer counts. Between them lies the late period. The final's start cuts both short.
CREATE VIEW class_deadlines AS
SELECT section,
       least(posted_from, uploads_ended_at) AS due_from,
       least(posted_from + late_days * interval '24 hours', uploads_ended_at) AS late_from,
       CASE WHEN ended_by_final THEN to_char(uploads_ended_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"') ELSE local END AS local,
       ended_by_final, late_days
FROM (
    SELECT section, last_second + interval '1 second' AS posted_from, local FROM section_deadlines
    UNION ALL
    SELECT '' AS section, CAST(value ->> 'last_second' AS timestamptz) + interval '1 second', value ->> 'local'
    FROM (SELECT) AS always LEFT JOIN terms ON name = 'deadline'
) AS posted
CROSS JOIN (
    SELECT (SELECT uploads_ended_at FROM final_stage),
           coalesce((SELECT CAST(value #>> '{}' AS integer) FROM terms WHERE name = 'late_days'), 0) AS late_days
) AS shared
CROSS JOIN LATERAL (SELECT coalesce(uploads_ended_at < coalesce(posted_from, 'infinity'), false) AS ended_by_final) AS cut
WHERE coalesce(posted_from, uploads_ended_at) IS NOT NULL;

-- Each account's, before any extension.
CREATE VIEW usual_deadlines AS
SELECT accounts.handle, class_deadlines.*
FROM accounts
LEFT JOIN roster ON roster.account = accounts.handle
LEFT JOIN section_deadlines USING (section)
JOIN class_deadlines ON class_deadlines.section = coalesce(section_deadlines.section, '');

-- An extension never shortens anyone's time, wherever the deadline has moved since. It doesn't move the late period's end.
CREATE VIEW deadlines AS
SELECT handle, section, late_days, extended, ended_by_final AND NOT extended AS ended_by_final,
       greatest(due_from, extension_from) AS due_from, greatest(late_from, extension_from) AS late_from,
       CASE WHEN extended THEN extensions.local ELSE usual.local END AS local
FROM usual_deadlines AS usual
LEFT JOIN extensions USING (handle)
CROSS JOIN LATERAL (SELECT last_second + interval '1 second' AS extension_from) AS extension
CROSS JOIN LATERAL (SELECT coalesce(extension_from > due_from, false) AS extended) AS later;

-- Each day that has begun counts. It is never more than the late period has.
CREATE VIEW lateness AS
SELECT id, handle, coalesce(created_at >= late_from, false) AS late,
       CASE WHEN settled_days_late IS NOT NULL THEN settled_days_late WHEN created_at >= due_from
           THEN least(CAST(floor(extract(epoch FROM created_at - due_from) / 86400) AS integer) + 1, late_days)
           ELSE 0 END AS days_late
FROM submissions LEFT JOIN deadlines USING (handle);

-- migrate: rollback
