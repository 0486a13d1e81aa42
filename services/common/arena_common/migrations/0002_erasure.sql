-- Erasing a person from the audit log, which is the only change that the log allows
-- depends: 0001_shared

-- migrate: apply
-- `person` has a handle, `student_ids`, other `names` and the `pseudonym` that replaces them all.
-- In free text a name of one or two characters would be taken for too many other words.
CREATE FUNCTION without_names(words text, person jsonb, is_free_text boolean) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE
        WHEN words = person ->> 'handle' THEN person ->> 'pseudonym'
        WHEN is_free_text AND count(*) > 0 THEN regexp_replace(
            words,
            '(?<![\w-])(' || string_agg(regexp_replace(name, '(\W)', '\\\1', 'g'), '|') || ')(?![\w-])',
            person ->> 'pseudonym', 'gi'
        )
        ELSE words
    END
    FROM jsonb_array_elements_text((person -> 'names') || (person -> 'handle')) AS name WHERE length(name) > 2
$$;

CREATE FUNCTION value_without_names(field text, value jsonb, person jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE
        WHEN field IN ('status', 'was', 'kind', 'tier', 'change', 'way', 'role', 'format', 'name', 'section') THEN value
        WHEN jsonb_typeof(value) = 'object' THEN (
            SELECT coalesce(jsonb_object_agg(part.key, public.value_without_names(part.key, part.value, person)), '{}')
            FROM jsonb_each(value) AS part
        )
        WHEN jsonb_typeof(value) = 'array' THEN (
            SELECT coalesce(jsonb_agg(public.value_without_names(field, item, person) ORDER BY place), '[]')
            FROM jsonb_array_elements(value) WITH ORDINALITY AS items (item, place)
        )
        WHEN jsonb_typeof(value) <> 'string' THEN value
        WHEN field IN ('student_id', 'removed', 'changed') THEN
            CASE WHEN person -> 'student_ids' @> value THEN person -> 'pseudonym' ELSE value END
        ELSE to_jsonb(public.without_names(value #>> '{}', person, field IN ('reason', 'note', 'announcement', 'overrode', 'without')))
    END;
END
$$;

-- An entry keeps its place, time and action. One that is about the person also loses what they or staff typed.
CREATE FUNCTION redacted(entry audit_log, person jsonb) RETURNS audit_log LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF coalesce(entry.details ->> 'handle', entry.actor) = person ->> 'handle' THEN
        entry.details := entry.details - ARRAY['github_id', 'github_login', 'student_id', 'name', 'filename', 'reason', 'note', 'findings'];
    END IF;
    entry.details := public.value_without_names('', entry.details, person);
    IF entry.actor = person ->> 'handle' THEN
        entry.actor := person ->> 'pseudonym';
    END IF;
    RETURN entry;
END
$$;

-- Whatever an UPDATE asks for, all that it can do is carry out an erasure that the log itself records.
CREATE FUNCTION allow_only_redaction() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    person jsonb := CAST(nullif(current_setting('arena.erasing', true), '') AS jsonb);
BEGIN
    IF NOT EXISTS (
        SELECT FROM public.audit_log
        WHERE action = 'account.erase' AND details -> 'handle' = person -> 'pseudonym' AND at = now()
            AND person ->> 'pseudonym' ~ '^erased-[0-9a-f]{8}$'
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = 'The audit log is append-only.';
    END IF;
    RETURN public.redacted(OLD, person);
END
$$;
CREATE INDEX erasures ON audit_log (at) WHERE action = 'account.erase';

DROP TRIGGER append_only ON audit_log;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_to_rewrite_audit_log();
CREATE TRIGGER only_redaction BEFORE UPDATE ON audit_log FOR EACH ROW EXECUTE FUNCTION allow_only_redaction();
ALTER TABLE audit_log ENABLE ALWAYS TRIGGER append_only, ENABLE ALWAYS TRIGGER only_redaction;

CREATE FUNCTION erase_from_log(person jsonb) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = public, pg_temp AS $$
    SELECT set_config('arena.erasing', CAST(person AS text), true);
    UPDATE audit_log SET actor = actor WHERE redacted(audit_log, person) <> audit_log;
$$;
REVOKE ALL ON FUNCTION erase_from_log FROM PUBLIC;
GRANT EXECUTE ON FUNCTION erase_from_log TO arena_registry;

-- migrate: rollback
