-- Workers register, and results that are compared come from machines of like speed
-- depends: 0009_pairings

-- migrate: apply
CREATE TABLE machines (
    -- sandboxd's, which lasts until the machine reboots.
    id text PRIMARY KEY,
    -- Of the last worker on it.
    name text NOT NULL,
    -- The best ever measured, since a slow spell only lowers a measurement.
    speed double precision NOT NULL CHECK (speed > 0)
);

-- A row for each worker's process.
CREATE TABLE workers (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    machine text NOT NULL REFERENCES machines,
    runtime json NOT NULL,
    busy_cores integer NOT NULL,
    jobs integer NOT NULL,
    -- "envd" or "sandboxd", while that does not answer.
    lacks text,
    seen_at timestamptz NOT NULL,
    silent_at timestamptz NOT NULL
);

CREATE VIEW known_workers AS
SELECT workers.*, speed, lacks IS NULL AND silent_at > now() AS live
FROM workers JOIN machines ON machines.id = machine;

-- The machine that stored a league heat's first trial. A re-run's heat starts with its original's.
ALTER TABLE heats ADD machine text REFERENCES machines;

-- The machine that began the first scored run.
CREATE TABLE run_machine (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    machine text NOT NULL REFERENCES machines
);

-- The heats still to be played that keep to a machine's speed.
CREATE VIEW kept_speeds AS
SELECT heats.id AS heat_id, round_id, student IS NOT NULL AS is_run, machines.name, speed
FROM rounds JOIN heats ON round_id = rounds.id
JOIN machines ON machines.id = CASE WHEN student IS NULL THEN heats.machine ELSE (SELECT machine FROM run_machine) END
WHERE live AND heats.status IN ('waiting', 'running');

-- migrate: rollback
