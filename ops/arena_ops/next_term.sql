-- name: is_current(migrations)$
SELECT ARRAY(SELECT schema_name || '/' || migration_id FROM public._pogo_migration) @> :migrations;

-- name: staff()
SELECT handle, assistant, github_id, github_login, signed_up, campus_ways FROM registry.accounts
WHERE staff AND status = 'approved' ORDER BY assistant, lower(handle);

-- name: add_staff(handle, assistant, github_id, github_login, signed_up, campus_ways)*!
INSERT INTO registry.accounts (handle, status, staff, assistant, github_id, github_login, signed_up, campus_ways)
VALUES (:handle, 'approved', true, :assistant, :github_id, :github_login, :signed_up, :campus_ways);

-- name: campus()^
-- Keeps the LTI key, by which the LMS knows the arena. The course is left out, since it changes each term.
SELECT (SELECT private_key FROM registry.lti_key), (SELECT platform FROM registry.lti_setup), (
    SELECT CAST(json_agg(campus_users) AS text) FROM registry.campus_users JOIN registry.accounts USING (handle)
    WHERE staff AND status = 'approved'
) AS users;

-- name: add_campus(private_key, platform, users)!
WITH keys AS (INSERT INTO registry.lti_key (private_key) SELECT * FROM unnest(array_remove(ARRAY[CAST(:private_key AS text)], NULL))),
    setup AS (INSERT INTO registry.lti_setup (platform) SELECT * FROM unnest(array_remove(ARRAY[CAST(:platform AS text)], NULL)))
INSERT INTO registry.campus_users SELECT * FROM json_populate_recordset(NULL::registry.campus_users, CAST(CAST(:users AS text) AS json));

-- name: terms()
SELECT name, value FROM registry.terms;

-- name: add_terms(name, value)*!
INSERT INTO registry.terms (name, value) VALUES (:name, :value);

-- name: entries(term)
-- The final's entries, every active upload, and the entries inherited from earlier terms.
SELECT :term || '-' || id AS name, zip FROM registry.submissions JOIN registry.bundles ON submission_id = id
WHERE active OR id IN (SELECT submission_id FROM scheduler.entrants WHERE round_id IN (SELECT id FROM scheduler.final_round))
UNION ALL
SELECT name, zip FROM registry.earlier_entries;

-- name: add_entry(name, zip)!
INSERT INTO registry.earlier_entries (name, zip) VALUES (:name, :zip);

-- name: earlier_terms()$
SELECT ARRAY(SELECT DISTINCT regexp_replace(name, '-[0-9]+$', '') FROM registry.earlier_entries);
