-- Erasing a student
-- depends: 0003_roster 0005_roles 0007_review

-- migrate: apply
-- All that is left of it is a pseudonym, under which its results still count for its opponents.
ALTER TABLE accounts ADD erased boolean NOT NULL DEFAULT false CHECK (status IN ('suspended', 'disqualified') OR NOT erased);

CREATE FUNCTION erase_account(person jsonb) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = registry, pg_temp AS $$
DECLARE
    was text := person ->> 'handle';
    pseudonym text := person ->> 'pseudonym';
    uploads integer[] := ARRAY(SELECT id FROM submissions WHERE handle = was);
BEGIN
    DELETE FROM credentials WHERE handle = was;
    DELETE FROM tickets WHERE github_id = (SELECT github_id FROM accounts WHERE handle = was);
    DELETE FROM link_decisions WHERE account = was OR person -> 'student_ids' ? student_id;
    DELETE FROM roster WHERE account = was;
    DELETE FROM extensions WHERE handle = was;
    DELETE FROM arrivals WHERE submission_id = ANY(uploads);
    DELETE FROM bundles WHERE submission_id = ANY(uploads);
    DELETE FROM skeletons WHERE submission_id = ANY(uploads);
    DELETE FROM review_notes WHERE submission_id = ANY(uploads);
    DELETE FROM code_matches WHERE submission_id = ANY(uploads) OR other = ANY(CAST(uploads AS text[]));
    UPDATE review_notes SET text = public.without_names(text, person, true), author = public.without_names(author, person, false);
    UPDATE terms SET value = to_json(public.without_names(value #>> '{}', person, true)) WHERE name = 'announcement';
    UPDATE credentials SET name = 'Issued by ' || pseudonym WHERE name = 'Issued by ' || was;
    UPDATE submissions
    SET filename = '', entry = '', findings = '[]', smoke = NULL, files_removed = true, active = false, needs_answer = false
    WHERE handle = was;
    -- One statement, since each refers to the handle.
    WITH uploaded AS (
        UPDATE submissions SET handle = public.without_names(handle, person, false), read_by = public.without_names(read_by, person, false)
        WHERE was IN (handle, read_by)
    ), looked AS (
        UPDATE looks SET note = public.without_names(note, person, true), looked_by = public.without_names(looked_by, person, false)
    )
    UPDATE accounts
    SET handle = pseudonym, github_id = NULL, github_login = NULL, erased = true,
        status = CASE WHEN status = 'disqualified' THEN status ELSE 'suspended' END
    WHERE handle = was;
END
$$;
REVOKE ALL ON FUNCTION erase_account FROM PUBLIC;
GRANT EXECUTE ON FUNCTION erase_account TO arena_registry;

-- migrate: rollback
