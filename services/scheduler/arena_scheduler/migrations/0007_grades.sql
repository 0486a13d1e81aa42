-- Adjusting and releasing grades, and requests for a regrade
-- depends: 0006_results_and_kinds

-- migrate: apply
ALTER TABLE final ADD grades_released_at timestamptz;

-- A handle's latest counts. One with no score goes back to the formula.
CREATE TABLE adjustments (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    handle text NOT NULL,
    score numeric(5, 2) CHECK (score BETWEEN 0 AND 100),
    reason text NOT NULL,
    actor text NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp()
);
REVOKE UPDATE, DELETE ON adjustments FROM arena_scheduler;

CREATE TABLE regrades (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    handle text NOT NULL,
    text text NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now(),
    answer text,
    answered_by text,
    answered_at timestamptz,
    CHECK (num_nulls(answer, answered_by, answered_at) IN (0, 3))
);
CREATE UNIQUE INDEX one_open_regrade ON regrades (handle) WHERE answer IS NULL;

-- migrate: rollback
