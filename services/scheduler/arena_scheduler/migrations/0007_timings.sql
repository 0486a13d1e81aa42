-- How the machine behaved during play, and what was lost on time
-- depends: 0002_final

-- migrate: apply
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
