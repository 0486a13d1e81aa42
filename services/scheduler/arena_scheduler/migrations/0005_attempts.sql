-- Why a heat starts again, how the machine behaved, and which uploads the registry must keep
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

-- One for each training, and for each league game in which `handle` lost a turn or the game on time.
CREATE TABLE timings (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    heat_id integer NOT NULL REFERENCES heats,
    handle text NOT NULL,
    opponent text,
    loss text CHECK (loss IN ('call_timeout', 'clock_exhausted', 'too_slow', 'out_of_time')),
    -- Time that other processes took from the agent. It was not charged to the agent's clock.
    excused_seconds double precision NOT NULL,
    -- How much slower than usual the agent's core ran.
    slowdown double precision NOT NULL,
    disturbed boolean NOT NULL,
    -- Its result was dropped, and it was played again.
    replayed boolean NOT NULL
);
CREATE INDEX timings_by_entrant ON timings (heat_id, handle);

-- migrate: rollback
