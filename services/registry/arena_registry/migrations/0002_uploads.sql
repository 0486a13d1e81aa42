-- Uploads that wait for the screen, which were in time, and which lost their files to the storage limit
-- depends: 0001_registry

-- migrate: apply
-- An upload as it was sent, until the screen has judged it. `request` has its file name and the limits of the time.
CREATE TABLE arrivals (
    submission_id integer PRIMARY KEY REFERENCES submissions,
    request json NOT NULL,
    data bytea NOT NULL
);
-- So that a piece can be read without all that comes before it.
ALTER TABLE arrivals ALTER data SET STORAGE EXTERNAL;
ALTER TABLE bundles ALTER zip SET STORAGE EXTERNAL;

ALTER TABLE submissions DROP may_be_active,
    ADD arena_failed boolean NOT NULL DEFAULT false CHECK (status = 'failed' OR NOT arena_failed),
    ADD files_removed boolean NOT NULL DEFAULT false CHECK (status <> 'testing' OR NOT files_removed),
    -- When it last stopped being the active one.
    ADD active_until timestamptz;
UPDATE submissions SET arena_failed = true WHERE status = 'failed' AND smoke_errors >= 3;
ALTER TABLE submissions
    -- It has not failed by its own fault.
    ADD may_count boolean GENERATED ALWAYS AS (status <> 'failed' OR arena_failed) STORED,
    ADD may_be_active boolean
        GENERATED ALWAYS AS (status = 'passed' AND (acknowledged OR NOT has_warnings) AND NOT files_removed) STORED,
    ADD CHECK (may_be_active OR NOT active);

-- Each time that a student chose an upload by hand. `newest_id` is the newest that they could have chosen.
CREATE TABLE choices (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    submission_id integer NOT NULL REFERENCES submissions,
    newest_id integer NOT NULL REFERENCES submissions,
    at timestamptz NOT NULL
);
INSERT INTO choices (submission_id, newest_id, at)
SELECT chosen.id, newest.id, coalesce((
    SELECT max(at) FROM public.audit_log WHERE action = 'submission.activate' AND details -> 'id' = to_jsonb(chosen.id)
), chosen.created_at)
FROM submissions AS chosen,
     LATERAL (SELECT max(id) AS id FROM submissions WHERE handle = chosen.handle AND may_be_active) AS newest
WHERE chosen.active AND chosen.id < newest.id;

-- The final's start ends uploads, and its publication ends extensions. A final that started while uploads went on
-- leaves those that were accepted in time and, until it is published, keeps to the deadline that was posted.
CREATE TABLE final_stage (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    uploads_ended_at timestamptz,
    published boolean NOT NULL DEFAULT false
);
INSERT INTO final_stage (uploads_ended_at, published)
SELECT CASE WHEN published OR NOT EXISTS (SELECT FROM terms WHERE name = 'deadline') THEN greatest(
           at, (SELECT max(created_at) FROM submissions), (SELECT max(at) FROM choices)
       ) + interval '1 microsecond' END, published
FROM public.audit_log, (SELECT EXISTS (SELECT FROM public.audit_log WHERE action = 'final.publish') AS published) AS stage
WHERE action = 'final.start';

-- `late_from` is the first moment that is too late. There is no row while nothing ends uploads.
CREATE VIEW general_deadline AS
SELECT CAST(value ->> 'last_second' AS timestamptz) + interval '1 second' AS late_from, value ->> 'local' AS local,
       false AS ended_by_final
FROM terms WHERE name = 'deadline'
UNION ALL
SELECT uploads_ended_at, to_char(uploads_ended_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"'), true
FROM final_stage WHERE uploads_ended_at IS NOT NULL
ORDER BY late_from LIMIT 1;

-- An extension never shortens anyone's time, wherever the general deadline has moved since.
CREATE VIEW deadlines AS
SELECT accounts.handle, own.*
FROM accounts, general_deadline AS general, LATERAL (
    SELECT general.*, false AS extended
    UNION ALL
    SELECT last_second + interval '1 second', local, false, true FROM extensions WHERE handle = accounts.handle
    ORDER BY late_from DESC, extended LIMIT 1
) AS own;

CREATE FUNCTION is_late(owner text, moment timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (SELECT FROM registry.deadlines WHERE handle = owner AND moment >= late_from)
$$;

-- migrate: rollback
