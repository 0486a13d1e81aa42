-- A round keeps to one back end, Python and numpy
-- depends: 0001_scheduler

-- migrate: apply
CREATE TABLE round_runtimes (
    round_id integer PRIMARY KEY REFERENCES rounds,
    -- What played its first heat. A re-run starts with its original's.
    runtime json,
    -- The final and its re-runs need enforced limits and the promised Python, unless staff accept less.
    must_be_fit boolean NOT NULL DEFAULT false,
    -- What the last worker to look at the round had, if it could not play it.
    refused json
);

-- Older rounds have no record. One that is under way, and a final whose entries can still change, most likely
-- had the sandboxes that a worker last described. The others take those of their next heat.
INSERT INTO round_runtimes (round_id, runtime, must_be_fit)
SELECT rounds.id,
       CASE WHEN rounds.status IN ('running', 'halted')
                OR original.tier = 'final' AND original.status = 'finished' AND original.published_at IS NULL
           THEN (SELECT description FROM runtime) END,
       original.tier = 'final'
FROM rounds JOIN rounds AS original ON original.id = coalesce(rounds.rerun_of, rounds.id);

-- migrate: rollback
