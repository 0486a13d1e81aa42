-- Erasing a student from the results, which stay as they were under a pseudonym
-- depends: 0007_grades

-- migrate: apply
-- A record that was published with handles can't change, and its bundle's standings must use the same names.
ALTER TABLE aliases ADD name_in_record text;

-- The registry calls it, so that an erasure is one transaction. It gives whether the final's record keeps the handle.
CREATE FUNCTION public.erase_from_results(who jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = scheduler, pg_temp AS $$
DECLARE
    was text := who ->> 'handle';
    pseudonym text := who ->> 'pseudonym';
    entered integer[];
    unfinished integer;
BEGIN
    LOCK TABLE rounds IN EXCLUSIVE MODE;  -- so that no round starts with them, and no standings are being stored
    entered := ARRAY(SELECT round_id FROM entrants WHERE handle = was UNION SELECT round_id FROM matches WHERE was = ANY(people));
    SELECT min(id) INTO unfinished FROM rounds WHERE id = ANY(entered) AND finished_at IS NULL;
    IF unfinished IS NOT NULL THEN
        RAISE object_in_use USING MESSAGE = format('%s is in round %s, which has not ended; wait for it, or cancel it.', was, unfinished);
    END IF;
    IF EXISTS (SELECT FROM final_round WHERE id = ANY(entered) AND published_at IS NULL) THEN
        RAISE object_in_use USING MESSAGE = format(
            '%s is in the final, whose checks and re-runs need every entrant''s code; erase them once it is published.', was
        );
    END IF;

    DELETE FROM agent_output WHERE handle = was;
    DELETE FROM opponents WHERE handle = was;
    DELETE FROM adjustments WHERE handle = was;
    DELETE FROM regrades WHERE handle = was;
    UPDATE adjustments SET reason = public.without_names(reason, who, true), actor = public.without_names(actor, who, false);
    UPDATE regrades SET text = public.without_names(text, who, true), answer = public.without_names(answer, who, true),
                        answered_by = public.without_names(answered_by, who, false);
    UPDATE disqualified SET handle = pseudonym WHERE handle = was;
    UPDATE final SET overridden = CAST(public.value_without_names('', CAST(overridden AS jsonb), who) AS json);
    UPDATE rounds SET started_by = pseudonym, student = CASE WHEN student IS NOT NULL THEN pseudonym END WHERE started_by = was;
    UPDATE heats SET last_error = public.without_names(last_error, who, true) WHERE round_id = ANY(entered) AND last_error IS NOT NULL;
    UPDATE trials SET handle = pseudonym WHERE handle = was;
    UPDATE heat_results SET handle = pseudonym WHERE handle = was;
    UPDATE players SET handle = pseudonym WHERE handle = was;
    UPDATE forfeits SET handle = public.without_names(handle, who, false), opponent = public.without_names(opponent, who, false)
    WHERE was IN (handle, opponent);
    UPDATE timings SET handle = public.without_names(handle, who, false), opponent = public.without_names(opponent, who, false)
    WHERE was IN (handle, opponent);
    UPDATE reruns SET reason = CASE WHEN handle = was THEN '' ELSE public.without_names(reason, who, true) END,
                      handle = public.without_names(handle, who, false), actor = public.without_names(actor, who, false),
                      opponents = array_replace(opponents, was, pseudonym);
    UPDATE matches SET agents = array_replace(agents, was, pseudonym), people = array_replace(people, was, pseudonym),
                       person = public.without_names(person, who, false)
    WHERE round_id = ANY(entered);
    UPDATE match_games
    SET black = public.without_names(black, who, false),
        white = public.without_names(white, who, false),
        person = public.without_names(person, who, false),
        voided_by = public.without_names(voided_by, who, false),
        void_reason = public.without_names(void_reason, who, true)
    WHERE round_id = ANY(entered) OR voided_by = was;
    UPDATE standings SET head_to_head = CAST(
        (CAST(head_to_head AS jsonb) - was) || jsonb_build_object(pseudonym, head_to_head -> was) AS json
    ) WHERE round_id = ANY(entered) AND head_to_head -> was IS NOT NULL;
    -- Each pair is one statement, since the first refers to the second.
    WITH renamed AS (UPDATE standings SET handle = pseudonym WHERE handle = was)
    UPDATE entrants SET handle = pseudonym WHERE handle = was;
    WITH renamed AS (
        UPDATE entry_changes SET reason = CASE WHEN handle = was THEN '' ELSE public.without_names(reason, who, true) END,
                                 handle = public.without_names(handle, who, false), actor = public.without_names(actor, who, false)
    )
    UPDATE aliases SET handle = pseudonym, shows_handle = false, name_in_record = (SELECT was FROM final WHERE record_has_handles)
    WHERE handle = was;
    RETURN EXISTS (SELECT FROM aliases WHERE name_in_record = was);
END
$$;
REVOKE ALL ON FUNCTION public.erase_from_results FROM PUBLIC;
GRANT EXECUTE ON FUNCTION public.erase_from_results TO arena_registry;

-- migrate: rollback
