-- Why a heat starts again, and which uploads the registry must keep
-- depends: 0002_final

-- migrate: apply
ALTER TABLE heats
    ADD last_error text,
    -- Attempts in a row whose worker never reported, and how many results the heat had at the last of them.
    ADD lost_attempts integer NOT NULL DEFAULT 0,
    ADD results_when_lost bigint NOT NULL DEFAULT 0;

-- All that the registry sees of the scheduler's rows.
CREATE VIEW public.entered_submissions AS
SELECT submission_id FROM entrants
UNION ALL SELECT submission_id FROM opponents
UNION ALL SELECT unnest(ARRAY[submission_id, old_submission_id, due_submission_id]) FROM entry_changes;
GRANT SELECT ON public.entered_submissions TO arena_registry;

-- migrate: rollback
